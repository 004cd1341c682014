"""The two passes over the shards: one scores every row, and one writes those that stay. Each resumes by shard."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import joblib
import polars as pl

from judges.backends.ray_data import map_on_cluster
from judges.common.errors import count, log
from judges.common.text import digest
from judges.engine.progress import LOG_SECONDS
from judges.filtering.cut import Cut, Rule
from judges.filtering.folder import KeptFolder
from judges.filtering.scoring import PREDICTED, Scoring
from judges.filtering.shards import NUMBER, state_of
from judges.filtering.writing import Copy, Writing
from judges.items.shards import Shard
from judges.spec.learned import FAST
from judges.spec.version import VERSION

MAX_WORKERS = 16
_ROWS_FOR_WORKERS = 40_000  # with fewer, one process has ended before others have started


def _with_key(work: Callable[[Any], Any], keyed: tuple[Shard, Any]) -> tuple[Shard, Any]:
    return keyed[0], work(keyed[1])


@dataclass
class Passes:
    scoring: Scoring
    folder: KeptFolder
    sizes: Mapping[Shard, int]  # how many rows each has
    unreadable: dict[Shard, str]  # why each such shard is left out; the passes add to it
    on_ray: bool

    def __post_init__(self) -> None:
        reading = self.scoring.reading
        how = [VERSION, self.scoring.judge.card.revision, reading.task.model_dump_json(), repr(reading.options)]
        self._states = {shard: state_of(shard) for shard in self.sizes}
        self._keys = {shard: digest(state, *how, *reading.by) for shard, state in self._states.items()}

    @property
    def shards(self) -> list[Shard]:
        return [shard for shard in self.sizes if shard not in self.unreadable]

    def _map(
        self, work: Callable[[Any], Any], shards: Sequence[Shard], inputs: Iterable[Any], needs_model: bool = False
    ) -> Iterator[tuple[Shard, Any]]:
        """Each shard with its outcome, as they end. A model uses all the cores by itself."""
        task, keyed = partial(_with_key, work), zip(shards, inputs, strict=True)
        if self.on_ray and shards:
            return map_on_cluster(task, list(keyed), needs_model)
        is_small = sum(self.sizes[shard] for shard in shards) < _ROWS_FOR_WORKERS
        workers = 1 if needs_model or is_small else min(joblib.cpu_count(), len(shards), MAX_WORKERS)
        pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        outcomes: Iterator[tuple[Shard, Any]] = pool(map(joblib.delayed(task), keyed))
        return outcomes

    def score(self) -> None:
        due = [shard for shard in self.shards if not self.folder.has_scores(self._keys[shard])]
        log.info("Scoring %s in %s.", count(sum(map(self.sizes.__getitem__, due)), "row"), count(len(due), "shard"))
        progress = _Progress("Scored", {shard: self.sizes[shard] for shard in due})
        needs_model = self.scoring.judge.card.reader.name != FAST
        for shard, outcome in self._map(self.scoring, due, map(_anywhere, due), needs_model):
            if isinstance(outcome, str):
                self.unreadable[shard] = outcome
            else:
                self.folder.keep_scores(self._keys[shard], outcome)
            progress.note(shard)

    def _scores(self) -> Iterator[pl.DataFrame]:
        return (self.folder.scores(self._keys[shard]) for shard in self.shards)

    def write(self, rule: Rule, note: Callable[[Shard, pl.DataFrame], None]) -> None:
        """`note` is given each shard's scores, with the column `kept`."""
        shards, cut = self.shards, Cut(rule, self._scores())
        keys = {shard.name: self._keys[shard] for shard in shards}
        self.folder.begin(digest(repr(rule), *keys.values()), keys)
        for shard, scores in zip(shards, cut.applied(self._scores()), strict=True):
            note(shard, scores)
        drafts = {shard: self.folder.new_draft() for shard in shards if not self.folder.has(shard)}
        copies = (
            Copy(_anywhere(shard), self._states[shard], _kept(scores), drafts[shard])
            for shard, scores in zip(shards, cut.applied(self._scores()), strict=True)
            if shard in drafts
        )
        progress = _Progress("Wrote", {shard: self.sizes[shard] for shard in drafts})
        for shard, fault in self._map(Writing(self.scoring.reading), list(drafts), copies):
            if fault:
                self.unreadable[shard] = fault
            else:
                self.folder.put(shard, drafts[shard])
            progress.note(shard)


def _anywhere(shard: Shard) -> Shard:
    """A worker may have another working folder."""
    return shard._replace(path=shard.path.absolute())


def _kept(scores: pl.DataFrame) -> pl.DataFrame:
    return scores.with_row_index(NUMBER).filter("kept").select(NUMBER, PREDICTED)


class _Progress:
    def __init__(self, verb: str, sizes: Mapping[Shard, int]) -> None:
        self._verb, self._sizes, self._rows = verb, sizes, sum(sizes.values())
        self._start = self._said_at = time.monotonic()
        self._shards_done = self._rows_done = 0

    def note(self, shard: Shard) -> None:
        self._shards_done += 1
        self._rows_done += self._sizes[shard]
        now = time.monotonic()
        if now - self._said_at >= LOG_SECONDS and 0 < self._rows_done < self._rows:
            left = timedelta(seconds=round((now - self._start) * (self._rows / self._rows_done - 1)))
            log.info("%s %s of %s, %s left.", self._verb, self._shards_done, count(len(self._sizes), "shard"), left)
            self._said_at = now
