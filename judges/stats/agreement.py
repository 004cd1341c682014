"""Agreement between judges. Votes have a row per judge; each column has a weight, which the jackknife varies."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from judges.stats.arrays import TINY, Estimate, Floats, Ints, present, row_means
from judges.stats.jackknife import Jackknife


def midranks(values: Floats, weights: Floats) -> Floats:
    """Average ranks, less a half, among values that occur `weights` times each."""
    index = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(index, weights)
    return np.asarray((counts.cumsum() - counts / 2)[index])


def _pairs(votes: Floats) -> Iterator[tuple[Floats, Floats]]:
    return combinations(votes, 2)


def _distance(a: Floats, b: Floats, nominal: bool) -> Floats:
    """Disagreement between two votes; NaN where either is missing."""
    return np.asarray(np.abs(np.sign(a - b)) if nominal else (a - b) ** 2)


def _by_chance(a: Floats, weights_a: Floats, b: Floats, weights_b: Floats, nominal: bool) -> float:
    """The mean disagreement between a vote drawn from `a` and one drawn from `b`."""
    p, q = weights_a / weights_a.sum(), weights_b / weights_b.sum()
    if nominal:
        size = int(max(a.max(), b.max())) + 1
        return float(1 - np.bincount(a.astype(int), p, size) @ np.bincount(b.astype(int), q, size))
    return float(p @ (a - p @ a) ** 2 + q @ (b - q @ b) ** 2 + (p @ a - q @ b) ** 2)


def alpha(votes: Floats, weights: Floats, nominal: bool = False) -> float:
    """Krippendorff's alpha. The ordinal distance between two values is the distance between their midranks."""
    seen = ~np.isnan(votes)
    raters = seen.sum(axis=0)
    weights = weights * (raters > 1)
    each = np.broadcast_to(weights, votes.shape)[seen]
    if (n := each.sum()) < 2:
        return math.nan
    if not nominal:
        votes = votes.copy()
        votes[seen] = midranks(votes[seen], each) / n
    within = np.nansum([_distance(a, b, nominal) for a, b in _pairs(votes)], axis=0)
    observed = weights @ (2 * within / np.maximum(raters - 1, 1)) / n
    expected = _by_chance(votes[seen], each, votes[seen], each, nominal) * n / (n - 1)
    return float(1 - observed / expected) if expected > TINY else math.nan


def kappa(votes: Floats, weights: Floats, nominal: bool = False) -> float:
    """The mean of the pairwise Cohen's kappas that are defined, with quadratic weights over the scale."""
    kappas = []
    for a, b in _pairs(votes):
        both = present(a, b) & (weights > 0)
        a, b, w = a[both], b[both], weights[both]
        if both.any() and (expected := _by_chance(a, w, b, w, nominal)) > TINY:
            kappas.append(1 - w @ _distance(a, b, nominal) / w.sum() / expected)
    return float(np.mean(kappas)) if kappas else math.nan


def _mean_over_pairs(values: list[Floats]) -> Callable[[Floats], float]:
    """Takes weights, and averages over each item's pairs and then over items."""
    per_item = row_means(np.array(values))
    keep, per_item = present(per_item), np.nan_to_num(per_item)
    return lambda weights: float(weights @ per_item / total) if (total := weights @ keep) else math.nan


def within(votes: Floats, points: float) -> Callable[[Floats], float]:
    """The share of pairs of votes on an item that are at most `points` apart, averaged over items."""
    return _mean_over_pairs([np.where(present(a, b), np.abs(a - b) <= points + 1e-9, np.nan) for a, b in _pairs(votes)])


def gwet(votes: Floats, low: int, high: int, nominal: bool = False) -> Callable[[Floats], float]:
    """Gwet's AC2 with quadratic weights over the scale, or AC1 for choices. It needs whole scores."""
    if np.nanmax(votes % 1) > 0:
        return lambda _: math.nan
    points = np.arange(low, high + 1, dtype=float)
    most = 1 if nominal else (high - low) ** 2
    disagreement = _mean_over_pairs([_distance(a, b, nominal) / most for a, b in _pairs(votes)])
    chosen = np.array([(votes == point).sum(axis=0) for point in points]) / (~np.isnan(votes)).sum(axis=0)
    credit = (1 - _distance(points[:, None], points[None, :], nominal) / most).sum() / (len(points) * (len(points) - 1))

    def statistic(weights: Floats) -> float:
        shares = chosen @ weights / weights.sum()
        return float(1 - disagreement(weights) / (1 - credit * (shares @ (1 - shares))))

    return statistic


def agreement(votes: Floats, groups: Ints, low: int, high: int, nominal: bool = False) -> dict[str, Estimate]:
    """Every statistic for one dimension. Rows of `votes` are judges."""
    voters = (~np.isnan(votes)).sum(axis=0)
    names = ["krippendorff_alpha", "weighted_kappa", "gwet_ac2", "exact_agreement"] + ["within_one_agreement"] * (
        not nominal
    )
    if not (n := int((voters > 1).sum())):
        return dict.fromkeys(names, Estimate(None, reason="no item has two scores"))
    jackknife = Jackknife(votes[:, voters > 0], groups[voters > 0])  # a lone vote still tells AC2 how the scale is used
    distinct = jackknife.patterns
    estimates = [
        jackknife.estimate(partial(alpha, distinct, nominal=nominal)),
        jackknife.estimate(partial(kappa, distinct, nominal=nominal)),
        jackknife.estimate(gwet(distinct, low, high, nominal), "needs whole scores"),
        *(jackknife.estimate(within(distinct, points)) for points in (0, 1)),
    ]
    return {name: replace(estimate, n=n) for name, estimate in zip(names, estimates, strict=False)}
