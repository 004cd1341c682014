"""Scores made elsewhere, read from records or from a table and checked against the task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from judges.reading.columns import Reading, Table, is_near, item_fields, open_table, usable
from judges.reading.frames import Rows, is_path, source_name
from judges.reading.item_texts import block_value, cell_text
from judges.reading.problems import Invalid, Problems, pass_over, warn_of_lookalikes
from judges.reading.rows import Number, Row, read_rows
from judges.reading.score_cells import GAPS, read_answer, read_expected, read_usage
from judges.spec.answers import Answer
from judges.spec.errors import InputError, count, log, some, suggest
from judges.spec.options import option
from judges.spec.task import OVERALL, Task, full_name
from judges.spec.text import fold, squeeze, trim, unguard_cell, unpacked_name, well_formed
from judges.spec.verdict import Verdict, reasons_in

SCORE_FIELDS = {"judge_model": ["judge_model", "rater", "judge", "annotator"], "dimension": ["dimension", "criterion"]}
_NO_ERROR = {*GAPS, "false", "no", "0", "[]", "{}"}
_RECORD_KEYS = {"error", "explanation", "fingerprint", "timestamp"}
_SHORTEST_TEXT = 20  # a shorter cell in a column of unknown meaning is not taken for an item's text


@dataclass(frozen=True)
class Judged:
    """Something that a judge said, and its place in a file."""

    place: str
    judge: str


AnyJudged = TypeVar("AnyJudged", bound=Judged)


@dataclass(frozen=True)
class Scored(Judged):
    """One judge's scores for one item, under the names that the file gives them."""

    item_id: str  # empty where the file has texts and no ids
    system: str
    verdict: Verdict
    usage: dict[str, float | None]
    texts: dict[str, str]  # the item's fields that the file has too
    unread: dict[str, int]  # the `text_key` of each text in a column that is not read; 0 for a short one

    @property
    def is_blank(self) -> bool:
        """Such an entry makes no record. It only shows that its item exists, and went unscored."""
        return all(answer is None for answer in self.verdict.answers.values())


def text_key(text: str) -> int:
    """Equal for texts that differ only in spacing, or in the ' that guards a cell of a spreadsheet."""
    return hash(squeeze(unguard_cell(text)))


def rates_whole_items(task: Task, source: Rows, reading: Reading) -> bool:
    """Whether a table has one rating an item, in a column `overall`, and none for the task's dimensions."""
    mapped = set(map(fold, reading.map))
    if OVERALL in mapped or reading.systems:
        return OVERALL in mapped
    names = {fold(name) for name in (*task.dimensions, "scores")}
    columns = {name for row in islice(read_rows(source, [OVERALL, "item_id", *names]), 100) for name in row.cells}
    return OVERALL in columns and not names & (columns | mapped)


def read_scores(task: Task, source: Rows, reading: Reading, name: str | None, with_items: bool) -> list[Scored]:
    """Read and check a table of scores. Rows with no score, such as records of failed calls, are counted aloud.

    `with_items` says that a table of items comes too, which `map` may mean.
    """
    table = _open(task, source, reading, with_items)
    bad_rows = Problems(table.source, "row", "leave those rows out")
    bad_cells = Problems(table.source, "score", "leave those cells empty")
    found: list[Scored] = []
    blank: list[Scored] = []
    empty, failed, despite_error = [], [], []
    misnamed: dict[tuple[str, str], list[str]] = {}  # places, by the dimension that they lack and the keys not read
    total = 0
    for row in table.rows:
        total += 1
        try:
            entries, faults = _read_row(task, table, row, reading.systems)
        except ValueError as error:
            bad_rows.add(row.place, error)
            continue
        scored = [entry for entry in entries if not entry.is_blank]
        blank += [entry for entry in entries if entry.is_blank]
        if _has_error(table, row):
            if not any(_has_score(task, each.verdict) for each in scored):
                failed.append(row.place)
                continue
            despite_error.append(row.place)
        if not reading.systems:
            for lack in _missing_keys(task, table, row):
                misnamed.setdefault(lack, []).append(row.place)
        for dimension, fault in faults:
            bad_cells.add(row.place, fault, dimension)
        if not scored and not faults:
            empty.append(row.place)
        found += scored

    bad_rows.settle(total, reading.skip_invalid)
    bad_cells.settle(total, reading.skip_invalid)
    for (dimension, keys), places in islice(misnamed.items(), 10):
        log.warning(
            "%s has no key '%s' on %s (%s), so that answer is left empty.%s",
            table.source,
            dimension,
            count(len(places), "row"),
            some(places, 3),
            f" What is under {keys} is not read. If that is the one, rename it." if keys else "",
        )
    pass_over(table.source, empty, "row", "with no score")
    pass_over(table.source, failed, "row", "with an `error` and no valid score")
    if despite_error:
        log.warning(
            "%s has %s with both a score and an `error` (%s). The scores count; if those calls failed, empty them.",
            table.source,
            count(len(despite_error), "row"),
            some(despite_error, 3),
        )
    if not found:
        raise InputError(f"{table.source} holds no score. Expected values for {some(list(task.dimensions), 10)}.")
    return with_judges(source, found, name) + blank


def _open(task: Task, source: Rows, reading: Reading, with_items: bool) -> Table:
    fields = item_fields(task)
    of_items = list(fields) if with_items else []
    for name in (*task.dimensions, "scores"):
        fields[name] = [name]
    fields.update(SCORE_FIELDS)
    table = open_table(source, fields, reading, also=of_items)
    if {"first", "second", "verdict"} <= set(table.unused()) and not table.columns.keys() & {
        *task.dimensions,
        "scores",
    }:
        raise InputError(f"{table.source} holds verdicts on pairs. To import those, pass {option('pairs', True)}.")
    if task.judged not in table.columns or reading.systems:
        table.require("item_id")
    if reading.systems:
        if len(task.dimensions) > 1:
            table.require("dimension")
    elif "scores" not in table.columns:
        missing = [name for name in task.dimensions if name not in table.columns]
        if len(missing) == len(task.dimensions):
            table.require(*(task.scales or missing))
        if missing:
            log.warning("%s has no column for %s, so those answers are left empty.", table.source, some(missing, 10))
        table.warn_of_near_misses(missing)
    if "judge_model" not in table.columns:
        warn_of_unread_judges(table)
    if not reading.systems:
        table.warn_of_near_misses([task.system_field])
    return table


def warn_of_unread_judges(table: Table) -> None:
    for column in table.unused():
        if any(word.removesuffix("s") in SCORE_FIELDS["judge_model"] for word in column.split("_")):
            log.warning(
                "%s has no column 'rater', so its scores are one judge's. If '%s' names the judges, pass %s.",
                table.source,
                column,
                option("map", {"judge_model": column}),
            )
            return


def _read_row(
    task: Task, table: Table, row: Row, systems: Sequence[str]
) -> tuple[list[Scored], list[tuple[str, ValueError]]]:
    """The scores in a row, and the cells that are not valid, each with its dimension."""
    row.check()
    if "scores" in row.cells and full_name(str(row.cells.get("task") or task.name)) != task.name:
        other = row.cells["task"]
        raise Invalid(f"it is a record of the task '{other}'", f"These are scores for '{other}'. Name that task.")
    scored, faults = [], []
    for system, values in _values_by_system(task, table, row, systems):
        answers: dict[str, Answer | None] = dict.fromkeys(task.dimensions)
        for name, dimension in task.dimensions.items():
            try:
                answers[name] = read_answer(name, dimension, values.get(name))
            except ValueError as error:
                faults.append((name, error))
        if any(answer is not None for answer in answers.values()):
            reasons = {name: well_formed(str(text)) for name, text in reasons_in(task, values).items()}
            verdict = Verdict(answers, reasons, read_expected(task, row.cells.get("expected_scores")))
            scored.append(_scored(task, table, row, system, verdict))
        elif table.label(row, "item_id"):
            scored.append(_scored(task, table, row, system, Verdict(answers)))
    return scored, faults


def _values_by_system(
    task: Task, table: Table, row: Row, systems: Sequence[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each system that a row scores, with its values by dimension."""
    if systems:
        dimension = _dimension_of(task, table, row)
        for system in systems:
            yield trim(system), {dimension: row.cells.get(fold(system))}
        return
    cells = row.cells
    if isinstance(nested := table.cell(row, "scores"), dict):
        cells = {fold(key): value for key, value in nested.items()}
    values = {name: cells.get(table.columns.get(name, fold(name))) for name in task.dimensions}
    values["explanation"] = cells.get("explanation")
    yield table.label(row, task.system_field), values


def _missing_keys(task: Task, table: Table, row: Row) -> Iterator[tuple[str, str]]:
    """Each dimension whose key a row lacks, with the keys that may be meant for it. `_open` sees only whole columns."""
    nested = table.cell(row, "scores")
    is_nested = isinstance(nested, dict)
    cells = {fold(key): value for key, value in nested.items()} if is_nested else row.cells
    keys = {name: table.columns.get(name, fold(name)) for name in task.dimensions}
    missing = [name for name, key in keys.items() if cells.get(key) is None]
    if not missing:
        return
    read = {*keys.values(), *table.columns.values(), *_RECORD_KEYS}
    unread = [key for key, value in cells.items() if key not in read and value is not None]
    for name in missing:
        near = [key for key in unread if is_near(fold(name), key)]
        if is_nested and keys[name] not in cells:
            yield name, some([f"'{key}'" for key in near or unread])
        elif near and (is_nested or (name in table.columns and keys[name] not in cells)):
            yield name, some([f"'{key}'" for key in near])


def _dimension_of(task: Task, table: Table, row: Row) -> str:
    if "dimension" not in table.columns:
        return next(iter(task.dimensions))
    named = table.label(row, "dimension")
    for name in task.dimensions:
        if fold(name) == fold(named):
            return name
    raise ValueError(f"'{named}' is not a dimension. {suggest(named, task.dimensions)}")


def _has_error(table: Table, row: Row) -> bool:
    return "error" not in table.columns.values() and str(row.cells.get("error")).strip().lower() not in _NO_ERROR


def _has_score(task: Task, verdict: Verdict) -> bool:
    return any(verdict.answers[name] is not None for name in task.scales or task.dimensions)


def _scored(task: Task, table: Table, row: Row, system: str, verdict: Verdict) -> Scored:
    item_id = table.label(row, "item_id")
    if not item_id and "item_id" in table.columns:
        raise Invalid("'item_id' is empty", row.cause)
    texts = {}
    if task.group_field and (group := usable(task.group_field, table.cell(row, task.group_field))):
        texts[task.group_field] = well_formed(str(group))
    for block in task.blocks:
        if shown := cell_text(block, block.field, block_value(task, table, row, block)):
            texts[block.field] = shown
    unread = {}
    for column in table.unused():
        text = row.cells.get(column)
        if column not in _RECORD_KEYS and isinstance(text, str) and not isinstance(text, Number):
            unread[column] = text_key(text) if len(text) >= _SHORTEST_TEXT else 0
    return Scored(row.place, table.label(row, "judge_model"), item_id, system, verdict, read_usage(row), texts, unread)


def with_judges(source: Rows, found: list[AnyJudged], name: str | None) -> list[AnyJudged]:
    """Give each row its judge: the `name` option, else its own column, else the file's name."""
    called = source_name(source)
    judges = sorted({scored.judge for scored in found} - {""})
    nameless = [scored.place for scored in found if not scored.judge]
    if len(judges) > 1:
        if name:
            raise InputError(
                f"{called} has several judges ({some(judges)}), so {option('name')} cannot name them. Leave it out."
            )
        if nameless:
            raise InputError(f"{called}, {nameless[0]}: the judge's name is empty. Fill it in.")
        warn_of_lookalikes(called, judges, "judges")
        return found

    if name and trim(name):
        judge = trim(name)
    elif judges:
        judge = judges[0]
        if nameless:
            log.warning("%s names no judge on %s. Those scores are taken as %s's.", called, some(nameless, 3), judge)
    elif is_path(source):
        judge = unpacked_name(Path(source)).stem
    else:
        raise InputError(f"Say whose scores these are: pass {option('name', 'NAME')}, or add a column `rater`.")
    return [replace(scored, judge=judge) for scored in found]
