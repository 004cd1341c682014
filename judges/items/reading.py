"""Users' rows become items."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from judges.items.columns import Reading, Table, item_fields, open_table, system_hint
from judges.items.frames import Rows
from judges.items.items import COPY, EMPTY_TEXT, Item, Items
from judges.items.problems import Invalid, Problems, warn_of_lookalikes
from judges.items.rows import Number, Row, plain
from judges.items.texts import block_value, cell_text, check_system_prompts, kept_row
from judges.spec.errors import InputError, log
from judges.spec.options import option
from judges.spec.task import Task
from judges.spec.text import digest, fold, trim

_TYPES = b',"types":'

Found = dict[tuple[str, str], tuple[Item, str]]  # each item with its place in the file, by its id and system


def read_items(
    task: Task,
    rows: Rows,
    reading: Reading,
    need_texts: bool = True,
    also: Sequence[str] = (),
    joining: Items | None = None,
) -> Items:
    """Read and check a user's items. Scores made elsewhere need no texts, but then they need ids.

    `joining` has the study's items, where these are to be added to them.
    """
    of_systems = {fold(task.judged), fold(task.system_field)} - set(map(fold, also)) if reading.systems else ()
    if unread := [name for name in reading.map if fold(name) in of_systems]:
        raise InputError(
            f"{option('map')} cannot name a column for '{unread[0]}' where {option('systems')} names the columns of "
            "the texts and their systems. Leave out one of them."
        )
    table = open_table(rows, item_fields(task), reading, also)
    _check_columns(task, table, reading, need_texts)
    first_columns = set(table.columns)
    # With a column of texts per system, a row holds several items.
    systems = [trim(name) for name in reading.systems] or [""]

    items = Items(task)
    problems = Problems(table.source, "item", "leave those items out")
    found: Found = {}
    copies: Counter[str] = Counter()
    total = numbers = 0
    for row in table.rows:
        total += 1
        numbers += isinstance(table.cell(row, task.judged), Number)
        for system in systems:
            try:
                fields = _fields(task, table, row, system, need_texts, reading.keep_empty)
                kept = kept_row(_entry(task, row, system, systems), fields, table.columns)
                item = items.spool(fields, with_notes(kept, row.types))
                while not item.id or (not fields["item_id"] and _is_another_row(joining, item.id, kept)):
                    item = item._replace(id=made_id(item, copies))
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

    if numbers == total:
        log.warning(
            "%s: every text to judge is a number. If '%s' is the wrong column, pass %s.",
            table.source,
            table.columns[task.judged],
            option("map", {task.judged: "COLUMN"}),
        )
    _keep(items, table, found, bool(reading.systems) and "item_id" in table.columns, joining or {})
    warn_of_lookalikes(table.source, items.systems(), "systems")
    items.skipped = total * len(systems) - len(found)
    return items


def with_notes(kept: bytes, types: Mapping[str, Any] | None) -> bytes:
    """A kept row, with the notes that bring its columns' types back in an export."""
    return kept[:-1] + _TYPES + orjson.dumps(types) + b"}" if types else kept


def _is_another_row(stored: Items | None, item_id: str, kept: bytes) -> bool:
    """Whether the study has this id for a row with the same texts and other columns. Both rows are then kept."""
    theirs = stored.kept_row(item_id) if stored is not None and item_id in stored else b""
    return theirs not in (kept, b"") and not theirs.startswith(kept[:-1] + _TYPES)


def made_id(item: Item, copies: Counter[str]) -> str:
    """An id for an item that has none, which is the same on every run."""
    return numbered(digest(item.digest, item.system)[:16], copies)


def numbered(name: str, copies: Counter[str]) -> str:
    """`name` the first time, then `name-2`, `name-3` and so on."""
    copies[name] += 1
    return name if copies[name] == 1 else f"{name}-{copies[name]}"


def _check_columns(task: Task, table: Table, reading: Reading, need_texts: bool) -> None:
    check_system_prompts(task, table)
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
        _check_system_names(task, table)
    table.warn_of_near_misses(["item_id"])
    table.check_optional(block.field for block in task.blocks if not block.judged)


def _check_system_names(task: Task, table: Table) -> None:
    """Beside `model`, a column `system` often holds the system prompts."""
    name, others = task.system_field, table.other_names(task.system_field)
    if others and any(_is_sentence(table.cell(row, name)) for row in table.first):
        raise InputError(
            f"{table.source}: the column '{table.columns[name]}' holds sentences, and '{others[0]}' could name the "
            f"systems too. Choose with {option('map', {name: others[0]})} or "
            f"{option('map', {name: table.columns[name]})}."
        )


def _is_sentence(cell: Any) -> bool:
    return isinstance(cell, str) and " " in cell.strip() and cell.rstrip().endswith((".", "!", "?"))


def _fields(task: Task, table: Table, row: Row, system: str, need_texts: bool, keep_empty: bool) -> dict[str, str]:
    """One item of a row: its only one, or the one in the column of `system`."""
    row.check()
    fields = {}
    for block in task.blocks:
        name = block.field
        value = block_value(task, table, row, block)
        if system and block.judged:
            name = system
            value = row.cells.get(fold(system))
        fields[block.field] = cell_text(block, name, value)
        if block.optional or fields[block.field].strip():
            continue
        if block.judged and keep_empty:
            fields[block.field] = EMPTY_TEXT
        elif need_texts:
            fix = f" (to give it the lowest score, pass {option('empty', 'lowest')})" if block.judged else ""
            raise Invalid(f"'{name}' is empty{fix}", row.cause)
    if system:
        fields[task.system_field] = system
    if row.copy:
        fields[COPY] = str(row.copy)
    for label in ("item_id", task.system_field, task.group_field):
        if label and label not in fields:
            fields[label] = table.label(row, label)
            if not fields[label] and label in table.columns:
                raise Invalid(f"'{label}' is empty", row.cause)
    return fields


def _entry(task: Task, row: Row, system: str, systems: list[str]) -> dict[str, Any]:
    """The cells that belong to an item. Of a row with a text for each system, it has only its own text."""
    entry = row.entry()
    if not system:
        return entry
    own = {task.system_field: system, task.judged: plain(row.cells.get(fold(system)))}
    others = {fold(name) for name in (*systems, *own)}
    return {name: value for name, value in entry.items() if fold(name) not in others} | own


def _check_is_new(task: Task, table: Table, item: Item, found: Found) -> None:
    if (item.id, item.system) not in found:
        return
    first, place = found[item.id, item.system]
    if first.digest == item.digest:
        raise Invalid(f"the id '{item.id}' repeats {place}; give each item its own id")
    cause = f"The column '{table.columns.get('item_id')}' does not tell the items apart. "
    if task.system_field not in table.columns and table.unused():
        cause += system_hint(task.system_field, table.unused())
    else:
        cause += f"Name another with {option('map', {'item_id': 'COLUMN'})}, or remove it to have ids made."
    raise Invalid(f"the id '{item.id}' names another text on {place}; give each item its own id", cause)


def own_id(item: Item, stored: Mapping[str, Item], ids_are_shared: bool) -> str:
    """An item keeps the id that the study has for it, and never takes that of another system's item."""
    if not item.id:
        return ""
    with_system = f"{item.id}/{item.system}"
    if item.id in stored:
        return item.id if stored[item.id].system == item.system else with_system
    return with_system if ids_are_shared or with_system in stored else item.id


def _keep(items: Items, table: Table, found: Found, ids_are_shared: bool, joining: Mapping[str, Item]) -> None:
    """Where systems share ids, as they share the segments of a test set, every id becomes `id/system`."""
    ids_are_shared = ids_are_shared or len({item_id for item_id, _ in found}) < len(found)
    for item, place in found.values():
        item_id = own_id(item, joining, ids_are_shared)
        if item_id in items:
            raise InputError(
                f"{table.source}, {place}: the id '{item_id}' is made twice from id/system. Change one id."
            )
        if item_id in joining and joining[item_id].whole and joining[item_id].digest != item.digest:
            raise InputError(
                f"{table.source}, {place}: the study has another text under the id '{item_id}', and "
                f"{option('add', True)} replaces nothing. Give the new items other ids, or another system's name."
            )
        items.keep(item if item_id == item.id else item._replace(id=item_id))
