"""The change between two scores of the same items, measured on those that had room to move."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from judges.stats.arrays import LEVEL, Estimate, Floats, Ints, present
from judges.stats.means import from_influence

AT_THE_END = 0.25  # a fractional score this near an end of the scale counts as lying at it


def has_room(before: Floats, after: Floats, end: float) -> Floats:
    """1 where either score lies away from this end of the scale, 0 where both lie at it, and NaN for a gap.

    Both scores count alike. To choose by `before` alone would pick the items that it marked low by chance, and
    their return to the mean would look like a rise.
    """
    distance = np.maximum(np.abs(before - end), np.abs(after - end))
    return np.where(present(distance), distance > AT_THE_END, np.nan)


def change_with_room(change: Floats, room: Floats, groups: Ints) -> Estimate:
    """The total change over the total room. An item's room is the share of its scores that could move."""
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
    return at_least_rule_of_three(replace(estimate, se=max(estimate.se, by_items)))


def at_least_rule_of_three(estimate: Estimate) -> Estimate:
    """Even if none of n items moved, 3 in n could move a point. No interval is narrower than that."""
    if estimate.se is None:
        return estimate
    narrowest = 3 / estimate.n / float(stdtrit(estimate.df, (1 + LEVEL) / 2))
    return replace(estimate, se=max(estimate.se, narrowest))
