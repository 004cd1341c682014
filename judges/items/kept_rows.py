"""The rest of an item's row, as a study keeps it for slices and exports.

A kept row is a JSON object. `columns` has the cells. `fields` names the columns whose cell is one of the item's fields,
and is not stored twice. `types` has the notes that bring the columns' types back, where there are any.
"""

import base64
import math
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import orjson

from judges.common.text import fold, well_formed

BASE64 = "data:;base64,"  # starts bytes that are no text
_WHOLE_NUMBERS = range(-(2**63), 2**64)  # that JSON readers take
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DIGITS = 38  # of the widest decimal


def kept_row(cells: dict[str, Any], fields: Mapping[str, str], columns: Mapping[str, str], types: Any = None) -> bytes:
    """`columns` has the folded name of the column that each field was read from."""
    field_of = {column: name for name, column in columns.items()}
    kept: dict[str, Any] = {}
    same = {}
    for name, value in cells.items():
        field = field_of.get(fold(name))
        if field and isinstance(value, str) and value and fields.get(field) == value:
            kept[well_formed(name)], same[well_formed(name)] = None, field
        else:
            kept[well_formed(name)] = for_json(value)
    return _dumped(kept, same, types)


def _dumped(columns: Mapping[str, Any], fields: Mapping[str, Any], types: Mapping[str, Any] | None = None) -> bytes:
    return orjson.dumps({"columns": columns, "fields": fields} | ({"types": types} if types else {}), default=str)


def for_json(value: Any) -> Any:
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, Mapping):
        return {well_formed(str(key)): for_json(part) for key, part in value.items()}
    if isinstance(value, list):
        return [for_json(part) for part in value]
    if isinstance(value, bytes):
        return BASE64 + base64.b64encode(value).decode()
    too_large = isinstance(value, int) and value not in _WHOLE_NUMBERS
    not_finite = isinstance(value, float) and not math.isfinite(value)
    return str(value) if too_large or not_finite else value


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


def notes_of_values(cells: Mapping[Any, Any]) -> dict[str, list[Any]]:
    """By column, for the cells that JSON has no type for. They are the notes of `arrow_types`, made without polars."""
    typed = {name: cell for name, cell in cells.items() if isinstance(cell, date | time | timedelta | Decimal)}
    return {str(name): note for name, cell in typed.items() if cell == cell and (note := _note(cell))}


def _note(value: Any) -> list[Any] | None:
    """None for a value that these types would change, which stays text."""
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):  # pandas has them
        return None
    match value:
        case datetime(tzinfo=None):
            return [["Datetime", "us", None], (value.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND]
        case datetime(tzinfo=ZoneInfo(key=zone)):
            return [["Datetime", "us", zone], (value - _EPOCH) // _MICROSECOND]
        case datetime():
            return None if value.utcoffset() else [["Datetime", "us", "UTC"], (value - _EPOCH) // _MICROSECOND]
        case date():
            return [["Date"], (value - _EPOCH.date()).days]
        case time(tzinfo=None):
            return [["Time"], (datetime.combine(_EPOCH, value, UTC) - _EPOCH) // _MICROSECOND * 1000]
        case timedelta() if abs(value // _MICROSECOND) < 2**63:
            return [["Duration", "us"], value // _MICROSECOND]
        case Decimal() if value.is_finite() and abs(value.adjusted()) < _DIGITS:
            whole, _, fraction = f"{value.copy_abs():f}".partition(".")
            return [["Decimal", _DIGITS, len(fraction)], f"{value:f}"] if len(whole + fraction) <= _DIGITS else None
    return None
