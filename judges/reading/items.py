"""Users' rows become items."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from judges.reading.columns import Reading, Table, item_fields, open_table, usable
from judges.reading.frames import Rows
from judges.reading.problems import Invalid, Problems, warn_of_lookalikes
from judges.reading.rows import Number, Row
from judges.spec.errors import InputError, some
from judges.spec.items import Item, Items
from judges.spec.options import option
from judges.spec.task import Block, Task
from judges.spec.text import digest, fold, trim, well_formed

Found = dict[tuple[str, str], tuple[Item, str]]  # each item with its place in the file, by its id and system


def read_items(task: Task, rows: Rows, reading: Reading, need_texts: bool = True, also: Iterable[str] = ()) -> Items:
    """Read and check a user's items. Scores made elsewhere need no texts, but then they need ids."""
    table = open_table(rows, item_fields(task), reading, list(also))
    _check_columns(task, table, reading, need_texts)
    first_columns = set(table.columns)
    # With a column of texts per system, a row holds several items.
    systems = [trim(name) for name in reading.systems] or [""]

    items = Items(task)
    problems = Problems(table.source, "item", "leave those items out")
    found: Found = {}
    copies: Counter[str] = Counter()
    total = 0
    for row in table.rows:
        total += 1
        for system in systems:
            try:
                item = items.spool(_fields(task, table, row, system, need_texts))
                if not item.id:
                    item = replace(item, id=made_id(item, copies))
                _check_is_new(task, table, item, found)
                found[item.id, item.system] = (item, row.place)
            except ValueError as error:
                problems.add(row.place, error)
    for name in ("item_id", task.system_field, task.group_field):
        if name in table.columns and name not in first_columns:
            raise InputError(f"{table.source} has '{name}' only on its later rows. Give it on every row.")
    problems.settle(total, reading.skip_invalid)
    if not found:
        raise InputError(f"{table.source} has no valid item.")

    _keep(items, table, found, ids_are_shared=bool(reading.systems) and "item_id" in table.columns)
    warn_of_lookalikes(table.source, items.systems(), "systems")
    return items


def made_id(item: Item, copies: Counter[str]) -> str:
    """An id for an item that has none, which is the same on every run."""
    return numbered(digest(item.digest, item.system)[:16], copies)


def numbered(name: str, copies: Counter[str]) -> str:
    """`name` the first time, then `name-2`, `name-3` and so on."""
    copies[name] += 1
    return name if copies[name] == 1 else f"{name}-{copies[name]}"


def _check_columns(task: Task, table: Table, reading: Reading, need_texts: bool) -> None:
    if need_texts:
        needed = [block.field for block in task.blocks if not block.optional]
        if reading.systems:
            needed.remove(task.judged)
        if task.group_field:
            needed.append(task.group_field)
        table.require(*needed)
    elif task.judged not in table.columns and not reading.systems:
        table.require("item_id")
    if not reading.systems:
        table.warn_of_one_system(task.system_field)
    table.warn_of_near_misses(["item_id", *(block.field for block in task.blocks if not block.judged)])


def _fields(task: Task, table: Table, row: Row, system: str, need_texts: bool) -> dict[str, str]:
    """One item of a row: its only one, or the one in the column of `system`."""
    row.check()
    fields = {}
    for block in task.blocks:
        name = block.field
        value = table.cell(row, name)
        if system and block.judged:
            name = system
            value = row.cells.get(fold(system))
        fields[block.field] = block_text(block, name, value)
        if need_texts and not block.optional and not fields[block.field].strip():
            raise Invalid(f"'{name}' is empty", row.cause)
    if system:
        fields[task.system_field] = system
    for label in ("item_id", task.system_field, task.group_field):
        if label and label not in fields:
            fields[label] = table.label(row, label)
            if not fields[label] and label in table.columns:
                raise Invalid(f"'{label}' is empty", row.cause)
    return fields


def block_text(block: Block, name: str, value: Any) -> str:
    """A number will do as context, but a number to judge is taken for a wrong column."""
    if usable(name, value) is None:
        return ""
    if not isinstance(value, str) or (block.judged and isinstance(value, Number)):
        raise Invalid(
            f"'{name}' is not text",
            f"The column '{name}' holds numbers, dates or nested values. Save it as text, "
            f"or name the right column with {option('map', {block.field: 'COLUMN'})}.",
        )
    return well_formed(str(value))


def _check_is_new(task: Task, table: Table, item: Item, found: Found) -> None:
    if (item.id, item.system) not in found:
        return
    first, place = found[item.id, item.system]
    if first.digest == item.digest:
        raise Invalid(f"the id '{item.id}' repeats {place}; give each item its own id")
    cause = f"The column '{table.columns.get('item_id')}' does not tell the items apart. "
    if task.system_field not in table.columns and table.unused():
        mapping = option("map", {task.system_field: "COLUMN"})
        cause += f"If one of {some(table.unused(), 8)} names the systems, pass {mapping}."
    else:
        cause += f"Name another with {option('map', {'item_id': 'COLUMN'})}, or remove it to have ids made."
    raise Invalid(f"the id '{item.id}' names another text on {place}; give each item its own id", cause)


def _keep(items: Items, table: Table, found: Found, ids_are_shared: bool) -> None:
    """Where systems share ids, as they share the segments of a test set, every id becomes `id/system`."""
    ids_are_shared = ids_are_shared or len({item_id for item_id, _ in found}) < len(found)
    for item, place in found.values():
        item_id = f"{item.id}/{item.system}" if ids_are_shared else item.id
        if item_id in items:
            raise InputError(
                f"{table.source}, {place}: the id '{item_id}' is made twice from id/system. Change one id."
            )
        items.keep(replace(item, id=item_id) if ids_are_shared else item)
