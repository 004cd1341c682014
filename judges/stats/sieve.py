"""How good a filter is, from a random sample of rows that a panel has scored and the filter never learnt from.

A row that the panel failed on has the score NaN. The estimates leave it out, and the intervals let it lie anywhere.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from judges.stats.agreement import midranks
from judges.stats.arrays import MIN_GROUPS, Estimate, Floats, Ints, Mask, ScoreRange, centred, present, t_quantile
from judges.stats.correlation import pearson
from judges.stats.means import allow_for_unseen, from_draws, unseen_share, wilson

Figure = tuple[float | None, float | None, float | None]  # an estimate, and the ends of its 95% interval
NO_FIGURE: Figure = (None, None, None)


def beyond_chance(predicted: Floats, scores: Floats, strata: Ints) -> tuple[float | None, float]:
    """The rank correlation within strata, and its one-sided p-value. A row with no prediction ranks last."""
    known = present(scores)
    predicted, scores, strata = np.nan_to_num(predicted[known], nan=-np.inf), scores[known], strata[known]
    freedom = len(scores) - len(np.unique(strata)) - 1
    if freedom < MIN_GROUPS:
        return None, 1.0
    rho = pearson(*(centred(midranks(each, np.ones(len(each))), strata) for each in (predicted, scores)))
    if rho is None:
        return None, 1.0
    return rho, float(stdtr(freedom, -rho * np.sqrt(freedom / max(1 - rho**2, 1e-12))))


def among_the_best(scores: Floats, strata: Ints, keep: float) -> Floats:
    """1 for a row in the best share of its stratum, and 0 for one below. Rows that tie at the cut share the rest."""
    credit = np.full(len(scores), np.nan)
    for stratum in np.unique(strata):
        rows = np.flatnonzero((strata == stratum) & present(scores))
        _, place, tied = np.unique(-scores[rows].round(9), return_inverse=True, return_counts=True)
        credit[rows] = np.clip((keep * len(rows) - (tied.cumsum() - tied)) / tied, 0, 1)[place]
    return credit


def _with_gaps_anywhere(values: Floats, ends: ScoreRange, interval: Callable[[Floats], tuple[float, float]]) -> Figure:
    if present(values).sum() < MIN_GROUPS:
        return NO_FIGURE
    low, high = (interval(np.nan_to_num(values, nan=end))[side] for side, end in enumerate(ends))
    return float(np.nanmean(values)), low, high


def mean_score(scores: Floats, scale: ScoreRange) -> Figure:
    def interval(values: Floats) -> tuple[float, float]:
        found = from_draws(float(values.mean()), (values - values.mean()) / len(values), len(values), 0)
        low, high = allow_for_unseen(found, len(values), scale).interval(min(scale[0], values.min()), scale[1])
        assert low is not None and high is not None
        return low, high

    return _with_gaps_anywhere(scores, scale, interval)


def precision(credit: Floats, kept: Mask) -> Figure:
    """The share of the kept rows that are among the panel's best."""
    return _with_gaps_anywhere(credit[kept], (0, 1), lambda values: wilson(values.sum(), len(values)))


def recall(credit: Floats, kept: Mask) -> Figure:
    """The share of the panel's best rows that are kept."""
    best = np.nansum(credit)
    if best < MIN_GROUPS:
        return NO_FIGURE
    found, gaps = float(np.nansum(credit[kept])), ~present(credit)
    low, _ = wilson(found, best + np.sum(gaps & ~kept))
    _, high = wilson(found + np.sum(gaps & kept), best + np.sum(gaps & kept))
    return found / best, low, high


def _gain(scores: Floats, kept: Mask, systems: Ints, scale: ScoreRange) -> Estimate:
    apart, dropped = centred(scores, systems), float(np.mean(~kept))
    for_the_means = len(scores) / (len(scores) - len(np.unique(systems)))  # a row is near a mean that it is a part of
    gain = float(apart[kept].mean())
    # A system's mean is estimated too, so each of its rows counts against it by the share of them that is kept.
    influence = (apart * centred(kept.astype(float), systems) - gain * kept) / kept.sum()
    found = from_draws(for_the_means * gain, for_the_means * influence, kept.sum(), 0)
    # The sample may lack the rare rows at an end of the scale, among those that are kept or among the others.
    fall, rise = scores.mean() - scale[0], scale[1] - scores.mean()
    of_kept, of_others = (dropped * unseen_share(max(rows.sum(), 1)) for rows in (kept, ~kept))
    seen = t_quantile(found.df) * (found.se or 0)
    below, above = (
        math.hypot(seen, of_kept * fall, of_others * rise),
        math.hypot(seen, of_kept * rise, of_others * fall),
    )
    return replace(found, least_below=below, least_above=above)


def gain_within(scores: Floats, kept: Mask, systems: Ints, scale: ScoreRange) -> Figure:
    """How far the kept rows lie above the means of their own systems."""
    known = present(scores)
    if min((kept & known).sum(), known.sum() - len(np.unique(systems))) < MIN_GROUPS:
        return NO_FIGURE
    at_worst, at_best = (np.where(known, scores, np.where(kept, *ends)) for ends in (scale, scale[::-1]))
    low, high = (
        _gain(filled, kept, systems, scale).interval()[side] for side, filled in enumerate((at_worst, at_best))
    )
    return _gain(scores[known], kept[known], systems[known], scale).value, low, high
