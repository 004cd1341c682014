"""How often answers that are either the same or not agree with a reference."""

import math

import numpy as np

from judges.stats.agreement import kappa
from judges.stats.arrays import Estimate, Floats, Ints, present
from judges.stats.bounded import allow_for_unseen, at_least_wilson
from judges.stats.means import mean

TIE = 0.5  # between no and yes, or between two texts


def credit(ours: Floats, theirs: Floats, two_sided: bool) -> Floats:
    """1 where the answers are the same and 0 where they differ. It is NaN where either has none.

    Two-sided answers are 0, `TIE` or 1. Our tie earns half, and an item on which the reference is tied is left out.
    """
    if two_sided:
        return np.where(theirs == TIE, np.nan, 1 - np.abs(ours - theirs))
    return np.where(present(ours, theirs), ours == theirs, np.nan)


def accuracy(credits: Floats, groups: Ints) -> Estimate:
    found = mean(credits, groups)
    return allow_for_unseen(at_least_wilson(found, found.n), len(np.unique(groups[present(credits)])), (0, 1))


def cohens_kappa(ours: Floats, theirs: Floats) -> float | None:
    """Each distinct value is a category."""
    categories = np.unique([ours, theirs], return_inverse=True)[1].reshape(2, -1).astype(float)
    value = float(kappa(categories[0], categories[1], np.ones(len(ours)), nominal=True))
    return None if math.isnan(value) else round(value, 12)
