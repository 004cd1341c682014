"""What a filter has kept: counts of all the rows, and figures of quality from the judged rows that were held out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from operator import itemgetter

import numpy as np
import polars as pl

from judges.filtering.cut import STRATUM, Rule
from judges.filtering.reading import NUMBER, Reading
from judges.filtering.sample import Drawn
from judges.filtering.scoring import PREDICTED, slice_columns
from judges.filtering.tables import FILTER, FILTER_SHARDS, FILTER_SLICES
from judges.items.items import ONE_SYSTEM
from judges.items.shards import Shard
from judges.items.slicing import NO_VALUE
from judges.output.table import Row
from judges.stats import sieve
from judges.stats.arrays import ScoreRange, codes, present

_LENGTH = "third of the lengths"


def with_credit(judged: pl.DataFrame, rule: Rule) -> pl.DataFrame:
    """Adds how far the panel's own cut would keep each row. That cut needs no filter, so all judged rows place it."""
    scores = judged["score"].to_numpy()
    if rule.keep is None:
        credit = np.where(np.isnan(scores), np.nan, scores.round(9) >= rule.min_score)
    else:
        credit = sieve.among_the_best(scores, codes(judged[STRATUM]), rule.keep)
    return judged.with_columns(credit=credit)


def quality(held_out: pl.DataFrame, scale: ScoreRange, is_a_share: bool = False) -> Row:
    """With `is_a_share`, the filter and the panel keep equally many of these rows, so recall equals precision."""
    scores, credit, kept = (held_out[name].to_numpy() for name in ("score", "credit", "kept"))
    precision = sieve.precision(credit, kept)
    figures = {
        ("mean_all", "mean_all_low", "mean_all_high"): sieve.mean_score(scores, scale),
        ("precision", "ci_low", "ci_high"): precision,
        ("recall", "recall_low", "recall_high"): precision if is_a_share else sieve.recall(credit, kept),
        ("mean_kept", "mean_kept_low", "mean_kept_high"): sieve.mean_score(scores[kept], scale),
        ("gain_within", "gain_within_low", "gain_within_high"): sieve.gain_within(
            scores, kept, codes(held_out["system"]), scale
        ),
    }
    row = {name: value for names, figure in figures.items() for name, value in zip(names, figure, strict=True)}
    return row | {"n": int(present(scores).sum()), "failed": int(np.isnan(scores).sum())}


class Account:
    def __init__(self, reading: Reading, rule: Rule, drawn: Sequence[Drawn], judged: pl.DataFrame) -> None:
        """`judged` has the rows that the panel was asked about: their `shard`, number, `score` and `held_out`."""
        self._reading, self._rule, self._judged = reading, rule, judged
        lengths = [len(each.fields[reading.task.judged]) for each in drawn]
        self._breaks = sorted({int(each) for each in np.quantile(lengths, [1 / 3, 2 / 3])})
        self._columns = ["system", _LENGTH, *slice_columns(reading)]
        self._rows: dict[str, Counter[str]] = {column: Counter() for column in self._columns}
        self._kept: dict[str, Counter[str]] = {column: Counter() for column in self._columns}
        self._shards: dict[Shard, Row] = {}
        self._found: list[pl.DataFrame] = []  # the judged rows, with what the filter made of them

    @property
    def _lengths(self) -> list[str]:
        middle = [f"{low + 1:,} to {high:,}" for low, high in pairwise(self._breaks)]
        return [f"up to {self._breaks[0]:,}", *middle, f"over {self._breaks[-1]:,}"]

    def note(self, shard: Shard, scores: pl.DataFrame) -> None:
        valid = scores.with_row_index(NUMBER).drop_nulls("length")
        thirds = np.searchsorted(self._breaks, valid["length"].to_numpy())
        valid = valid.with_columns(pl.Series(_LENGTH, self._lengths).gather(thirds))
        for column in self._columns:
            for value, rows, kept in valid.group_by(column).agg(pl.len(), pl.sum("kept")).iter_rows():
                self._rows[column][value] += rows
                self._kept[column][value] += kept
        self._found.append(self._judged.filter(shard=shard.name).join(valid, on=NUMBER, maintain_order="left"))
        self._shards[shard] = {
            "rows": len(scores),
            "kept": scores["kept"].sum(),
            "invalid": len(scores) - len(valid),
            "unscored": valid[PREDICTED].null_count(),
            "problem": "; ".join(scores["problem"].drop_nulls()) or None,
        }

    def frames(self, unreadable: Mapping[Shard, str]) -> dict[str, pl.DataFrame]:
        held_out = with_credit(pl.concat(self._found), self._rule).filter("held_out")
        scale, is_a_share = self._reading.task.scale, self._rule.keep is not None

        def counted(rows: int, kept: int) -> Row:
            return {"rows": rows, "kept": kept, "share_kept": kept / rows if rows else None}

        def of(column: str, value: str) -> Row:
            own = held_out.filter(pl.col(column) == value)
            is_by_system = column == "system" and any(map(self._reading.is_the_system, self._reading.by))
            is_cut_alone = is_a_share and (is_by_system or column in slice_columns(self._reading))
            return counted(self._rows[column][value], self._kept[column][value]) | quality(own, scale, is_cut_alone)

        everything = counted(self._rows["system"].total(), self._kept["system"].total())
        names = [] if self._rows["system"].keys() == {ONE_SYSTEM} else sorted(self._rows["system"])
        systems = [{"system": NO_VALUE if name == ONE_SYSTEM else name} | of("system", name) for name in names]
        systems.sort(key=itemgetter("share_kept"), reverse=True)
        slices = [
            {"by": "length", "value": each} | of(_LENGTH, each) for each in self._lengths if each in self._rows[_LENGTH]
        ]
        for name, column in zip(self._reading.by, slice_columns(self._reading), strict=True):
            if not self._reading.is_the_system(name):
                slices += [{"by": name, "value": value} | of(column, value) for value in sorted(self._rows[column])]
        shards = self._shards | {shard: {"problem": why} for shard, why in unreadable.items()}
        return {
            FILTER.name: FILTER.frame(
                [{"system": ONE_SYSTEM} | everything | quality(held_out, scale, is_a_share), *systems]
            ),
            FILTER_SLICES.name: FILTER_SLICES.frame(slices),
            FILTER_SHARDS.name: FILTER_SHARDS.frame({"shard": shard.name} | shards[shard] for shard in sorted(shards)),
        }
