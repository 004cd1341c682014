"""Users' rows as a polars frame in which every value is as it was given."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import orjson
import polars as pl

from judges.items.items import Items
from judges.items.rows.arrow_types import restored

_ROWS_AT_ONCE = 5_000


def from_entries(entries: Sequence[Any]) -> pl.DataFrame:
    """A frame that holds every value unchanged."""
    rows = [entry if isinstance(entry, Mapping) else {} for entry in entries]
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame([_column(str(name), [row.get(name) for row in rows]) for name in names])


def frames_of_items(items: Items, ids: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """These items' rows with the types that JSON keeps, and with those that they came with.

    They are read in parts, to save memory, unless the parts give a column different types.
    """
    starts = range(0, len(ids), _ROWS_AT_ONCE)
    as_kept, typed = zip(*(_frames(items, ids[start : start + _ROWS_AT_ONCE]) for start in starts), strict=True)
    if any(frame.schema != parts[0].schema for parts in (as_kept, typed) for frame in parts):
        return _frames(items, ids)
    return pl.concat(as_kept), pl.concat(typed)


def _frames(items: Items, ids: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows, notes = list(map(items.row, ids)), list(map(items.types, ids))
    frame = from_entries(rows)
    noted = {name for of_row in notes for name in of_row}
    return frame, pl.DataFrame([_typed(name, rows, notes) if name in noted else frame[name] for name in frame.columns])


def _typed(name: str, rows: Sequence[dict[str, Any]], notes_of_rows: Sequence[dict[str, Any]]) -> pl.Series:
    """Rows that were added from another file may have another type, or none."""
    values = [row.get(name) for row in rows]
    notes: list[Any] = [of_row.get(name) for of_row in notes_of_rows]
    places = defaultdict(list)
    for place, note in enumerate(notes):
        if note:
            places[orjson.dumps(note[0])].append(place)
    for kind, its in places.items():
        exact = [notes[place][1] if len(notes[place]) > 1 else values[place] for place in its]
        column = restored(name, orjson.loads(kind), exact)
        if len(its) == len(values):
            return column
        for place, value in zip(its, column.to_list(), strict=True):
            values[place] = value
    return _column(name, values)


def _column(name: str, values: list[Any]) -> pl.Series:
    """Values that no type of polars holds unchanged, such as text and numbers mixed, stay Python objects."""
    kinds = {type(value) for value in values if value is not None}
    if kinds == {str, float} and all(math.isnan(value) for value in values if isinstance(value, float)):
        return pl.Series(name, [value if isinstance(value, str) else None for value in values])  # pandas' missing texts
    try:
        column = pl.Series(name, values, pl.Float64 if kinds == {int, float} else None)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        return pl.Series(name, values, pl.Object)
    if len(kinds) < 2 and not kinds & {list, dict, datetime}:
        return column
    both = zip(column.to_list(), values, strict=True)
    is_unchanged = all(held == given or held != held for held, given in both)  # NaN equals nothing, itself included
    return column if is_unchanged else pl.Series(name, values, pl.Object)
