"""Jackknife standard errors that leave out a group of items at a time."""

import math
from collections.abc import Callable

import numpy as np

from judges.stats.arrays import FEW_GROUPS, MIN_GROUPS, Estimate, Floats, Ints

MAX_BLOCKS = 100

Statistic = Callable[[Floats], float]
"""Takes how often each of the jackknife's `patterns` occurs. It returns NaN if undefined."""


class Jackknife:
    """Votes reduced to their distinct columns, so that a replicate costs little however many items there are.

    Beyond 100 groups, or 30 where the columns are very many, a block of groups is left out at a time.
    """

    def __init__(self, votes: Floats, groups: Ints) -> None:
        column = np.zeros(votes.shape[1], dtype=np.intp)
        first = column[:0]
        for row in votes:
            values, code = np.unique(row, return_inverse=True)
            _, first, column = np.unique(column * len(values) + code, return_index=True, return_inverse=True)
        blocks = np.unique(groups, return_inverse=True)[1] % (MAX_BLOCKS if len(first) < 5000 else FEW_GROUPS)
        self.n = len(column)
        self.patterns = votes[:, first]
        self._weights = np.bincount(column, minlength=len(first)).astype(float)
        self._blocks = [column[blocks == block] for block in np.unique(blocks)]

    def estimate(self, statistic: Statistic, undefined: str = "no variation") -> Estimate:
        value = statistic(self._weights)
        if math.isnan(value):
            return Estimate(None, self.n, reason=undefined)
        if len(self._blocks) < MIN_GROUPS:
            return Estimate(value, self.n, reason=f"no interval: fewer than {MIN_GROUPS} groups")
        size = len(self._weights)
        without = np.array([statistic(self._weights - np.bincount(b, minlength=size)) for b in self._blocks])
        if np.isnan(without).any():
            return Estimate(value, self.n, reason="no interval: all variation lies in one group")
        return Estimate(value, self.n, math.sqrt((len(without) - 1) * without.var()), len(without) - 1)
