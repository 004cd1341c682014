"""The shapes that the statistics share."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
ScoreRange = tuple[float, float]  # the lowest and the highest score

LEVEL = 0.95
MIN_GROUPS = 5  # below this there is no interval
NO_INTERVAL = f"no interval: fewer than {MIN_GROUPS} groups"
FEW_GROUPS = 30  # up to this an interval leans on the scores being roughly normal
TINY = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A figure with its standard error. What is undefined is None, and `reason` says why.

    With the last three fields at zero, the interval and the p-value are Student's.
    """

    value: float | None
    n: int = 0
    se: float | None = None
    df: float = 0
    reason: str | None = None
    variance_slope: float = 0  # with skewed scores, how much the squared error grows as the true value rises by one
    least_below: float = 0  # the interval reaches at least this far below the value
    least_above: float = 0

    def interval(self, floor: float = -np.inf, ceiling: float = np.inf) -> tuple[float | None, float | None]:
        """The 95% interval, kept within what the figure can be."""
        if self.value is None or self.se is None:
            return None, None
        below = max(self._reach(self.se, -self.variance_slope), self.least_below)
        above = max(self._reach(self.se, self.variance_slope), self.least_above)
        return max(self.value - below, floor), min(self.value + above, ceiling)

    def _reach(self, se: float, slope: float) -> float:
        """One side of the interval. Towards a long tail it is a score interval, as Wilson's is for a share."""
        t = t_quantile(self.df)
        if slope <= 0:
            return t * se
        # The distance d that solves d² = t² (se² + slope·d - d² / draws).
        shrink = 1 + t**2 / (self.df + 1)
        shift = t**2 * slope / 2
        return max(t * se, (shift + math.sqrt(shift**2 + shrink * (t * se) ** 2)) / shrink)

    def columns(self, name: str, floor: float = -np.inf, ceiling: float = np.inf) -> dict[str, Any]:
        low, high = self.interval(floor, ceiling)
        return {name: self.value, "ci_low": low, "ci_high": high, "n": self.n}

    def p_value(self) -> float | None:
        """Two-sided, against zero."""
        if self.value is None or self.se is None:
            return None
        if self.se < TINY:
            return float(abs(self.value) < 1e-9)
        growth_at_zero = max(-self.value * self.variance_slope - self.value**2 / (self.df + 1), 0)
        return float(2 * stdtr(self.df, -abs(self.value) / math.sqrt(self.se**2 + growth_at_zero)))


def t_quantile(df: float) -> float:
    """How many standard errors a 95% t interval reaches on each side."""
    return float(stdtrit(df, (1 + LEVEL) / 2))


def codes(labels: Iterable[Hashable]) -> Ints:
    """Number the distinct labels in order of first appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(label, len(seen)) for label in labels], dtype=np.intp)


def present(*arrays: Floats) -> Mask:
    """Where none of the arrays has a gap."""
    return np.asarray(~np.isnan(arrays).any(axis=0))


def defined(value: Floats) -> float | None:
    """A single figure, with None in place of NaN."""
    return None if np.isnan(value) else float(value)


def row_means(values: Floats) -> Floats:
    """The mean over the first axis of what is there; NaN where nothing is."""
    return ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))


def ratio(part: Floats | Ints, whole: Floats | Ints, otherwise: float = np.nan) -> Floats:
    """`part / whole` wherever the whole is above zero."""
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), otherwise)


def sums_by(values: Floats, labels: Ints) -> Floats:
    """The sum for each label, along the last axis."""
    size = int(labels.max(initial=-1)) + 1
    if size == 1:
        return np.asarray(values.sum(axis=-1, keepdims=True), float)
    rows = math.prod(values.shape[:-1])
    cells = np.arange(rows)[:, None] * size + labels
    return np.asarray(np.bincount(cells.ravel(), values.ravel(), rows * size), float).reshape(*values.shape[:-1], size)


def rows_by(labels: Ints) -> list[Ints]:
    """The rows that have each label, in order."""
    if not len(labels):
        return []
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


def means_by(values: Floats, labels: Ints, size: int = 0) -> Floats:
    """The mean for each label; NaN for a label with no value."""
    keep = ~np.isnan(values)
    size = max(size, int(labels.max(initial=-1)) + 1)
    return ratio(np.bincount(labels[keep], values[keep], size), np.bincount(labels[keep], minlength=size))


def centred(values: Floats, labels: Ints) -> Floats:
    """Each value less the mean of those with its label."""
    return values - means_by(values, labels)[labels]


def means_table(values: Floats, systems: Ints, groups: Ints, size: int) -> Floats:
    """A row for each of `size` systems and a column per distinct group, with NaN where a system has no value."""
    distinct, column = np.unique(groups, return_inverse=True)
    return means_by(values, systems * len(distinct) + column, size * len(distinct)).reshape(size, len(distinct))
