"""The rest of an item's row, as a study keeps it for slices and exports.

A kept row is a JSON object. `columns` has the cells. `fields` names the columns whose cell is one of the item's fields,
and is not stored twice. `types` has the notes that bring the columns' types back, where there are any.
"""

import base64
import math
from collections.abc import Mapping
from typing import Any

import orjson

from judges.common.text import fold, well_formed

BASE64 = "data:;base64,"  # starts bytes that are no text
_WHOLE_NUMBERS = range(-(2**63), 2**64)  # that JSON readers take


def kept_row(
    cells: Mapping[str, Any],
    fields: Mapping[str, str],
    columns: Mapping[str, str],
    types: Mapping[str, Any] | None = None,
) -> bytes:
    """`columns` has the folded name of the column that each field was read from."""
    field_of = {column: name for name, column in columns.items()}
    kept = {}
    same = {}
    for name, value in cells.items():
        field = field_of.get(fold(name))
        is_a_field = field is not None and isinstance(value, str) and value and fields.get(field) == value
        kept[well_formed(name)] = None if is_a_field else _for_json(value)
        if is_a_field:
            same[well_formed(name)] = field
    return _dumped(kept, same, types)


def _dumped(columns: Mapping[str, Any], fields: Mapping[str, Any], types: Mapping[str, Any] | None = None) -> bytes:
    return orjson.dumps({"columns": columns, "fields": fields} | ({"types": types} if types else {}), default=str)


def _for_json(value: Any) -> Any:
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, Mapping):
        return {well_formed(str(key)): _for_json(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_for_json(part) for part in value]
    if isinstance(value, bytes):
        return BASE64 + base64.b64encode(value).decode()
    too_large = isinstance(value, int) and value not in _WHOLE_NUMBERS
    is_infinite = isinstance(value, float) and math.isinf(value)
    return str(value) if too_large or is_infinite else value


def cells_of(kept: bytes, fields: Mapping[str, str]) -> dict[str, Any]:
    """The row as it was given."""
    row = orjson.loads(kept)
    return dict(row["columns"]) | {column: fields.get(field) for column, field in row["fields"].items()}


def types_of(kept: bytes) -> dict[str, Any]:
    row = orjson.loads(kept or b"{}")
    return {name: note for name, note in row.get("types", {}).items() if name in row["columns"]}


def without_types(kept: bytes) -> bytes:
    row = orjson.loads(kept)
    return _dumped(row["columns"], row["fields"])


def joined_rows(stored: bytes, given: bytes) -> bytes:
    """The row of a stored item that is given again. It keeps the columns that the new row lacks."""
    if not stored or not given or stored == given:
        return given or stored
    before, after = orjson.loads(stored), orjson.loads(given)

    def joined(part: str) -> dict[str, Any]:
        kept = {name: value for name, value in before.get(part, {}).items() if name not in after["columns"]}
        return kept | dict(after.get(part, {}))

    return _dumped(before["columns"] | after["columns"], joined("fields"), joined("types"))
