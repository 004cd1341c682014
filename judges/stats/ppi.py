"""Prediction-powered inference: the people's mean, from a few of their ratings and many of the panel's."""

import math
from dataclasses import dataclass

import numpy as np

from judges.stats.arrays import MIN_GROUPS, TINY, Estimate, Floats, Ints, present
from judges.stats.means import mean


@dataclass(frozen=True)
class Corrected:
    estimate: Estimate
    alone: Estimate  # from the people's ratings only
    weight: float
    worth: float | None  # the number of ratings that would give as narrow an interval


def corrected_mean(people: Floats, panel: Floats, groups: Ints) -> Corrected:
    """The power-tuned estimate of Angelopoulos, Duchi and Zrnic (PPI++), with a t interval.

    `people` has gaps for the items that nobody rated. The rated ones must be a random sample.
    """
    alone = mean(people, groups)
    rated, unrated = present(people, panel), present(panel) & np.isnan(people)
    n, rest = int(rated.sum()), int(unrated.sum())
    if min(len(np.unique(groups[rated])), len(np.unique(groups[unrated]))) < MIN_GROUPS:
        return Corrected(alone, alone, 0.0, alone.n if alone.se is not None else None)
    y, f = people[rated], panel[rated]
    spread = (1 + n / rest) * panel[present(panel)].var(ddof=1)
    weight = float(np.clip(np.mean((y - y.mean()) * (f - f.mean())) / spread, 0, 1)) if spread > TINY else 0.0
    residual, predicted = mean(y - weight * f, groups[rated]), mean(weight * panel[unrated], groups[unrated])
    se = math.hypot(residual.se or 0, predicted.se or 0)
    estimate = Estimate((residual.value or 0) + (predicted.value or 0), n, se, residual.df)
    return Corrected(estimate, alone, weight, alone.n * (alone.se / se) ** 2 if alone.se and se > TINY else None)
