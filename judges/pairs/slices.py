"""Strengths for each value of a column of the items."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from judges.pairs.comparison import Comparison
from judges.pairs.strengths import rank_by_strength
from judges.pairs.tables import PAIR_SLICES
from judges.scores.slices import slices_in_order


def pair_slices_frame(comparison: Comparison, columns: Sequence[str]) -> pl.DataFrame:
    """A pair is in a slice if both of its texts are. A system with no pair there has a row with no strength."""
    preferences = comparison.preferences
    rows = []
    for column, value, ids in slices_in_order(preferences.items, columns):
        inside = np.array(list(map(set(ids).issuperset, preferences.pairs)), dtype=bool)
        strengths = rank_by_strength(preferences, np.where(inside, comparison.ranked_by, np.nan), inside).strengths
        systems = {preferences.items[item_id].system for item_id in ids}
        rows += [{"by": column, "value": value, **row} for row in strengths.to_dicts() if row["system"] in systems]
    return PAIR_SLICES.frame(rows)
