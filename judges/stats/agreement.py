"""Agreement between judges. Each statistic takes columns of votes and their weights, as the jackknife gives them."""

import math
from collections.abc import Iterator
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


def _mean_over_pairs(values: list[Floats], weights: Floats) -> float:
    per_item = row_means(np.array(values))
    keep = present(per_item)
    return float(weights[keep] @ per_item[keep] / weights[keep].sum()) if weights[keep].any() else math.nan


def within(votes: Floats, weights: Floats, points: float) -> float:
    """The share of pairs of votes on an item that are at most `points` apart, averaged over items."""
    near = [np.where(present(a, b), np.abs(a - b) <= points + 1e-9, np.nan) for a, b in _pairs(votes)]
    return _mean_over_pairs(near, weights)


def gwet(votes: Floats, weights: Floats, low: int, high: int, nominal: bool = False) -> float:
    """Gwet's AC2 with quadratic weights over the scale, or AC1 for choices. It needs whole scores."""
    if np.nanmax(votes % 1) > 0:
        return math.nan
    points = np.arange(low, high + 1, dtype=float)
    most = 1 if nominal else (high - low) ** 2
    observed = 1 - _mean_over_pairs([_distance(a, b, nominal) for a, b in _pairs(votes)], weights) / most
    seen = ~np.isnan(votes)
    each = np.broadcast_to(weights / seen.sum(axis=0), votes.shape)[seen]
    shares = np.bincount((votes[seen] - low).astype(int), each) / each.sum()
    credit = (1 - _distance(points[:, None], points[None, :], nominal) / most).sum()
    expected = credit / (len(points) * (len(points) - 1)) * (shares @ (1 - shares))
    return float((observed - expected) / (1 - expected))


def agreement(votes: Floats, groups: Ints, low: int, high: int, nominal: bool = False) -> dict[str, Estimate]:
    """Every statistic for one dimension. Rows of `votes` are judges."""
    keep = ~np.isnan(votes).all(axis=0) if ((~np.isnan(votes)).sum(axis=0) > 1).any() else np.zeros(len(groups), bool)
    jackknife = Jackknife(votes[:, keep], groups[keep])
    jackknife.n = int(((~np.isnan(votes)).sum(axis=0) > 1).sum())
    found = {
        "krippendorff_alpha": jackknife.estimate(partial(alpha, nominal=nominal)),
        "weighted_kappa": jackknife.estimate(partial(kappa, nominal=nominal)),
        "gwet_ac2": jackknife.estimate(partial(gwet, low=low, high=high, nominal=nominal), "needs whole scores"),
        "exact_agreement": jackknife.estimate(partial(within, points=0)),
    }
    return found if nominal else found | {"within_one_agreement": jackknife.estimate(partial(within, points=1))}
