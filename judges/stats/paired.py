"""The change between two scores of the same items, measured on those that had room to move."""

from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from judges.stats.arrays import MIN_GROUPS, TINY, Estimate, Floats, Ints, ScoreRange, means_by, present, t_quantile
from judges.stats.means import from_influence


def negligible(scale: ScoreRange) -> float:
    """A quarter of a point, or a tenth of the range on a scale so narrow that this is less."""
    low, high = scale
    return min(0.25, (high - low) / 10)


def has_room(before: Floats, after: Floats, end: float | Floats, near: float | Floats = 0.0) -> Floats:
    """1 where either score lies away from this end of the scale, 0 where both lie at it, and NaN for a gap.

    A score within `near` of the end lies at it.

    Both scores count alike. To choose by `before` alone would pick the items that it marked low by chance, and
    their return to the mean would look like a rise.
    """
    distance = np.maximum(np.abs(before - end), np.abs(after - end))
    return np.where(present(distance), distance > near, np.nan)


def mean_change(change: Floats, groups: Ints, room: Floats | None = None) -> Estimate:
    """The total change over the total room. An item's room is the share of its scores that could move, or else 1."""
    room = np.ones(len(change)) if room is None else room
    keep = present(change, room) & (room > 0)
    if not keep.any():
        return Estimate(None)
    change, room = change[keep], room[keep]
    value = float(change.sum() / room.sum())
    influence = (change - value * room) / room.sum()
    estimate = from_influence(value, influence, groups[keep])
    if estimate.se is None:
        return estimate
    # Where a few large groups hold most items, the error by groups is itself unsteady, and is often too small.
    by_items = float(np.sqrt(influence @ influence))
    # Even if none of n items moved, 3 in n could move a point. No interval is narrower than that.
    rule_of_three = 3 / estimate.n / t_quantile(estimate.df)
    return replace(estimate, se=max(estimate.se, by_items, rule_of_three))


def shifts_by_system(change: Floats, systems: Ints, groups: Ints) -> tuple[dict[int, float], float]:
    """Each system's mean change, and the p-value of a one-way analysis of variance that they are all the same.

    A system's items in one group are one draw, and a system with too few groups is left out.
    """
    draws = {}
    for system in np.unique(systems[present(change)]):
        of_groups = means_by(change[systems == system], groups[systems == system])
        if present(of_groups).sum() >= MIN_GROUPS:
            draws[int(system)] = of_groups[present(of_groups)]
    shifts = {system: float(values.mean()) for system, values in draws.items()}
    if len(draws) < 2:
        return shifts, 1.0
    pooled = np.concatenate(list(draws.values()))
    df_between = len(draws) - 1
    df_within = len(pooled) - len(draws)
    between = sum(len(values) * (values.mean() - pooled.mean()) ** 2 for values in draws.values()) / df_between
    within = sum(len(values) * values.var() for values in draws.values()) / df_within
    return shifts, float(fdtrc(df_between, df_within, between / max(within, TINY)))
