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
from judges.spec.blocks import Block, block_text
from judges.spec.options import option
from judges.spec.paths import nested
from judges.spec.task import Task
from judges.spec.text import fold, well_formed

_LARGEST_WHOLE = 2**63


def block_value(task: Task, table: Table, row: Row, block: Block) -> Any:
    """Where the judged text is the last message of a conversation, the conversation is shown without it."""
    value = table.cell(row, block.field)
    if isinstance(value, str) and not value.startswith("["):
        return value
    last = fold(f"{table.columns.get(block.field)}.-1")
    if f"{table.columns.get(task.judged)}.".startswith(f"{last}."):
        entries = nested(plain(value))
        return entries[:-1] if isinstance(entries, list) else value
    return value


def cell_text(block: Block, name: str, value: Any) -> str:
    """What a judge is shown of a cell in the column `name`."""
    if usable(name, value) is None:
        return ""
    if isinstance(value, str):
        return well_formed(str(value))
    try:
        if isinstance(value, date | time):  # a spreadsheet has turned what was typed into one
            raise ValueError("is not text")
        return block_text(block, plain(value))
    except ValueError as error:
        fix = f"Save '{name}' as text, or name the right column with {option('map', {block.field: 'COLUMN'})}."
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
        return base64.b64encode(value).decode()
    too_large = isinstance(value, int) and abs(value) >= _LARGEST_WHOLE
    is_infinite = isinstance(value, float) and math.isinf(value)
    return str(value) if too_large or is_infinite else value
