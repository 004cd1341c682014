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
    p = weights_a / weights_a.sum()
    q = weights_b / weights_b.sum()
    if nominal:
        size = int(max(a.max(), b.max())) + 1
        return float(1 - np.bincount(a.astype(int), p, size) @ np.bincount(b.astype(int), q, size))
    return float(p @ (a - p @ a) ** 2 + q @ (b - q @ b) ** 2 + (p @ a - q @ b) ** 2)


def alpha(votes: Floats, weights: Floats, nominal: bool = False, systems: Ints | None = None) -> float:
    """Krippendorff's alpha. The ordinal distance between two values is the distance between their midranks.

    With `systems`, chance is the disagreement between two votes on the same system. Judges then get no credit for
    telling one system from another.
    """
    seen = ~np.isnan(votes)
    raters = seen.sum(axis=0)
    weights = weights * (raters > 1)
    vote_weights = np.broadcast_to(weights, votes.shape)[seen]
    total = vote_weights.sum()
    if total < 2:
        return math.nan
    if not nominal:
        votes = votes.copy()
        votes[seen] = midranks(votes[seen], vote_weights) / total
    on_item = np.nansum([_distance(a, b, nominal) for a, b in _pairs(votes)], axis=0)
    observed = weights @ (2 * on_item / np.maximum(raters - 1, 1))
    values = votes[seen]
    if systems is None:
        expected = _pooled_chance(values, vote_weights, nominal)
    else:
        system_of_vote = np.broadcast_to(systems, votes.shape)[seen]
        masks = (system_of_vote == system for system in np.unique(systems))
        expected = sum(_pooled_chance(values[own], vote_weights[own], nominal) for own in masks)
    return float(1 - observed / expected) if expected > TINY * total else math.nan


def _pooled_chance(values: Floats, weights: Floats, nominal: bool) -> float:
    """The mean disagreement between two different votes of these, times their number."""
    total = float(weights.sum())
    if total < 2:
        return 0.0
    return _by_chance(values, weights, values, weights, nominal) * total**2 / (total - 1)


def alpha_within(votes: Floats, systems: Ints, nominal: bool = False) -> float | None:
    """Alpha among the items of one system, pooled over systems. None on too few items, or with no variation."""
    overlap = (~np.isnan(votes)).sum(axis=0) > 1
    if not enough_within(systems[overlap]):
        return None
    value = alpha(votes[:, overlap], np.ones(overlap.sum()), nominal, systems[overlap])
    return None if math.isnan(value) else value


def enough_within(systems: Ints) -> bool:
    """Whether there are 10 items beyond one a system. On fewer, chance alone gives figures near 1 or -1."""
    return len(systems) - len(np.unique(systems)) >= 10


def kappa(votes: Floats, weights: Floats, nominal: bool = False) -> float:
    """The mean of the pairwise Cohen's kappas that are defined, with quadratic weights over the scale."""
    kappas = []
    for a, b in _pairs(votes):
        both = present(a, b) & (weights > 0)
        if not both.any():
            continue
        expected = _by_chance(a[both], weights[both], b[both], weights[both], nominal)
        if expected > TINY:
            observed = np.average(_distance(a[both], b[both], nominal), weights=weights[both])
            kappas.append(1 - observed / expected)
    return float(np.mean(kappas)) if kappas else math.nan


def _mean_over_pairs(values: list[Floats]) -> Callable[[Floats], float]:
    """Takes weights, and averages over each item's pairs and then over items."""
    per_item = row_means(np.array(values))
    has_pair = present(per_item)
    per_item = np.nan_to_num(per_item)

    def statistic(weights: Floats) -> float:
        total = weights @ has_pair
        return float(weights @ per_item / total) if total else math.nan

    return statistic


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


def _as_share(estimate: Estimate) -> Estimate:
    """A share varies more the nearer it is to a half, so its interval reaches further that way, as Wilson's does."""
    if estimate.value is None:
        return estimate
    return replace(estimate, variance_slope=(1 - 2 * estimate.value) / estimate.n)


def agreement(votes: Floats, groups: Ints, low: int, high: int, nominal: bool = False) -> dict[str, Estimate]:
    """Every statistic for one dimension. Rows of `votes` are judges."""
    voters = (~np.isnan(votes)).sum(axis=0)
    n = int((voters > 1).sum())
    if not n:
        names = ["krippendorff_alpha", "weighted_kappa", "gwet_ac2", "exact_agreement"]
        if not nominal:
            names.append("within_one_agreement")
        return dict.fromkeys(names, Estimate(None, reason="no item has two scores"))
    jackknife = Jackknife(votes[:, voters > 0], groups[voters > 0])  # a lone vote still tells AC2 how the scale is used
    distinct = jackknife.patterns
    estimates = {
        "krippendorff_alpha": jackknife.estimate(partial(alpha, distinct, nominal=nominal)),
        "weighted_kappa": jackknife.estimate(partial(kappa, distinct, nominal=nominal)),
        "gwet_ac2": jackknife.estimate(gwet(distinct, low, high, nominal), "needs whole scores"),
        "exact_agreement": _as_share(jackknife.estimate(within(distinct, 0))),
    }
    if not nominal:
        estimates["within_one_agreement"] = _as_share(jackknife.estimate(within(distinct, 1)))
    return {name: replace(estimate, n=n) for name, estimate in estimates.items()}
