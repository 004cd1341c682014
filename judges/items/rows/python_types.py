"""The notes of `arrow_types` for the values of a workbook, a list or a pandas frame. They are made without polars."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DIGITS = 38  # of the widest decimal


def notes_of_values(cells: Iterable[tuple[Any, Any]]) -> dict[str, list[Any]]:
    """By column, for the cells that JSON has no type for."""
    return {
        str(name): note
        for name, value in cells
        if isinstance(value, date | time | timedelta | Decimal) and value == value and (note := _note(value))
    }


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
