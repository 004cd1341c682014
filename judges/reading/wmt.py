"""WMT's table of MQM ratings: a row for each error, with its span marked `<v>…</v>` in the target."""

import re
from collections import defaultdict

from judges.reading.columns import Reading, Table, open_table
from judges.reading.frames import Rows, source_name
from judges.reading.problems import Invalid, Problems, pass_over
from judges.reading.rows import read_rows
from judges.reading.scores import Scored
from judges.reading.wmt_items import Translation, WmtItems, bare
from judges.spec.answers.base import Marked
from judges.spec.answers.errors import Errors
from judges.spec.errors import InputError, count
from judges.spec.items import Items
from judges.spec.spans import carried_over
from judges.spec.task import Task
from judges.spec.text import fold, well_formed
from judges.spec.verdict import Verdict

_COLUMNS = {
    **{name: [name] for name in ("system", "rater", "source", "target", "category", "severity", "doc")},
    "segment": ["seg_id", "globalSegId"],
}
_MARK = re.compile("</?v>")
_NO_ERROR = ("no_error", "neutral")  # severities
_WEIGHTLESS = re.compile("^source_(error|issue)|reinterpretation")  # categories that WMT gives no weight
_RATER_CHECK = "hotw_test"  # an error that was planted to test the rater, in a text that was changed for it


def is_wmt_table(task: Task, source: Rows) -> bool:
    first = next(read_rows(source, [*_COLUMNS, "item_id", *task.dimensions]), None)
    if first is None or not {"category", "severity", "target"} <= first.cells.keys():
        return False
    if not task.with_spans and not first.cells.keys() & {"item_id", "id", *map(fold, task.dimensions)}:
        raise InputError(f"{source_name(source)} is WMT's table of marked errors. Import it under the task mqm.")
    return bool(task.with_spans)


def read_wmt(source: Rows, reading: Reading, items: Items, name: str | None) -> dict[str, dict[str, Scored]]:
    """The ratings by rater and item. The translations that `items` lacks are added to it."""
    task = items.task
    table = open_table(source, _COLUMNS, reading)
    table.require("system", "segment", "source", "target", "category", "severity", *([] if name else ["rater"]))
    translations = _translations(task, table, name, reading.skip_invalid)
    placed: defaultdict[str, dict[str, Scored]] = defaultdict(dict)
    for translation, item_id in zip(translations, WmtItems(items).place(table.source, translations), strict=True):
        text = items.fields(item_id)[task.judged]
        for rater, errors in translation.errors.items():
            moved = [_moved(error, translation.text, text) for error in errors]
            verdict = Verdict(dict.fromkeys(task.dimensions) | {task.with_spans[0]: moved})
            placed[rater][item_id] = Scored(translation.place, rater, item_id, translation.system, verdict, {}, {}, {})
    return dict(sorted(placed.items()))


def _translations(task: Task, table: Table, name: str | None, skip: bool) -> list[Translation]:
    found: dict[tuple[str, str, str], Translation] = {}
    problems = Problems(table.source, "row", "leave those translations unrated")
    spoiled = set()
    checks, weightless, raters = [], [], set()
    total = 0
    for row in table.rows:
        total += 1
        key: tuple[str, ...] = ()
        try:
            system, doc, segment, rater = key = tuple(
                table.label(row, n) for n in ("system", "doc", "segment", "rater")
            )
            row.check()
            severity, category = table.label(row, "severity"), table.label(row, "category")
            if fold(severity) == _RATER_CHECK:
                checks.append(row.place)
                continue
            if not (system and segment and severity and (rater or name)):
                raise Invalid("its system, segment, rater or severity is empty", row.cause)
            source, target = (well_formed(str(table.cell(row, n) or "")) for n in ("source", "target"))
            new = Translation(row.place, system, (doc, segment), _MARK.sub("", source), _MARK.sub("", target))
            translation = found.setdefault((system, doc, segment), new)
            if bare(translation.text) != bare(new.text):
                raise Invalid(f"its target is not that of the same system and segment on {translation.place}")
            errors = translation.errors.setdefault(rater, [])
            raters.add(rater)
            if fold(severity) in _NO_ERROR or _WEIGHTLESS.search(fold(category)):
                weightless += [] if fold(severity) == "no_error" else [row.place]
                continue
            errors.append(_moved(_error(task, target, category, severity), new.text, translation.text))
        except ValueError as error:
            problems.add(row.place, error)
            spoiled.add(key)
    problems.settle(total, skip)
    pass_over(table.source, checks, "row", "with a check of the rater")
    pass_over(table.source, weightless, "row", "with a neutral remark, a fault of the source or a reinterpretation")
    if name and len(raters) > 1:
        raise InputError(
            f"{table.source} has {count(len(raters), 'rater')}, so one name cannot name them. Leave it out."
        )
    for translation in found.values():  # a score that lacks one of its errors would be too good
        where = (translation.system, *translation.segment)
        whole = {rater: errors for rater, errors in translation.errors.items() if (*where, rater) not in spoiled}
        translation.errors = {name or rater: errors for rater, errors in whole.items()}
    if not any(translation.errors for translation in found.values()):
        raise InputError(f"{table.source} holds no rating.")
    return list(found.values())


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
    """An error in one copy of a text, as it lies in another."""
    if error["start"] is None:
        return error
    start, end = carried_over((error["start"], error["end"]), text, item_text)
    return error | {"span": item_text[start:end], "start": start, "end": end}
