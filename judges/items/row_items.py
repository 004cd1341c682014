"""An item for each row of a table, where a row that cannot be an item keeps its place."""

import io
from collections import Counter, defaultdict
from collections.abc import Mapping

from judges.items.columns import Table
from judges.items.items import Item, Items
from judges.items.reading import made_id, own_id, with_notes
from judges.items.rows import Row
from judges.items.table import InputTable
from judges.items.texts import block_value, cell_text, check_system_prompts, kept_row
from judges.spec.causes import Cause
from judges.spec.errors import InputError, count, log, some
from judges.spec.task import Task


class _EmptyText(ValueError):
    """A row lacks a text that the task needs."""


class RowItems:
    def __init__(self, task: Task, source: InputTable, for_study: bool) -> None:
        """Read the rows. They are items only once `name_by_texts` or `name_for_study` has given them ids."""
        self.items = Items(task, io.BytesIO())
        self.of_row: list[str | Cause] = []  # each row's item id, or why it has none
        self._found: list[Item | Cause] = []
        table = source.table
        if table is None:
            return
        _check_columns(task, table, source.rows, for_study)
        problems = []
        for row in source.rows:
            try:
                fields = _fields(task, table, row, for_study)
                kept = with_notes(kept_row(row.entry(), fields, table.columns), row.types) if for_study else b""
                self._found.append(self.items.spool(fields, kept))
            except ValueError as error:
                self._found.append(Cause.EMPTY_TEXT if isinstance(error, _EmptyText) else Cause.BAD_ROW)
                problems.append(f"{row.place}: {error}")
        if problems:
            log.warning("%s cannot be scored: %s.", count(len(problems), "row"), some(problems, 3, "; "))

    @property
    def readable(self) -> list[Item]:
        return [entry for entry in self._found if isinstance(entry, Item)]

    def name_by_texts(self) -> None:
        """Rows with the same texts are one item."""
        self._keep([item.digest for item in self.readable])

    def name_for_study(self, stored: Mapping[str, Item]) -> None:
        """Give the ids that `read_items` would, had these rows come in one file with the study's items.

        A row that repeats another's id and texts is the same item. One with no id, or a taken one, gets an id made.
        """
        systems_by_id: defaultdict[str, set[str]] = defaultdict(set)
        for item in self.readable:
            systems_by_id[item.id].add(item.system)
        ids_are_shared = any(len(systems) > 1 for item_id, systems in systems_by_id.items() if item_id)
        texts: dict[str, str] = {}
        copies: Counter[str] = Counter()
        ids, taken = [], []
        for item in self.readable:
            item_id = own_id(item, stored, ids_are_shared)
            if item_id and texts.setdefault(item_id, item.digest) != item.digest:
                taken.append(repr(item_id))
                item_id = ""
            ids.append(item_id or made_id(item, copies))
        if taken:
            log.warning(
                "The id %s is on more than one text, so the study makes ids for the later ones.", some(taken, 3)
            )
        self._keep(ids)

    def _keep(self, ids: list[str]) -> None:
        for item, item_id in zip(self.readable, ids, strict=True):
            self.items.keep(item._replace(id=item_id))
        in_order = iter(ids)
        self.of_row = [entry if isinstance(entry, Cause) else next(in_order) for entry in self._found]


def _check_columns(task: Task, table: Table, rows: list[Row], for_study: bool) -> None:
    if all(row.fault for row in rows):
        raise InputError(
            f"{table.source} has no row that can be read: {rows[0].place} {rows[0].fault}. {rows[0].cause}"
        )
    check_system_prompts(task, table)
    table.require(*(block.field for block in task.blocks if not block.optional))
    table.check_optional(block.field for block in task.blocks if block.optional)
    if for_study:
        table.warn_of_one_system(task.system_field)
    if for_study and task.group_field:
        table.require(task.group_field)


def _fields(task: Task, table: Table, row: Row, for_study: bool) -> dict[str, str]:
    row.check()
    fields = {}
    for block in task.blocks:
        fields[block.field] = cell_text(block, block.field, block_value(task, table, row, block))
        if not block.optional and not fields[block.field].strip():
            raise _EmptyText(f"'{block.field}' is empty")
    for name in ("item_id", task.system_field, task.group_field):
        if name and name not in fields:
            fields[name] = table.label(row, name) if for_study else ""
    return fields
