"""An item for each row of a table, where a row that cannot be an item keeps its place."""

import io
from collections import Counter
from dataclasses import dataclass, replace

from judges.reading.columns import Table
from judges.reading.items import block_text, made_id
from judges.reading.rows import Row
from judges.reading.table import InputTable
from judges.spec.causes import Cause
from judges.spec.errors import InputError, count, log, some
from judges.spec.items import Item, Items
from judges.spec.task import Task


class _EmptyText(ValueError):
    """A row lacks a text that the task needs."""


@dataclass(frozen=True)
class RowItems:
    items: Items
    of_row: list[str | Cause]  # each row's item id, or why it has none


def read_row_items(task: Task, source: InputTable, for_study: bool) -> RowItems:
    """For a study, items get the ids that `read_items` gives. Otherwise rows with the same texts are one item."""
    items = Items(task, io.BytesIO())
    table = source.table
    if table is None:
        return RowItems(items, [])
    _check_columns(task, table, source.rows, for_study)
    found: list[Item | Cause] = []
    problems = []
    for row in source.rows:
        try:
            found.append(items.spool(_fields(task, table, row, for_study)))
        except ValueError as error:
            found.append(Cause.EMPTY_TEXT if isinstance(error, _EmptyText) else Cause.BAD_ROW)
            problems.append(f"{row.place}: {error}")
    if problems:
        log.warning("%s cannot be scored: %s.", count(len(problems), "row"), some(problems, 3, "; "))
    spooled = [entry for entry in found if isinstance(entry, Item)]
    ids = _study_ids(spooled) if for_study else [item.digest for item in spooled]
    for item, item_id in zip(spooled, ids, strict=True):
        items.keep(replace(item, id=item_id))
    in_order = iter(ids)
    return RowItems(items, [entry if isinstance(entry, Cause) else next(in_order) for entry in found])


def _check_columns(task: Task, table: Table, rows: list[Row], for_study: bool) -> None:
    if all(row.fault for row in rows):
        raise InputError(
            f"{table.source} has no row that can be read: {rows[0].place} {rows[0].fault}. {rows[0].cause}"
        )
    table.require(*(block.field for block in task.blocks if not block.optional))
    table.warn_of_near_misses(block.field for block in task.blocks if block.optional)
    if for_study:
        table.warn_of_one_system(task.system_field)
    if for_study and task.group_field:
        table.require(task.group_field)


def _fields(task: Task, table: Table, row: Row, for_study: bool) -> dict[str, str]:
    row.check()
    fields = {}
    for block in task.blocks:
        fields[block.field] = block_text(block, block.field, table.cell(row, block.field))
        if not block.optional and not fields[block.field].strip():
            raise _EmptyText(f"'{block.field}' is empty")
    for name in ("item_id", task.system_field, task.group_field):
        if name and name not in fields:
            fields[name] = table.label(row, name) if for_study else ""
    return fields


def _study_ids(spooled: list[Item]) -> list[str]:
    """A row that repeats another's id and texts is the same item. One with no id, or a taken one, gets an id made."""
    named = {(item.id, item.system) for item in spooled if item.id}
    systems_share_ids = len({item_id for item_id, _ in named}) < len(named)
    texts: dict[str, str] = {}
    copies: Counter[str] = Counter()
    ids, taken = [], []
    for item in spooled:
        item_id = f"{item.id}/{item.system}" if item.id and systems_share_ids else item.id
        if item_id and texts.setdefault(item_id, item.digest) != item.digest:
            taken.append(item_id)
            item_id = ""
        ids.append(item_id or made_id(item, copies))
    if taken:
        log.warning(
            "%s names more than one text, so the study has the later ones under ids of its own.", some(taken, 3)
        )
    return ids
