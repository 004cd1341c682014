"""The texts of an item, and the rest of its row."""

import base64
import math
from collections.abc import Mapping
from datetime import date, time
from typing import Any

import orjson

from judges.reading.columns import Table, usable
from judges.reading.problems import Invalid
from judges.reading.rows import Row, plain
from judges.spec.blocks import Block, block_text, check_is_reply, is_message, role_of
from judges.spec.errors import InputError
from judges.spec.options import option
from judges.spec.paths import nested
from judges.spec.task import Task
from judges.spec.text import fold, well_formed

SYSTEM_PROMPT = "system_prompt"
_WHOLE_NUMBERS = range(-(2**63), 2**64)  # that JSON readers take


def block_value(task: Task, table: Table, row: Row, block: Block) -> Any:
    """A block's cell. A conversation is shown without its last message, where that is the judged text."""
    value = table.cell(row, block.field)
    if value is None and not block.optional:  # rows from several sources may each use another of its names
        value = next((row.cells[name] for name in table.other_names(block.field) if name in row.cells), None)
    if block.judged or (isinstance(value, str) and not value.startswith("[")):
        return value
    judged_block = next(each for each in task.blocks if each.judged)
    takes_the_last = _is_within_the_last(table.columns.get(task.judged), table.columns.get(block.field))
    messages = nested(plain(value)) if takes_the_last else plain(value)
    if not isinstance(messages, list) or not messages or not is_message(messages[-1]):
        return messages[:-1] if takes_the_last and isinstance(messages, list) else value
    if takes_the_last:
        try:
            check_is_reply(messages[-1])
        except ValueError as error:
            mapping = option("map", {task.judged: "COLUMN"})
            fix = f"End each conversation with the reply to judge, or name its column with {mapping}."
            raise Invalid(f"the end of '{block.field}' {error}", fix) from None
        return messages[:-1]
    if role_of(messages[-1]) != "assistant":
        return value
    judged = cell_text(judged_block, task.judged, block_value(task, table, row, judged_block))
    if block_text(judged_block, messages[-1]).strip() == judged.strip():
        return messages[:-1]
    table.warn_once(
        f"{table.source}: some of '{block.field}' end with the assistant's message, and another text is judged: "
        f"that of '{table.columns.get(task.judged)}'. To judge the last message, pass "
        f"{option('map', {task.judged: f'{table.columns.get(block.field)}.-1'})}."
    )
    return value


def _is_within_the_last(column: str | None, of: str | None) -> bool:
    """Whether a column is the path `of.-1`, or a path that goes on from it."""
    if column is None or of is None:
        return False
    last = fold(f"{of}.-1")
    return column == last or column.startswith(f"{last}.")


def check_system_prompts(task: Task, table: Table) -> None:
    """Transcripts often have their system prompt in a column `system`, which would be taken for a system's name."""
    has_no_prompt = any(block.field == SYSTEM_PROMPT for block in task.blocks) and SYSTEM_PROMPT not in table.columns
    if has_no_prompt and any(_is_a_sentence(row.cells.get("system")) for row in table.first):
        raise InputError(
            f"{table.source}: the column 'system' seems to hold system prompts, and not the names of systems. Pass "
            f"{option('map', {SYSTEM_PROMPT: 'system'})}, so that the judges see them. If they are names, rename the "
            "column to 'model'."
        )


def _is_a_sentence(cell: Any) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, list)
    return len(cell) > 80 or (len(cell.split()) > 1 and cell.rstrip().endswith((".", "!", "?")))


def cell_text(block: Block, name: str, value: Any) -> str:
    """What a judge is shown of a cell in the column `name`."""
    if usable(name, value) is None:
        return ""
    if isinstance(value, str):
        return well_formed(str(value))
    try:
        if isinstance(value, date | time) or (block.judged and isinstance(value, bool)):  # as a spreadsheet makes them
            raise ValueError("is not text")
        return block_text(block, plain(value))
    except ValueError as error:
        mapping = option("map", {block.field: "COLUMN"})
        fix = f"Check what '{name}' holds: it may need saving as text. Or name the right column with {mapping}."
        raise Invalid(f"'{name}' {error}", fix) from None


def kept_row(entry: Mapping[str, Any], fields: Mapping[str, str], columns: Mapping[str, str]) -> bytes:
    """A row as a study keeps it. A cell that is one of the item's fields is not stored twice: `fields` names it."""
    field_of = {column: name for name, column in columns.items()}
    kept = {}
    same = {}
    for name, value in entry.items():
        field = field_of.get(fold(name))
        is_a_field = field is not None and isinstance(value, str) and value and fields.get(field) == value
        kept[well_formed(name)] = None if is_a_field else _for_json(value)
        if is_a_field:
            same[well_formed(name)] = field
    return orjson.dumps({"columns": kept, "fields": same}, default=str)


def _for_json(value: Any) -> Any:
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, Mapping):
        return {well_formed(str(key)): _for_json(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_for_json(part) for part in value]
    if isinstance(value, bytes):
        return "data:;base64," + base64.b64encode(value).decode()
    too_large = isinstance(value, int) and value not in _WHOLE_NUMBERS
    is_infinite = isinstance(value, float) and math.isinf(value)
    return str(value) if too_large or is_infinite else value
