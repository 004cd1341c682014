"""A user's table, kept as it is so that it can be given back with more columns."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import polars as pl
from narwhals.dependencies import is_pandas_dataframe

from judges.items.columns import Reading, Table, item_fields, open_table
from judges.items.frames import Rows, as_frame, dictionaries, is_path
from judges.items.rows import Row
from judges.items.rows.arrow_types import restored
from judges.spec.task import Task


class InputTable:
    def __init__(self, task: Task, rows: Rows, reading: Reading) -> None:
        self.table: Table | None = None  # None where there is no row
        self.rows: list[Row] = []
        self._frame: Any
        if is_path(rows):
            self._read(task, rows, reading)
            if Path(rows).suffix.lower() == ".parquet":
                self._frame = pl.read_parquet(rows, glob=False)
            else:
                self._frame = from_entries([row.entry() for row in self.rows])
            return
        frame = as_frame(rows)
        given: Any = list(dictionaries(rows)) if frame is None else frame.to_native()
        if len(given):
            self._read(task, given, reading)
        if frame is None:
            self._frame = from_entries(given)
        else:
            self._frame = rows if is_pandas_dataframe(rows) else frame.to_polars()

    def _read(self, task: Task, rows: Rows, reading: Reading) -> None:
        self.table = open_table(rows, item_fields(task), reading)
        self.rows = list(self.table.rows)

    @property
    def names(self) -> list[Any]:
        return list(self._frame.columns)

    def with_columns(self, columns: Sequence[pl.Series]) -> Any:
        """A new frame: pandas for pandas, and else polars."""
        if isinstance(self._frame, pl.DataFrame):
            return pl.DataFrame([*self._frame.get_columns(), *columns])
        frame = self._frame.copy()
        for column in columns:  # by position, whatever the index
            if column.dtype.is_nested():
                frame[column.name] = np.fromiter(column.to_list(), dtype=object, count=len(column))
            else:
                frame[column.name] = column.to_numpy()
        return frame


def from_entries(entries: Sequence[Any], columns: Sequence[str] = ()) -> pl.DataFrame:
    """A frame that holds every value unchanged. `columns` gives their order."""
    rows = [entry if isinstance(entry, Mapping) else {} for entry in entries]
    names = columns or dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame([_column(str(name), [row.get(name) for row in rows]) for name in names])


def with_types(frame: pl.DataFrame, rows: Sequence[Mapping[str, Any]], kept: Iterable[bytes]) -> pl.DataFrame:
    """The frame of a study's rows, in which columns that came with types have them again."""
    notes = [_notes(row) for row in kept]
    noted = {name for of_row in notes for name in of_row}
    typed = {
        name: _typed(name, [row.get(name) for row in rows], [of_row.get(name) for of_row in notes]) for name in noted
    }
    return pl.DataFrame([typed.get(column.name, column) for column in frame.get_columns()])


def _notes(kept: bytes) -> dict[str, Any]:
    row = orjson.loads(kept or b"{}")
    return {name: note for name, note in row.get("types", {}).items() if name in row["columns"]}


def _typed(name: str, values: list[Any], notes: Sequence[Any]) -> pl.Series:
    """Rows that were added from another file may have another type, or none."""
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
    try:
        column = pl.Series(name, values, pl.Float64 if kinds == {int, float} else None)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        return pl.Series(name, values, pl.Object)
    may_have_changed = len(kinds) > 1 or kinds & {list, dict, datetime}
    if may_have_changed and not all(map(_is_same, column.to_list(), values)):
        return pl.Series(name, values, pl.Object)
    return column


def _is_same(held: Any, given: Any) -> bool:
    return bool(held == given or held != held)  # NaN equals nothing, itself included
