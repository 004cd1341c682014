"""WMT's table of MQM ratings: a row for each error, with its span marked `<v>…</v>` in the target."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

from judges.common.errors import InputError
from judges.common.options import option
from judges.common.text import fold, well_formed
from judges.importing.answer_table import AnswerTable, joined
from judges.importing.raters import Raters
from judges.importing.scores import Scored
from judges.importing.source import Source
from judges.importing.spool import Spool
from judges.importing.wmt_edits import before_the_edit, is_an_edit
from judges.importing.wmt_items import Translation, WmtItems, bare
from judges.importing.writing import FoundScores
from judges.items.items import Items
from judges.items.problems import Invalid, pass_over
from judges.items.rows import Row
from judges.spec.answers.base import Marked
from judges.spec.answers.errors import Errors
from judges.spec.spans import carried_over
from judges.spec.task import Task

WMT_COLUMNS = {
    **{name: [name] for name in ("system", "rater", "source", "target", "category", "severity", "doc")},
    "segment": ["seg_id", "globalSegId"],
    "judge_model": ["judge_model", "judge"],
}
_MARK = re.compile("</?v>")
_NO_ERROR = ("no_error", "neutral")  # severities
_WEIGHTLESS = re.compile("^source_issue|reinterpretation")  # categories; the older "Source error" does weigh
_RATER_CHECK = "hotw_test"  # an error that was planted to test the rater, in a text that was changed for it
_OTHER_TEST_SET = "One system and segment has quite different targets. Import each test set into a study of its own."

_Key = tuple[str, str, str]  # a system, a document and a segment


@dataclass(frozen=True, slots=True)
class _Mark:
    """One row of the table."""

    place: str
    rater: str
    source: str
    target: str
    error: Marked | None
    comment: str


def is_wmt_table(task: Task, source: Source, columns: set[str]) -> bool:
    fields = columns | set(map(fold, source.reading.map))
    if source.of_pairs or source.scale or not {"category", "severity", "target"} <= fields:
        return False
    if not task.with_spans and {"item_id", "id", *map(fold, task.dimensions)}.isdisjoint(fields):
        raise InputError(f"{source} is WMT's table of marked errors. Import it under the task mqm.")
    return bool(task.with_spans)


class WmtTable(AnswerTable):
    skipping = "leave those translations unrated"

    def __init__(self, source: Source, items: Items, raters: Raters) -> None:
        super().__init__(source, items.task, raters, WMT_COLUMNS)
        self._items = items
        self._rater_field = "judge_model" if "judge_model" in self.table.columns else "rater"
        self.table.require("system", "segment", "source", "target", "category", "severity")
        if not source.name:
            self.table.require(self._rater_field)
        if source.role == "primary" and self._rater_field == "rater" and (column := self.table.columns.get("rater")):
            raise InputError(
                f"{source} is WMT's table, whose raters are people. Pass {option('role', 'human')}. If they are "
                f"models that should join the panel, pass {option('map', {'judge_model': column})}."
            )
        # The raters of each translation who have an invalid row. A score that lacks an error would be too good.
        self._spoiled: defaultdict[_Key, set[str]] = defaultdict(set)

    def read(self) -> FoundScores:
        """The translations that the items lack are added to them."""
        task, items = self.task, self._items
        dimension = task.with_spans[0]
        found = FoundScores(task, items, Spool())
        placed = WmtItems(items).place(self.source, self._translations())
        for rater in sorted({rater for translation, _ in placed for rater in translation.errors}):
            found.by_rater[rater] = {}
        for translation, item_id in placed:
            text = items.fields(item_id)[task.judged]
            for rater, errors in translation.errors.items():
                moved = [_moved(error, translation.text, text) for error in errors]
                answers, reasons = dict.fromkeys(task.dimensions) | {dimension: moved}, translation.notes[rater]
                scored = Scored(translation.place, rater, item_id, translation.system, answers, {dimension: reasons})
                found.by_rater[rater][item_id] = found.scores.append(scored)
        if not found.by_rater:
            raise InputError(f"{self.source} holds no rating.")
        return found

    def _translations(self) -> list[Translation]:
        marks: defaultdict[_Key, list[_Mark]] = defaultdict(list)
        checks, weightless = [], []
        for row in self.rows():
            key, rater = ("", "", ""), ""
            try:
                system, doc, segment, rater = (
                    self.table.label(row, field) for field in ("system", "doc", "segment", self._rater_field)
                )
                key = system, doc, segment
                row.check()
                severity = fold(self.table.label(row, "severity"))
                if severity == _RATER_CHECK:
                    checks.append(row.place)
                    continue
                if not (system and segment and severity and (rater or self.source.name)):
                    raise Invalid("its system, segment, rater or severity is empty", row.cause)
                mark = self._mark(row, rater)
                marks[key].append(mark)
                if mark.error is None and severity != "no_error":
                    weightless.append(row.place)
            except ValueError as error:
                self.invalid.add(row.place, error)
                self._spoiled[key].add(self.source.name or rater)
        items = self._items
        held = {(item.system, bare(items.fields(item.id).get(self.task.judged, ""))) for item in items.values()}
        translations = [self._translation(key, own, held) for key, own in marks.items()]
        self.settle()
        pass_over(self.source, checks, "row", "with a check of the rater")
        pass_over(self.source, weightless, "row", "with a neutral remark, a source issue or a reinterpretation")
        return translations

    def _mark(self, row: Row, rater: str) -> _Mark:
        source, target = (well_formed(str(self.table.cell(row, field) or "")) for field in ("source", "target"))
        severity, category = self.table.label(row, "severity"), self.table.label(row, "category")
        weighs = fold(severity) not in _NO_ERROR and not _WEIGHTLESS.search(fold(category))
        error = _error(self.task, target, category, severity) if weighs else None
        rater = self.raters.of_row(row.place, rater)
        return _Mark(row.place, rater, _MARK.sub("", source), _MARK.sub("", target), error, self.remark(row))

    def _translation(self, key: _Key, marks: list[_Mark], held: Container[tuple[str, str]]) -> Translation:
        """One system's text for one segment, with each rater's errors in it."""
        system, doc, segment = key
        original = _unedited(system, marks, held)
        for mark in marks:
            if bare(mark.target) != bare(original.target) and not is_an_edit(mark.target, original.target):
                earlier, later = sorted((mark, original), key=marks.index)
                fault = f"its target is not that of the same system and segment on {earlier.place}"
                self.invalid.add(later.place, Invalid(fault, _OTHER_TEST_SET))
                self._spoiled[key].add(mark.rater)
        translation = Translation(original.place, system, (doc, segment), original.source, original.target)
        for rater in dict.fromkeys(mark.rater for mark in marks if mark.rater not in self._spoiled.get(key, ())):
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
