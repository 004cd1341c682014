"""The shards that a filter reads, each on its own. A row is known by its shard and its number there, from 0."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from judges.common.errors import InputError
from judges.common.options import argument
from judges.common.text import digest, fold
from judges.items.columns import InputTable, item_fields, open_table
from judges.items.frames import Rows, as_narwhals, dictionaries, is_path, path_digest, source_name
from judges.items.items import ONE_SYSTEM, Items
from judges.items.polars_frames import from_entries
from judges.items.read_options import ReadOptions
from judges.items.reading import EmptyText, ItemReader
from judges.items.rows import InputRow, plain, read_rows
from judges.items.rows.columnar import frame_rows, scanning
from judges.items.shards import COLUMNAR, Shard, root_of, shards_of
from judges.items.slicing import NO_VALUE, slices_of
from judges.output.row_files import check_format, file_parts
from judges.spec.task import Task
from judges.study.disk import replace_file

NUMBER = "row number of the filter"


class Files(NamedTuple):
    source: str  # what a message calls them
    shards: list[Shard]
    origin: str  # a digest of the folder that they lie in, or of the rows in memory
    searched: Path | None  # a folder in which any new file would be a shard too


class Survey(NamedTuple):
    rows: int
    columns: list[str]  # those of any row


def as_files(items: Rows, spare_folder: Path) -> Files:
    """Rows in memory become one Parquet file in the spare folder."""
    if is_path(items):
        shards, root = shards_of(items), root_of(items)
        for shard in shards:
            check_format(shard.path)
        is_searched = Path(items).is_dir() or "**" in str(items)
        return Files(str(items), shards, str(path_digest(root)), root if is_searched else None)
    try:
        frame, path = as_narwhals(items), spare_folder / "rows.parquet"
        rows = from_entries(list(dictionaries(items))) if frame is None else frame.to_polars()
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f"The table cannot be written as Parquet ({error}). Give each column one type.") from None
    if rows.is_empty():
        raise InputError(f"There is no row to filter. Give {argument('items')} a frame, dictionaries, or one path.")
    replace_file(path, file_parts(path, (), rows))
    os.utime(path, (0, 0))  # so that the same rows are the same shard the next time
    return Files(source_name(items), shards_of(path), hashlib.sha256(path.read_bytes()).hexdigest(), None)


def state_of(shard: Shard) -> str:
    """It changes when the shard's file does."""
    stat = shard.path.stat()
    return digest(shard.name, str(stat.st_size), str(stat.st_mtime_ns))


def is_columnar(shard: Shard) -> bool:
    """The rows of such a file are counted, picked and copied without becoming Python's values."""
    return shard.path.suffix.lower() in COLUMNAR


@dataclass(frozen=True)
class Reading:
    """How a filter reads a shard's rows."""

    task: Task
    options: ReadOptions
    by: Sequence[str] = ()  # the columns within whose values the same share is kept

    def table(self, shard: Shard) -> InputTable:
        return open_table(shard.path, item_fields(self.task), self.options)

    def reader(self, table: InputTable) -> ItemReader:
        """Raises InputError where a table lacks a column."""
        return ItemReader(Items(self.task), table, self.options, for_study=False)

    def fields(self, reader: ItemReader, row: InputRow) -> dict[str, str]:
        """Raises ValueError for an invalid row. A filter has no option that would keep an empty text."""
        try:
            return reader.fields(row)
        except EmptyText as error:
            raise ValueError(f"'{error.column}' is empty") from None

    def system(self, table: InputTable, row: InputRow) -> str:
        if self.task.system_field not in table.columns:
            return ONE_SYSTEM
        return table.label(row, self.task.system_field) or NO_VALUE

    def is_the_system(self, column: str) -> bool:
        return fold(column) in ("system", fold(self.task.system_field))

    def slices(self, row: InputRow, system: str) -> list[str]:
        """A row's value in each column of `by`."""
        values = []
        for column in self.by:
            if self.is_the_system(column):
                values.append(system)
            else:
                names = {fold(column), fold(column.split(".")[0])} & row.cells.keys()
                values.append(", ".join(slices_of({name: plain(row.cells[name]) for name in names}, column)))
        return values

    def survey(self, shard: Shard) -> Survey:
        """Raises InputError for a shard that cannot be read."""
        if is_columnar(shard):
            with scanning(shard.path) as table:
                return Survey(table.select(pl.len()).collect().item(), table.collect_schema().names())
        if not self._has_rows(shard):
            return Survey(0, [])
        rows, columns = 0, dict[str, None]()
        for row in self.table(shard).rows:
            rows += 1
            columns |= dict.fromkeys(row.entry() if row.unnamed else map(str, row.header))
        return Survey(rows, list(columns))

    def _has_rows(self, shard: Shard) -> bool:
        names = [*chain(*item_fields(self.task).values()), *self.options.map.values()]
        return any(read_rows(shard.path, names, encoding=self.options.encoding))

    def rows_at(self, shard: Shard, numbers: Sequence[int]) -> Iterator[InputRow]:
        """`numbers` are in order."""
        if not is_columnar(shard):
            rows, wanted = islice(self.table(shard).rows, max(numbers, default=-1) + 1), set(numbers)
            yield from (row for number, row in enumerate(rows) if number in wanted)
            return
        with scanning(shard.path) as every_row:
            picked = every_row.with_row_index(NUMBER).filter(pl.col(NUMBER).is_in(numbers)).drop(NUMBER)
            frame = picked.collect(engine="streaming")
        for number, row in zip(numbers, frame_rows(shard.path, frame, 1), strict=True):
            yield replace(row, place=f"row {number + 1}")
