"""Users' rows become items."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from judges.reading.columns import Reading, Table, item_fields, open_table
from judges.reading.frames import Rows
from judges.reading.rows import Number, Row
from judges.spec.errors import InputError, refuse_or_skip
from judges.spec.items import Item, Items
from judges.spec.task import Task
from judges.spec.text import digest, fold, trim, well_formed


def _text(name: str, value: Any, needed: bool, judged: bool) -> str:
    if value is not None and (not isinstance(value, str) or (judged and isinstance(value, Number))):
        raise ValueError(f"'{name}' is not text")
    if needed and not (value or "").strip():
        raise ValueError(f"'{name}' is empty")
    return well_formed(str(value or ""))


def _fields(task: Task, table: Table, row: Row, system: str, need_texts: bool) -> dict[str, str]:
    """One item of a row: its only one, or the one in the column of `system`."""
    if row.fault:
        raise ValueError(row.fault)
    fields = {}
    for block in task.blocks:
        wide = system and block.judged
        name, value = (system, row.cells.get(fold(system))) if wide else (block.field, table.cell(row, block.field))
        fields[block.field] = _text(name, value, need_texts and not block.optional, block.judged)
    for name in ("item_id", task.system_field, task.group_field or "item_id"):
        if name not in fields:
            fields[name] = system if system and name == task.system_field else table.label(row, name)
            if not fields[name] and name in table.columns:
                raise ValueError(f"'{name}' is empty")
    return fields


def read_items(task: Task, rows: Rows, reading: Reading, need_texts: bool = True, also: Iterable[str] = ()) -> Items:
    """Read and check a user's items. Scores made elsewhere need no texts, but then they need ids."""
    table = open_table(rows, item_fields(task), reading, list(also))
    if need_texts:
        table.require(*(b.field for b in task.blocks if not b.optional and not (b.judged and reading.systems)))
    elif task.judged not in table.columns and not reading.systems:
        table.require("item_id")
    if task.group_field and need_texts:
        table.require(task.group_field)
    if not reading.systems:
        table.warn_of_one_system(task.system_field)
    items, problems = Items(task), []
    found: dict[tuple[str, str], tuple[Item, str]] = {}
    copies: Counter[str] = Counter()
    for row in table.rows:
        for system in [trim(name) for name in reading.systems] or [""]:
            try:
                item = items.spool(_fields(task, table, row, system, need_texts))
            except ValueError as error:
                problems.append(f"{row.place}: {error}")
                continue
            if not item.id:
                made = digest(item.digest, item.system)[:16]
                copies[made] += 1
                item = replace(item, id=made if copies[made] == 1 else f"{made}-{copies[made]}")
            first, place = found.setdefault((item.id, item.system), (item, row.place))
            if first is not item:
                what = "repeats" if first.digest == item.digest else "names another text on"
                problems.append(f"{row.place}: the id '{item.id}' {what} {place}; give each item its own id")
    refuse_or_skip(table.source, problems, "item", reading.skip_invalid, "leave those items out")
    if not found:
        raise InputError(f"{table.source} has no valid item.")
    shared = bool(reading.systems and "item_id" in table.columns) or len({key[0] for key in found}) < len(found)
    for item, place in found.values():
        item_id = f"{item.id}/{item.system}" if shared else item.id
        if item_id in items:
            raise InputError(
                f"{table.source}, {place}: the id '{item_id}' is made twice from id/system. Change one id."
            )
        items.keep(replace(item, id=item_id))
    return items
