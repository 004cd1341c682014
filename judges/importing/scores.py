"""Scores made elsewhere, read from records or from a table and checked against the task."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from judges.importing.raters import CheckName, Judged, check_unread_judges, with_judges
from judges.importing.remarks import Failures
from judges.importing.score_cells import read_answer, read_expected, read_usage
from judges.importing.score_table import ScoreTable
from judges.items.columns import Reading, usable
from judges.items.frames import Rows
from judges.items.problems import Invalid, Problems, pass_over
from judges.items.rows import Number, Row
from judges.items.texts import block_value, cell_text
from judges.spec.answers import Answer
from judges.spec.errors import InputError, count, log, some
from judges.spec.paths import nested
from judges.spec.task import Task, full_name
from judges.spec.text import fold, squeeze, unguard_cell, well_formed
from judges.spec.verdict import Verdict


@dataclass(frozen=True)
class Scored(Judged):
    """One judge's scores for one item, under the names that the file gives them."""

    item_id: str  # empty where the file has texts and no ids
    system: str
    verdict: Verdict
    usage: dict[str, float | None]
    texts: dict[str, str]  # the item's fields that the file has too
    unread: dict[str, str]  # each text or id that is not read, by its column or path
    has_bare_id: bool = False  # its id is from a column `id`, which nobody has said to be the items'

    @property
    def is_blank(self) -> bool:
        """Such an entry makes no record. It only shows that its item exists, and went unscored."""
        return all(answer is None for answer in self.verdict.answers.values())


def text_key(text: str) -> int:
    """Equal for texts that differ only in spacing, or in the ' that guards a cell of a spreadsheet."""
    return hash(squeeze(unguard_cell(text)))


def is_of_ids(path: str) -> bool:
    """Whether a column is named as `external_id` and `data.id` are."""
    return fold(path).replace(".", "_").split("_")[-1] in ("id", "uid", "uuid")


def read_scores(
    task: Task, source: Rows, reading: Reading, name: str | None, with_items: bool, check: CheckName | None = None
) -> list[Scored]:
    """Read and check a table of scores. Rows with no score, such as records of failed calls, are counted aloud.

    `with_items` says that a table of items comes too, which `map` may mean.
    """
    scores = ScoreTable(task, source, reading, with_items)
    table = scores.table
    check_unread_judges(table, name)
    bad_rows = Problems(table.source, "row", "leave those rows out")
    bad_cells = Problems(table.source, "score", "leave those cells empty")
    failures = Failures(table)
    found: list[Scored] = []
    blank: list[Scored] = []
    empty = []
    lacking: dict[tuple[str, str], list[str]] = {}  # places, by the dimension that they lack and the keys not read
    total = 0
    for row in table.rows:
        total += 1
        try:
            entries, faults = _read_row(task, scores, row)
        except ValueError as error:
            bad_rows.add(row.place, error)
            continue
        if failures.holds(row, any(_has_score(task, entry.verdict) for entry in entries)):
            blank += [replace(entry, verdict=Verdict({})) for entry in entries if entry.item_id]
            continue
        for dimension, keys, are_near in scores.missing_keys(row):
            listed = some([f"'{key}'" for key in keys])
            if are_near:
                faults.append((dimension, ValueError(f"the row lacks this key, and has {listed}; rename that")))
            else:
                lacking.setdefault((dimension, listed), []).append(row.place)
        for dimension, fault in faults:
            bad_cells.add(row.place, fault, dimension)
        if all(entry.is_blank for entry in entries) and not faults:
            empty.append(row.place)
        found += [entry for entry in entries if not entry.is_blank]
        blank += [entry for entry in entries if entry.is_blank]

    bad_rows.settle(total, reading.skip_invalid)
    bad_cells.settle(total, reading.skip_invalid)
    failures.settle("score", reading.skip_invalid)
    for (dimension, listed), places in islice(lacking.items(), 10):
        log.warning(
            "%s has no key '%s' on %s (%s), so that answer is left empty.%s",
            table.source,
            dimension,
            count(len(places), "row"),
            some(places, 3),
            f" What is under {listed} is not read. If that is the one, rename it." if listed else "",
        )
    pass_over(table.source, empty, "row", "with no score")
    if not found:
        raise InputError(f"{table.source} holds no score. Expected values for {some(list(task.dimensions), 10)}.")
    return with_judges(source, found, name, check) + blank


def _read_row(task: Task, scores: ScoreTable, row: Row) -> tuple[list[Scored], list[tuple[str, ValueError]]]:
    """The scores in a row, and the cells that are not valid, each with its dimension."""
    row.check()
    if "scores" in row.cells and full_name(str(row.cells.get("task") or task.name)) != task.name:
        other = row.cells["task"]
        raise Invalid(f"it is a record of the task '{other}'", f"These are scores for '{other}'. Name that task.")
    scored, faults = [], []
    for system, values in scores.values_by_system(row):
        answers: dict[str, Answer | None] = dict.fromkeys(task.dimensions)
        for name, dimension in task.dimensions.items():
            try:
                answers[name] = read_answer(name, dimension, values.get(name))
            except ValueError as error:
                faults.append((name, error))
        if answered := [name for name, answer in answers.items() if answer is not None]:
            expected = read_expected(task, row.cells.get("expected_scores"))
            verdict = Verdict(answers, scores.reasons(row, values, answered), expected)
            scored.append(_scored(task, scores, row, system, verdict))
        elif scores.table.label(row, "item_id"):
            scored.append(_scored(task, scores, row, system, Verdict(answers)))
    return scored, faults


def _has_score(task: Task, verdict: Verdict) -> bool:
    return any(verdict.answers[name] is not None for name in task.scales or task.dimensions)


def _scored(task: Task, scores: ScoreTable, row: Row, system: str, verdict: Verdict) -> Scored:
    table = scores.table
    item_id = table.label(row, "item_id")
    if not item_id and "item_id" in table.columns:
        raise Invalid("'item_id' is empty", row.cause)
    texts = {}
    if task.group_field and (group := usable(task.group_field, table.cell(row, task.group_field))):
        texts[task.group_field] = well_formed(str(group))
    for block in task.blocks:
        if shown := cell_text(block, block.field, block_value(task, table, row, block)):
            texts[block.field] = shown
    unread = {
        path: text for column in scores.unread_columns() for path, text in _texts_in(column, row.cells.get(column))
    }
    judge = table.label(row, "judge_model")
    return Scored(row.place, judge, item_id, system, verdict, read_usage(row), texts, unread, scores.has_bare_id)


def _texts_in(path: str, cell: Any) -> Iterator[tuple[str, str]]:
    """Each text or id in a cell, at any depth, with the path that `map` would take. Lists are counted from the end."""
    value = nested(cell)
    is_a_text = isinstance(cell, str) and not isinstance(cell, Number) and cell.strip()
    if is_a_text or (isinstance(cell, str | int) and is_of_ids(path)):
        yield path, str(cell)
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _texts_in(f"{path}.{key}", part)
    elif isinstance(value, list):
        for number, part in enumerate(value, -len(value)):
            yield from _texts_in(f"{path}.{number}", part)
