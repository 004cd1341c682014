"""WMT's table of MQM ratings: a row for each error, with its span marked `<v>…</v>` in the target."""

import re
from collections import defaultdict
from collections.abc import Collection, Container
from dataclasses import dataclass
from itertools import chain

from judges.importing.remarks import joined, remark, remark_fields
from judges.importing.scores import Scored
from judges.importing.wmt_edits import before_the_edit, is_an_edit
from judges.importing.wmt_items import Translation, WmtItems, bare
from judges.items.columns import Reading, Table, item_fields, open_table
from judges.items.frames import Rows, source_name
from judges.items.items import Items
from judges.items.problems import Invalid, Problems, pass_over
from judges.items.rows import Row
from judges.spec.answers.base import Marked
from judges.spec.answers.errors import Errors
from judges.spec.errors import InputError, count
from judges.spec.options import option
from judges.spec.spans import carried_over
from judges.spec.task import Task
from judges.spec.text import fold, well_formed
from judges.spec.verdict import Verdict

WMT_COLUMNS = {
    **{name: [name] for name in ("system", "rater", "source", "target", "category", "severity", "doc")},
    "segment": ["seg_id", "globalSegId"],
    "judge_model": ["judge_model", "judge"],
}
_MARK = re.compile("</?v>")
_NO_ERROR = ("no_error", "neutral")  # severities
_WEIGHTLESS = re.compile("^source_issue|reinterpretation")  # categories; the older "Source error" does weigh
_RATER_CHECK = "hotw_test"  # an error that was planted to test the rater, in a text that was changed for it

_Key = tuple[str, str, str]  # a system, a document and a segment


@dataclass(frozen=True)
class _Mark:
    """One row of the table."""

    place: str
    rater: str
    source: str
    target: str
    error: Marked | None
    comment: str


def is_wmt_table(task: Task, source: Rows, columns: Collection[str]) -> bool:
    if not {"category", "severity", "target"} <= set(columns):
        return False
    if not task.with_spans and {"item_id", "id", *map(fold, task.dimensions)}.isdisjoint(columns):
        raise InputError(f"{source_name(source)} is WMT's table of marked errors. Import it under the task mqm.")
    return bool(task.with_spans)


def read_wmt(
    source: Rows, reading: Reading, items: Items, name: str | None, as_members: bool, with_items: bool
) -> dict[str, dict[str, Scored]]:
    """The ratings by rater and item. The translations that `items` lacks are added to it.

    `as_members` says that the raters would join the panel. `with_items` says that a table of items comes too, which
    `map` may mean.
    """
    task = items.task
    remarks = remark_fields(WMT_COLUMNS, reading)
    also = list(item_fields(task)) if with_items else []
    table = open_table(source, WMT_COLUMNS | remarks, reading, also=also, spare=list(chain(*remarks.values())))
    named = name or "judge_model" in table.columns
    table.require("system", "segment", "source", "target", "category", "severity", *([] if named else ["rater"]))
    if as_members and "rater" in table.columns and "judge_model" not in table.columns:
        raise InputError(
            f"{table.source} is WMT's table, whose raters are people. Pass {option('role', 'human')}. If they are "
            f"models that should join the panel, pass {option('map', {'judge_model': table.columns['rater']})}."
        )
    translations = _translations(items, table, name, reading.skip_invalid)
    dimension = task.with_spans[0]
    placed: defaultdict[str, dict[str, Scored]] = defaultdict(dict)
    for translation, item_id in WmtItems(items).place(table.source, translations, reading.skip_invalid):
        text = items.fields(item_id)[task.judged]
        for rater, errors in translation.errors.items():
            moved = [_moved(error, translation.text, text) for error in errors]
            verdict = Verdict(
                dict.fromkeys(task.dimensions) | {dimension: moved}, {dimension: translation.notes[rater]}
            )
            scored = Scored(translation.place, name or rater, item_id, translation.system, verdict, {}, {}, {})
            placed[scored.judge][item_id] = scored
    if not placed:
        raise InputError(f"{table.source} holds no rating.")
    return dict(sorted(placed.items()))


def _translations(items: Items, table: Table, name: str | None, skip: bool) -> list[Translation]:
    marks: defaultdict[_Key, list[_Mark]] = defaultdict(list)
    problems = Problems(table.source, "row", "leave those translations unrated")
    spoiled: defaultdict[_Key, set[str]] = defaultdict(set)  # raters; a score that lacks an error would be too good
    checks, weightless = [], []
    who = "judge_model" if "judge_model" in table.columns else "rater"
    total = 0
    for row in table.rows:
        total += 1
        key, rater = ("", "", ""), ""
        try:
            system, doc, segment, rater = (table.label(row, field) for field in ("system", "doc", "segment", who))
            key = system, doc, segment
            row.check()
            severity = fold(table.label(row, "severity"))
            if severity == _RATER_CHECK:
                checks.append(row.place)
                continue
            if not (system and segment and severity and (rater or name)):
                raise Invalid("its system, segment, rater or severity is empty", row.cause)
            mark = _mark(items.task, table, row, rater)
            marks[key].append(mark)
            if mark.error is None and severity != "no_error":
                weightless.append(row.place)
        except ValueError as error:
            problems.add(row.place, error)
            spoiled[key].add(rater)
    held = {(item.system, bare(items.fields(item.id).get(items.task.judged, ""))) for item in items.values()}
    translations = [_translation(key, own, held, spoiled[key], problems) for key, own in marks.items()]
    problems.settle(total, skip)
    pass_over(table.source, checks, "row", "with a check of the rater")
    pass_over(table.source, weightless, "row", "with a neutral remark, a source issue or a reinterpretation")
    if name and len(raters := {mark.rater for own in marks.values() for mark in own}) > 1:
        raise InputError(
            f"{table.source} has {count(len(raters), 'rater')}, so one name cannot name them. Leave it out."
        )
    return translations


def _mark(task: Task, table: Table, row: Row, rater: str) -> _Mark:
    source, target = (well_formed(str(table.cell(row, field) or "")) for field in ("source", "target"))
    severity, category = table.label(row, "severity"), table.label(row, "category")
    weighs = fold(severity) not in _NO_ERROR and not _WEIGHTLESS.search(fold(category))
    error = _error(task, target, category, severity) if weighs else None
    return _Mark(row.place, rater, _MARK.sub("", source), _MARK.sub("", target), error, remark(table, row))


def _translation(
    key: _Key, marks: list[_Mark], held: Container[tuple[str, str]], spoiled: set[str], problems: Problems
) -> Translation:
    """One system's text for one segment, with each rater's errors in it."""
    system, doc, segment = key
    original = _unedited(system, marks, held)
    for mark in marks:
        if bare(mark.target) != bare(original.target) and not is_an_edit(mark.target, original.target):
            cause = "One system and segment has quite different targets. Import each test set into a study of its own."
            earlier, later = sorted((mark, original), key=marks.index)
            fault = f"its target is not that of the same system and segment on {earlier.place}"
            problems.add(later.place, Invalid(fault, cause))
            spoiled = spoiled | {mark.rater}
    translation = Translation(original.place, system, (doc, segment), original.source, original.target)
    for rater in dict.fromkeys(mark.rater for mark in marks if mark.rater not in spoiled):
        own = [mark for mark in marks if mark.rater == rater]
        translation.errors[rater] = [_moved(mark.error, mark.target, original.target) for mark in own if mark.error]
        translation.notes[rater] = joined(mark.comment for mark in own)
    return translation


def _unedited(system: str, marks: list[_Mark], held: Container[tuple[str, str]]) -> _Mark:
    """A row with the text as the system wrote it.

    That is the study's text, else the one that most raters have, else one with no mark, else the shortest.
    """
    versions: defaultdict[str, list[_Mark]] = defaultdict(list)
    for mark in marks:
        versions[bare(mark.target)].append(mark)

    def likelihood(text: str) -> tuple[bool, int, bool, int]:
        own = versions[text]
        is_unmarked = any(not mark.error or not mark.error["span"] for mark in own)
        return (system, text) in held, len({mark.rater for mark in own}), is_unmarked, -len(text)

    return versions[max(versions, key=likelihood)][0]


def _error(task: Task, target: str, category: str, severity: str) -> Marked:
    """An omission is marked in the source, so it has no span here."""
    dimension = task.dimensions[task.with_spans[0]]
    assert isinstance(dimension, Errors)
    marks = _MARK.findall(target)
    if marks not in ([], ["<v>"], ["<v>", "</v>"]):
        raise Invalid("its target has more than one span, or a span with no start")
    before, span, *_ = [*_MARK.split(target), ""]
    if fold(severity) == "critical" and "critical" not in map(fold, dimension.errors.severities):
        severity = "major"  # which is what it weighs in WMT's own scoring
    try:
        errors = dimension.check([{"span": span, "category": category, "severity": severity}], whole=False)
    except ValueError as fault:
        cause = "The file has a severity that the task lacks. Add it to `severities`, in a copy of the task's file."
        raise Invalid(str(fault), cause) from None
    assert isinstance(errors, list)
    return errors[0] | {"start": len(before) if span else None, "end": len(before) + len(span) if span else None}


def _moved(error: Marked, text: str, item_text: str) -> Marked:
    """An error in one copy of a text, as it lies in another. One in words that its rater put in is an omission."""
    if error["start"] is None:
        return error
    find = carried_over if bare(text) == bare(item_text) else before_the_edit
    place = find((error["start"], error["end"]), text, item_text)
    if place is None:
        return error | {"span": "", "start": None, "end": None}
    return error | {"span": item_text[place[0] : place[1]], "start": place[0], "end": place[1]}
