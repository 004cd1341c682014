"""Means and differences whose intervals treat a group of items as one draw.

Scores on a bounded scale crowd one end and now and then fall to the other. A t interval fails on them in two ways. A
sample with a few outliers understates how many there may be, which `from_draws` allows for. A sample with none shows
no sign of them, which `allow_for_unseen` allows for.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri, stdtrit

from judges.stats.arrays import LEVEL, MIN_GROUPS, NO_INTERVAL, TINY, Estimate, Floats, Ints, ScoreRange, present

POWER = 0.8
UNSEEN_CHANCE = 0.1  # an interval allows for any share of outliers that a sample would wholly miss this often


def from_draws(value: float, influence: Floats, draws: float, n: int) -> Estimate:
    """An estimate whose error is the sum of `influence`, a term per group. `draws` counts the groups in effect."""
    if round(draws, 6) < MIN_GROUPS:
        return Estimate(value, n, reason=NO_INTERVAL)
    squares = float(influence @ influence)
    cubes = float(influence @ (influence * influence))
    se = math.sqrt(squares * draws / (draws - 1))
    # The skewness counts only where it is over twice its standard error, so bell-shaped scores keep the t interval.
    is_skewed = squares > TINY and abs(cubes) / squares**1.5 > 2 * math.sqrt(6) / draws
    return Estimate(value, n, se, draws - 1, variance_slope=cubes / squares if is_skewed else 0)


def from_influence(value: float, influence: Floats, groups: Ints) -> Estimate:
    """The same from a term per item: the cluster-robust standard error, with a plain t interval."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], influence).astype(float)
    return replace(from_draws(value, totals, len(totals), len(influence)), variance_slope=0)


def mean(values: Floats, groups: Ints | None = None) -> Estimate:
    """The mean over items. With one item a group, its interval is the usual t interval."""
    keep = present(values)
    if not keep.any():
        return Estimate(None, reason="no scores")
    if groups is None:
        groups = np.arange(len(values))
    values = values[keep]
    return from_influence(float(values.mean()), (values - values.mean()) / len(values), groups[keep])


def welch(a: Estimate, b: Estimate) -> Estimate:
    """The difference of two independent means."""
    if a.value is None or b.value is None:
        return Estimate(None, reason="no scores")
    n = min(a.n, b.n)
    if a.se is None or b.se is None:
        return Estimate(a.value - b.value, n, reason=a.reason or b.reason)
    variance = a.se**2 + b.se**2
    if variance < TINY:
        return Estimate(a.value - b.value, n, 0.0, a.df + b.df)
    df = variance**2 / (a.se**4 / a.df + b.se**4 / b.df)
    slope = (a.variance_slope * a.se**2 - b.variance_slope * b.se**2) / variance
    return Estimate(a.value - b.value, n, math.sqrt(variance), df, variance_slope=slope)


def wilson(right: float, n: float) -> tuple[float, float]:
    """The 95% interval of a share, which stays honest at 0 and 1."""
    z = float(ndtri((1 + LEVEL) / 2))
    centre = right + z * z / 2
    half = z * math.sqrt(right * (n - right) / n + z * z / 4)
    return max((centre - half) / (n + z * z), 0.0), min((centre + half) / (n + z * z), 1.0)


def holm(p_values: Sequence[float | None], tests: int | None = None) -> list[float | None]:
    """Holm's adjusted p-values. `tests` is the size of the family, where it is larger than the list."""
    order = sorted((p, n) for n, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, n) in enumerate(order):
        remaining = (tests or len(order)) - rank
        highest = min(1.0, max(highest, p * remaining))
        adjusted[n] = highest
    return adjusted


def sample_needed(estimate: Estimate, margin: float, tests: int = 1) -> int | None:
    """The n at which a true distance of `margin` would show four times in five, at the spread seen so far."""
    if estimate.se is None or margin < 1e-9:
        return None
    quantiles = float(stdtrit(estimate.df, 1 - (1 - LEVEL) / 2 / tests) + ndtri(POWER))
    return max(math.ceil(estimate.n * (quantiles * estimate.se / margin) ** 2), estimate.n + 1)


def unseen_share(groups: float, chance: float = UNSEEN_CHANCE) -> float:
    """The share of outliers that a sample of so many groups wholly misses with the given chance.

    Groups are the draws: a prompt can break every one of its samples, so more samples of it rule nothing out.
    """
    return float(1 - chance ** (1 / groups))


def allow_for_unseen(estimate: Estimate, groups: float, scale: ScoreRange) -> Estimate:
    """Make a mean's interval reach as far as unseen scores at either end of the scale would move it."""
    if estimate.value is None:
        return estimate
    share = unseen_share(groups)
    return _reaching(estimate, share * (estimate.value - scale[0]), share * (scale[1] - estimate.value))


def allow_for_unrelated(relation: Estimate, groups: int) -> Estimate:
    """The same for a correlation or a coefficient of agreement: unseen groups may show no relation at all."""
    if relation.value is None:
        return relation
    return allow_for_unseen(relation, groups, (0, 1) if relation.value >= 0 else (-1, 0))


def at_least_wilson(share: Estimate, groups: float) -> Estimate:
    """Make a share's interval hold Wilson's, with a group as one trial. Near 0 or 1 a t interval is far too short."""
    if share.value is None:
        return share
    low, high = wilson(share.value * groups, groups)
    return _reaching(share, share.value - low, high - share.value)


def _reaching(estimate: Estimate, below: float, above: float) -> Estimate:
    return replace(estimate, least_below=max(estimate.least_below, below), least_above=max(estimate.least_above, above))


def effective_size(weights: Floats) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights))
