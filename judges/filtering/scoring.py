"""The learned judge's score for every row of a shard. This runs in a worker, perhaps on another machine."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from judges.backends.faults import Permanent
from judges.backends.learned.heads import Predictions, Predictor, Weights
from judges.backends.learned.readers import open_reader
from judges.common.errors import InputError, JudgesError, log
from judges.engine.progress import LOG_SECONDS
from judges.filtering.reading import Reading, state_of
from judges.items.columns import InputTable
from judges.items.reading import ItemReader
from judges.items.rows import InputRow
from judges.items.shards import Shard
from judges.learning.reading import read_all
from judges.spec.learned import Card
from judges.stats.arrays import Floats
from judges.study.ratings import overall_of

PREDICTED = "predicted"
NAMED_ROWS = 5  # of a shard's invalid ones


@dataclass(frozen=True)
class LearnedJudge:
    """It holds the weights, since a worker's machine may lack the judge's folder."""

    name: str
    card: Card = field(hash=False)
    weights: bytes = field(repr=False)

    def scores(self, items: Sequence[Mapping[str, str]]) -> Floats:
        """Each item's overall score. It is NaN for a text that is unlike those that were learnt, or cannot be read."""
        return _scorer(self).scores(items)


class _Scorer:
    def __init__(self, judge: LearnedJudge) -> None:
        self._card, self._weights = judge.card, Weights.from_bytes(judge.weights)
        self._predictor = Predictor(self._weights.heads, None)
        self.reader = open_reader(judge.card.reader, judge.card.task)

    def scores(self, items: Sequence[Mapping[str, str]]) -> Floats:
        task, weights = self._card.task, self._weights
        items = [weights.familiarity.as_learnt(task, fields) for fields in items]
        rows = [row for row, doubt in enumerate(weights.familiarity.doubts(task, items)) if not doubt]
        try:
            features, faults = read_all(self.reader, task, [items[row] for row in rows], says_progress=False)
        except Permanent as fault:
            raise JudgesError(f"The reader cannot be used: {fault.message}") from None
        scores = np.full(len(items), np.nan)
        if features is not None:
            outputs = self._predictor.outputs(weights.scaling.of(features))
            expected = Predictions.of(task, self._card.learnt, outputs, weights.heads.offsets).expected
            columns = [expected.get(name, np.full(len(outputs), np.nan)) for name in task.dimensions]
            scores[np.delete(rows, list(faults))] = overall_of(task, np.column_stack(columns)).round(4)
        return scores


@lru_cache(maxsize=1)
def _scorer(judge: LearnedJudge) -> _Scorer:
    return _Scorer(judge)


def slice_columns(reading: Reading) -> list[str]:
    return [f"slice {number}" for number in range(len(reading.by))]


@dataclass(frozen=True)
class Scoring:
    judge: LearnedJudge
    reading: Reading

    @property
    def _schema(self) -> dict[str, Any]:
        slices = dict.fromkeys(slice_columns(self.reading), pl.String)
        return {"problem": pl.String, "length": pl.UInt32, "system": pl.String, **slices}

    def of_no_rows(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self._schema | {PREDICTED: pl.Float64})

    def __call__(self, shard: Shard) -> pl.DataFrame | str:
        """A row for each of the shard's, or why it cannot be read. An invalid row has no `length`."""
        try:
            state = state_of(shard)
            scores = self._scores(shard)
            return scores if state_of(shard) == state else f"{shard.path} changed while it was being read."
        except (InputError, OSError) as error:
            return str(error)

    def _scores(self, shard: Shard) -> pl.DataFrame:
        table = self.reading.table(shard)
        reader, scorer = self.reading.reader(table), _scorer(self.judge)
        at_once = scorer.reader.at_once
        parts: list[pl.DataFrame] = []
        said_at = time.monotonic()
        while rows := list(islice(table.rows, at_once)):
            parts.append(self._of_rows(table, reader, scorer, rows))
            if time.monotonic() - said_at >= LOG_SECONDS:
                log.info("%s: scored %s rows.", shard.name, f"{len(parts) * at_once:,}")
                said_at = time.monotonic()
        is_named = pl.col("problem").is_not_null().cum_sum() <= NAMED_ROWS
        return pl.concat(parts, rechunk=True).with_columns(pl.when(is_named).then("problem"))

    def _of_rows(self, table: InputTable, reader: ItemReader, scorer: _Scorer, rows: list[InputRow]) -> pl.DataFrame:
        reading, schema = self.reading, self._schema
        about: list[tuple[Any, ...]] = []
        valid = {}
        for place, row in enumerate(rows):
            try:
                fields, system = reading.fields(reader, row), reading.system(table, row)
                about.append((None, len(fields[reading.task.judged]), system, *reading.slices(row, system)))
                valid[place] = fields
            except ValueError as error:
                about.append((f"{row.place}: {error}", *[None] * (len(schema) - 1)))
        scores = np.full(len(rows), np.nan)
        scores[list(valid)] = scorer.scores(list(valid.values()))
        return pl.DataFrame(about, schema, orient="row").with_columns(pl.Series(PREDICTED, scores, nan_to_null=True))
