"""Rank correlations, and how many independent judges a panel is worth."""

import math

import numpy as np

from judges.stats.agreement import midranks
from judges.stats.arrays import TINY, Estimate, Floats, Ints, means_by, present
from judges.stats.jackknife import Jackknife


def pearson(a: Floats, b: Floats, weights: Floats | None = None) -> float:
    """NaN where either side is constant."""
    weights = np.ones(len(a)) if weights is None else weights
    if weights.sum() < 2:
        return math.nan
    a, b = a - np.average(a, weights=weights), b - np.average(b, weights=weights)
    spread_a, spread_b = weights @ a**2, weights @ b**2
    return float(weights @ (a * b) / math.sqrt(spread_a * spread_b)) if min(spread_a, spread_b) > TINY else math.nan


def _ranks(values: Floats, weights: Floats | None = None) -> Floats:
    # Rounding keeps equal means tied, whatever order they were summed in.
    return midranks(np.round(values, 10), np.ones(len(values)) if weights is None else weights)


def rho(a: Floats, b: Floats) -> float | None:
    """Spearman's rho over the places that both have; None where it is undefined."""
    both = present(a, b)
    value = pearson(_ranks(a[both]), _ranks(b[both])) if both.sum() > 2 else math.nan
    return None if math.isnan(value) else value


def spearman(a: Floats, b: Floats, groups: Ints) -> Estimate:
    """Spearman's rho with a jackknife interval over groups."""
    both = present(a, b)
    if both.sum() < 3:
        return Estimate(None, int(both.sum()), reason="fewer than 3 items in common")
    jackknife = Jackknife(np.array([a[both], b[both]]), groups[both])
    first, second = jackknife.patterns
    return jackknife.estimate(lambda w: pearson(_ranks(first, w), _ranks(second, w), w), "one side is constant")


def system_rho(a: Floats, b: Floats, systems: Ints) -> float | None:
    """Spearman's rho between the systems' means, over the items that both sides scored."""
    both = present(a, b)
    return rho(means_by(a[both], systems[both]), means_by(b[both], systems[both]))


def rho_within(a: Floats, b: Floats, systems: Ints) -> float | None:
    """Rank all items, subtract each system's mean rank, and take Pearson's r.

    None with fewer than 10 items beyond one a system, where chance alone gives values near 1 or -1.
    """
    both = present(a, b)
    if both.sum() - len(np.unique(systems[both])) < 10:
        return None
    ranks, systems = [_ranks(a[both]), _ranks(b[both])], systems[both]
    first, second = (r - means_by(r, systems)[systems] for r in ranks)
    value = pearson(first, second)
    return None if math.isnan(value) else value


def effective_judges(scores: Floats) -> float | None:
    """Kish's k / (1 + (k - 1) r), for k rows whose mean pairwise correlation is r. A constant row adds nothing."""
    scores = scores[:, present(*scores)]
    varying = scores[scores.std(axis=1) > TINY] if scores.shape[1] > 2 else scores[:0]
    if len(varying) < 2:
        return float(len(varying)) or None
    return float(min(len(varying), len(varying) ** 2 / max(np.corrcoef(varying).sum(), TINY)))
