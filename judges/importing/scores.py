"""Scores made elsewhere, read from records or from a table and checked against the task."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from judges.common.errors import InputError, count, log, some
from judges.common.paths import nested
from judges.common.text import fold, squeeze, unguard_cell, well_formed
from judges.importing.score_cells import read_answer, read_expected, read_usage
from judges.importing.score_table import ScoreTable
from judges.importing.spool import Spool
from judges.items.columns import usable
from judges.items.problems import Invalid
from judges.items.rows import Number, Row
from judges.items.texts import block_value, cell_text
from judges.spec.answers import Answer
from judges.spec.task import full_name


class Scored(NamedTuple):
    """One rater's scores for one item, under the names that the file gives them."""

    place: str
    rater: str
    item_id: str  # empty where the file has texts and no ids
    system: str
    answers: Mapping[str, Answer | None]  # for every dimension
    reasons: Mapping[str, str]
    expected: Mapping[str, float] | None = None
    usage: Mapping[str, Any] = {}
    texts: Mapping[str, str] = {}  # the item's fields that the file has too
    unread: Mapping[str, str] = {}  # each text or id that is not read, by its column or path

    @property
    def answered(self) -> list[str]:
        return [name for name, answer in self.answers.items() if answer is not None]


def text_key(text: str) -> int:
    """Equal for texts that differ only in spacing, or in the ' that guards a cell of a spreadsheet."""
    return hash(squeeze(unguard_cell(text)))


def is_of_ids(path: str) -> bool:
    """Whether a column is named as `external_id` and `data.id` are."""
    return fold(path).replace(".", "_").split("_")[-1] in ("id", "uid", "uuid")


def read_scores(scores: ScoreTable) -> tuple[Spool[Scored], Spool[Scored]]:
    """The scores, and the entries that have none, which only show that their items exist."""
    task = scores.task
    found, blank = Spool[Scored](), Spool[Scored]()
    lacking: defaultdict[tuple[str, str], list[str]] = defaultdict(list)  # places, by dimension and the keys not read
    for row in scores.rows():
        try:
            entries, faults = _read_row(scores, row)
        except ValueError as error:
            scores.invalid.add(row.place, error)
            continue
        answered = {name for entry in entries for name in entry.answered}
        has_failed = scores.has_failed(row, not answered.isdisjoint(task.scales or task.dimensions))
        for entry in entries:
            if entry.answered and not has_failed:
                found.append(entry._replace(rater=scores.raters.of_row(row.place, entry.rater)))
            elif entry.item_id:
                blank.append(entry)
        if has_failed:
            continue
        for dimension, keys, are_near in scores.missing_keys(row):
            listed = some([f"'{key}'" for key in keys])
            if are_near:
                faults.append((dimension, ValueError(f"the row lacks this key, and has {listed}; rename that")))
            else:
                lacking[dimension, listed].append(row.place)
        for dimension, fault in faults:
            scores.invalid_cells.add(row.place, fault, dimension)
        if not answered and not faults:
            scores.unanswered.append(row.place)

    scores.settle()
    for (dimension, listed), places in islice(lacking.items(), 10):
        log.warning(
            "%s has no key '%s' on %s (%s), so that answer is left empty.%s",
            scores.source,
            dimension,
            count(len(places), "row"),
            some(places, 3),
            f" What is under {listed} is not read. If that is the one, rename it." if listed else "",
        )
    if not found:
        raise InputError(f"{scores.source} holds no score. Expected values for {some(list(task.dimensions), 10)}.")
    return found, blank


def _read_row(scores: ScoreTable, row: Row) -> tuple[list[Scored], list[tuple[str, ValueError]]]:
    """An entry for each system in a row, and the cells that are not valid, each with its dimension."""
    task, table = scores.task, scores.table
    row.check()
    if "scores" in row.cells and full_name(str(row.cells.get("task") or task.name)) != task.name:
        other = row.cells["task"]
        raise Invalid(f"it is a record of the task '{other}'", f"These are scores for '{other}'. Name that task.")
    item_id = table.label(row, "item_id")
    entries, faults = [], []
    for system, values in scores.values_by_system(row):
        answers: dict[str, Answer | None] = dict.fromkeys(task.dimensions)
        for name, dimension in task.dimensions.items():
            try:
                answers[name] = read_answer(name, dimension, values.get(name))
            except ValueError as error:
                faults.append((name, error))
        first = next((name for name, answer in answers.items() if answer is not None), None)
        if not first and not item_id:
            continue
        if not item_id and "item_id" in table.columns:
            raise Invalid("'item_id' is empty", row.cause)
        entry = Scored(
            row.place,
            table.label(row, "judge_model"),
            item_id,
            system,
            answers,
            reasons=scores.reasons(row, values, first) if first else {},
            expected=read_expected(task, row.cells.get("expected_scores")) if first else None,
            usage=read_usage(row),
            texts=_item_texts(scores, row),
            unread={path: text for name in scores.unread for path, text in _texts_in(name, row.cells.get(name))},
        )
        entries.append(entry)
    return entries, faults


def _item_texts(scores: ScoreTable, row: Row) -> dict[str, str]:
    task, table = scores.task, scores.table
    texts = {}
    if task.group_field and (group := usable(task.group_field, table.cell(row, task.group_field))):
        texts[task.group_field] = well_formed(str(group))
    for block in task.blocks:
        value = block_value(task, table, row, block) if block.field in table.columns else None
        if value is not None and (text := cell_text(block, block.field, value)):
            texts[block.field] = text
    return texts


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
