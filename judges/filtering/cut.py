"""Which rows stay. It is decided from how often each score occurs, so no more than one shard's scores are in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from judges.common.errors import InputError
from judges.common.options import argument, option
from judges.filtering.scoring import PREDICTED
from judges.spec.task import Task

STRATUM = "stratum"  # a row's values in all the columns of `by`, as one


@dataclass(frozen=True)
class Rule:
    """A share of each stratum's rows, or else all that reach a score."""

    keep: float | None = None
    min_score: float | None = None

    def check(self, task: Task, by: Sequence[str]) -> None:
        if not task.scales:
            raise InputError(
                f"The task {task.name} has only choices, and so no score to filter {argument('items')} by."
            )
        if (self.keep is None) == (self.min_score is None):
            raise InputError(f"Give either a share, as in {option('keep', 0.33)}, or {option('min_score')}.")
        if self.keep is not None and not 0 < self.keep < 1:
            raise InputError(f"{option('keep')} is a share between 0 and 1, such as 0.33 for a third.")
        low, high = task.scale
        if self.min_score is not None and not low < self.min_score <= high:
            raise InputError(
                f"{option('min_score')} is on the scale of the overall score, above {low} and up to {high}."
            )
        if by and self.keep is None:
            raise InputError(f"{option('by')} keeps the same share of each slice, so it goes with {option('keep')}.")


def with_strata(scores: pl.DataFrame, slices: Sequence[str]) -> pl.DataFrame:
    return scores.with_columns(pl.concat_str(pl.repeat("", pl.len()), *slices, separator="\0").alias(STRATUM))


def _borders(shards: Iterable[pl.DataFrame], keep: float) -> pl.DataFrame:
    """For each stratum, the lowest score that stays (`border`), the rows `tied` at it, and the `room` for them.

    To keep three of the scores 9, 7, 7, 7 and 2, the border is 7, three rows are tied, and there is room for two.
    """
    counts = pl.DataFrame(schema={STRATUM: pl.String, PREDICTED: pl.Float64, "tied": pl.Int64})
    for scores in shards:
        own = scores.drop_nulls("length").group_by(STRATUM, PREDICTED).agg(tied=pl.len().cast(pl.Int64))
        counts = counts.vstack(own).group_by(STRATUM, PREDICTED).sum()
    # What one stratum's quota loses by rounding goes to the next, so that the quotas sum to the share of all rows.
    so_far = (keep * pl.col("tied").cum_sum()).round().cast(pl.Int64)
    sizes = counts.group_by(STRATUM).agg(pl.sum("tied")).sort(STRATUM)
    counts = counts.join(sizes.select(STRATUM, quota=so_far - so_far.shift(fill_value=0)), on=STRATUM)
    above = (pl.col("tied").cum_sum() - pl.col("tied")).over(STRATUM)
    counts = counts.drop_nulls(PREDICTED).sort(PREDICTED, descending=True)
    staying = counts.with_columns(room=pl.min_horizontal(pl.col("quota") - above, "tied")).filter(pl.col("room") > 0)
    return staying.group_by(STRATUM).last().rename({PREDICTED: "border"})


class Cut:
    def __init__(self, rule: Rule, shards: Iterable[pl.DataFrame]) -> None:
        self._rule = rule
        self._borders = None if rule.keep is None else _borders(shards, rule.keep)

    def applied(self, shards: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Each shard's scores with the column `kept`. They must come in the same order each time.

        Of the rows that tie at a border, those that stay are evenly spread, so that early shards are not favoured.
        """
        if self._borders is None:
            kept = (pl.col(PREDICTED) >= self._rule.min_score).fill_null(False)
            yield from (scores.with_columns(kept=kept) for scores in shards)
            return
        borders = self._borders.with_columns(passed=pl.lit(0, pl.Int64))  # tied rows in the shards so far
        is_tied = (pl.col(PREDICTED) == pl.col("border")).fill_null(False)
        place = pl.col("passed") + is_tied.cum_sum().over(STRATUM)
        # With room for 2 of 6, the 3rd and the 6th stay: at those, 2/6 of the place reaches a new whole number.
        has_turn = place * pl.col("room") // pl.col("tied") > (place - 1) * pl.col("room") // pl.col("tied")
        kept = ((pl.col(PREDICTED) > pl.col("border")) | (is_tied & has_turn)).fill_null(False)
        for scores in shards:
            joined = scores.join(borders, on=STRATUM, how="left", maintain_order="left")
            yield scores.with_columns(joined.select(kept=kept))
            ties = joined.group_by(STRATUM).agg(more=is_tied.sum())
            borders = borders.join(ties, on=STRATUM, how="left")
            borders = borders.with_columns(pl.col("passed") + pl.col("more").fill_null(0)).drop("more")
