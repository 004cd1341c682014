"""The rows of `Panel.score`: each keeps its place, with an item or a cause, and all are given back as they came."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_dataframe

from judges.common.errors import InputError, count, log, some
from judges.items.columns import InputTable, item_fields, open_table
from judges.items.frames import Rows, as_narwhals, dictionaries, is_path, source_name
from judges.items.identity import name_empty_rows, name_rows, shares_ids
from judges.items.items import Item, Items
from judges.items.polars_frames import from_entries
from judges.items.read_options import ReadOptions
from judges.items.reading import EmptyText, ItemReader
from judges.items.rows import InputRow
from judges.spec.causes import Cause
from judges.spec.task import Task


class RowItems:
    def __init__(self, task: Task, rows: Rows, reading: ReadOptions, for_study: bool) -> None:
        """Read and check the rows. They get their ids later, from `named`."""
        self._items = Items(task, io.BytesIO(), source_name(rows))
        self._for_study = for_study
        self._found: list[Item | Cause] = []
        self._empty: list[Item] = []  # those whose judged text is empty
        self._frame: Any
        if is_path(rows):
            table = open_table(rows, item_fields(task), reading)
            if Path(rows).suffix.lower() == ".parquet" and Path(rows).is_file():
                self._read(table, table.rows, reading)
                self._frame = pl.read_parquet(rows, glob=False)
            else:
                read = list(table.rows)
                self._read(table, read, reading)
                self._frame = from_entries([row.entry() for row in read])
            return
        frame = as_narwhals(rows)
        given: Any = list(dictionaries(rows)) if frame is None else frame.to_native()
        if len(given):
            table = open_table(given, item_fields(task), reading)
            self._read(table, table.rows, reading)
        if frame is None:
            self._frame = from_entries(given)
        else:
            self._frame = rows if is_pandas_dataframe(rows) else frame.to_polars()

    def _read(self, table: InputTable, rows: Iterable[InputRow], reading: ReadOptions) -> None:
        if all(row.fault for row in table.first):
            first = table.first[0]
            raise InputError(f"{table.source} has no row that can be read: {first.place} {first.fault}. {first.cause}")
        reader = ItemReader(self._items, table, replace(reading, empty="lowest"), for_study=self._for_study)
        problems = []
        for row in rows:
            try:
                item = reader.spool(row, reader.fields(row))
                self._found.append(Cause.EMPTY_TEXT if item.empty else item)
                if item.empty:
                    self._empty.append(item)
                    problems.append(f"{row.place}: '{self._items.task.judged}' is empty")
            except EmptyText as error:
                self._found.append(Cause.EMPTY_TEXT)
                problems.append(f"{row.place}: '{error.column}' is empty")
            except ValueError as error:
                self._found.append(Cause.BAD_ROW)
                problems.append(f"{row.place}: {error}")
        if problems:
            log.warning("%s cannot be scored: %s.", count(len(problems), "row"), some(problems, 3, "; "))

    @property
    def has_items(self) -> bool:
        return any(isinstance(entry, Item) for entry in self._found) or bool(self._empty)

    def named(self, stored: Items | None) -> tuple[Items, list[str | Cause]]:
        """The items, and for each row its item's id or why it has none. `stored` has the items that they are to join.

        Without a study, rows with the same texts are one item. A study gets the empty texts too, as unscored items,
        since a system that is silent on the hard prompts would otherwise seem the best.
        """
        read = [entry for entry in self._found if isinstance(entry, Item)]
        if not self._for_study:
            read = [item._replace(id=item.digest) for item in read]
        ids_are_shared = shares_ids((item.id, item.system) for item in (*read, *self._empty))
        ids = iter(name_rows(self._items, read, stored, ids_are_shared))
        if self._for_study:
            name_empty_rows(self._items, self._empty, stored, ids_are_shared)
            self._items.skipped = len(self._found) - len(read) - len(self._empty) or None
        return self._items, [entry if isinstance(entry, Cause) else next(ids) for entry in self._found]

    @property
    def columns(self) -> list[Any]:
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
