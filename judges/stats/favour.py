"""Whether a judge scores some texts higher than other raters' scores of those texts lead one to expect."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from judges.stats.arrays import TINY, Estimate, Floats, Ints, Mask, centred, means_by, present, rows_by, t_quantile
from judges.stats.means import from_influence, mean

MIN_F = 10  # the usual floor for an instrument's first stage


@dataclass(frozen=True)
class Favour:
    """`taste_sd` is how far the judge's liking differs from one system to the next, beyond sampling error."""

    estimate: Estimate
    taste_sd: float | None
    residuals: Floats  # for each item, the points above what the other raters lead one to expect


def readings_agree(first: Floats, second: Floats) -> bool:
    """Whether two readings of quality agree enough for each to be the other's instrument."""
    if len(first) < 3:
        return False
    (spread_first, shared), (_, spread_second) = np.cov(first, second)
    return bool(shared > TINY and shared**2 * (len(first) - 2) >= MIN_F * (spread_first * spread_second - shared**2))


def favour(scores: Floats, own: Mask, first: Floats, second: Floats, systems: Ints, groups: Ints) -> Favour:
    """The points that a judge adds to the systems marked `own`, beyond its taste for any other system.

    The model is `score = leniency + slope * quality + taste for the system + favour * own`. `first` and `second`
    are noisy readings of quality by other raters. A regression on one of them would flatten the slope and take a
    better family for a favoured one, so each is the other's instrument, and the two fits are averaged.

    Each system's mean residual is one draw, and the interval is that of a two-sample t-test on those draws. It is
    never narrower than the sampling of items alone would make it. The arrays must have no gaps.
    """
    residuals = np.zeros(len(scores))
    slope_error = np.zeros(len(scores))
    for reading, instrument in ((first, second), (second, first)):
        from_mean = instrument[~own] - instrument[~own].mean()
        weights = from_mean / (from_mean @ reading[~own])
        unexplained = scores - (weights @ scores[~own]) * reading
        unexplained -= unexplained[~own].mean()
        residuals += unexplained / 2
        distance = reading[own].mean() - reading[~own].mean()
        slope_error[~own] += distance * weights * unexplained[~own] / 2

    labels = np.unique(systems, return_inverse=True)[1]
    draws = means_by(residuals, labels)
    is_own = np.bincount(labels, own) > 0
    value = float(draws[is_own].mean() - draws[~is_own].mean())
    df = len(draws) - 2
    if df < 1:
        return Favour(Estimate(value, len(scores)), None, residuals)

    # The variance of each system's mean residual that comes from the draw of its items.
    sampling = np.array([(mean(residuals[rows], groups[rows]).se or 0) ** 2 for rows in rows_by(labels)])
    # The variance between systems on the same side, less what sampling explains (Hedges' moment estimate).
    excess = 0.0
    for side in (is_own, ~is_own):
        excess += ((draws[side] - draws[side].mean()) ** 2).sum() - (side.sum() - 1) * sampling[side].mean()
    taste = max(excess / df, 0.0)
    variance = (from_influence(0.0, slope_error, groups).se or 0) ** 2
    for side in (is_own, ~is_own):
        variance += (taste + sampling[side].mean()) / side.sum()
    return Favour(Estimate(value, len(scores), math.sqrt(variance), df), math.sqrt(taste), residuals)


def spanning(estimates: Sequence[Estimate]) -> Estimate:
    """Several models' estimates of one figure, as an estimate whose interval just holds all of theirs."""
    first = estimates[0]
    if first.se is None:
        return first
    ends = [end for estimate in estimates for end in estimate.interval() if end is not None]
    half = (max(ends) - min(ends)) / 2
    return replace(first, value=min(ends) + half, se=half / t_quantile(first.df))


def unshared_slope(scores: Floats, reference: Floats, trait: Floats, systems: Ints, groups: Ints) -> Estimate:
    """The points that a judge adds per unit of a trait, within systems, beyond what the reference raters add.

    Reference scores that spread less than the judge's are stretched to match. Where the reference marks the trait
    down, it counts as indifferent, so that only a liking of the judge's own is measured.
    """
    keep = present(scores, reference, trait)
    if not keep.any():
        return Estimate(None)
    scores, reference, trait = (centred(values[keep], systems[keep]) for values in (scores, reference, trait))
    if trait @ trait < TINY or reference @ reference < TINY:
        return Estimate(None, len(scores))
    if reference @ trait > 0:
        scores = scores - max(1.0, float(scores.std() / reference.std())) * reference
    weights = trait / (trait @ trait)
    slope = float(weights @ scores)
    return from_influence(slope, weights * (scores - slope * trait), groups[keep])
