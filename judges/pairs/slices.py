"""Strengths for each value of a column of the items."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from judges.items.slicing import slices
from judges.pairs.comparison import Comparison
from judges.pairs.strengths import standing
from judges.scores.slices import values_in_order

_COLUMNS = ("system", "strength", "ci_low", "ci_high", "rank", "win_rate", "n")


def pair_slices_frame(comparison: Comparison, columns: Sequence[str]) -> pl.DataFrame:
    """A pair is in a slice if both of its texts are. A system with no pair there has a row with no strength."""
    preferences = comparison.preferences
    frames = []
    for column, by_value in slices(preferences.items, columns).items():
        for value in values_in_order(by_value):
            ids = set(by_value[value])
            inside = np.array([ids.issuperset(pair) for pair in preferences.pairs], dtype=bool)
            of_slice = standing(preferences, np.where(inside, comparison.ranked_by, np.nan), inside).strengths
            systems = {preferences.items[item_id].system for item_id in ids}
            of_slice = of_slice.filter(pl.col("system").is_in(systems))
            frames.append(of_slice.select(pl.lit(column).alias("by"), pl.lit(value).alias("value"), *_COLUMNS))
    return pl.concat(frames) if frames else pl.DataFrame()
