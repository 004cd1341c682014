"""A shard's kept rows, as a file of the same format. This runs in a worker, perhaps on another machine."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

import polars as pl

from judges.common.errors import InputError
from judges.common.text import fold
from judges.filtering.scoring import PREDICTED
from judges.filtering.shards import NUMBER, Reading, is_columnar, state_of
from judges.items.rows.columnar import scanning
from judges.items.shards import Shard
from judges.output.row_files import file_parts

_ROW_GROUP = 20_000  # rows, which Parquet's writer holds in memory


class Copy(NamedTuple):
    shard: Shard
    state: str  # of the shard when it was scored
    kept: pl.DataFrame  # the number and the score of each row that stays
    draft: Path


def _column_of_scores(taken: Collection[str]) -> str:
    """Rows that were filtered before keep their earlier scores."""
    names = (f"{PREDICTED}_{number}" if number > 1 else PREDICTED for number in count(1))
    return next(name for name in names if name not in set(map(fold, taken)))


@dataclass(frozen=True)
class Writing:
    reading: Reading

    def __call__(self, copy: Copy) -> str | None:
        """Writes the draft, or returns why the shard cannot be copied."""
        try:
            (self._columnar if is_columnar(copy.shard) else self._by_rows)(copy)
        except InputError as error:
            return str(error)
        with copy.draft.open("rb+") as file:
            os.fsync(file.fileno())
        return None if state_of(copy.shard) == copy.state else f"{copy.shard.path} changed after it was scored."

    def _columnar(self, copy: Copy) -> None:
        with scanning(copy.shard.path) as rows:
            scores = copy.kept.lazy().rename({PREDICTED: _column_of_scores(rows.collect_schema().names())})
            kept = rows.with_row_index(NUMBER).join(scores, on=NUMBER, maintain_order="left").drop(NUMBER)
            if copy.shard.path.suffix.lower() == ".parquet":
                kept.sink_parquet(copy.draft, row_group_size=_ROW_GROUP)
            else:
                kept.sink_ipc(copy.draft)

    def _by_rows(self, copy: Copy) -> None:
        table = self.reading.table(copy.shard)
        columns = list(dict.fromkeys(name for row in table.first for name in row.entry()))
        column = _column_of_scores(columns)
        kept = zip(self.reading.rows_at(copy.shard, copy.kept[NUMBER].to_list()), copy.kept[PREDICTED], strict=False)
        rows = (row.entry() | {column: score} for row, score in kept)
        with copy.draft.open("wb") as file:
            file.writelines(file_parts(copy.shard.path, rows, pl.DataFrame(schema=[*columns, column]), as_given=True))
