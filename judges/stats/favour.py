"""Whether a judge scores some texts higher than other judges' scores of those texts predict."""

from collections.abc import Sequence

import numpy as np

from judges.stats.arrays import MIN_GROUPS, TINY, Estimate, Floats, Ints, present
from judges.stats.means import from_influence

MIN_F = 10  # the usual floor for an instrument's first stage


def favour(
    scores: Floats, own: Floats, first: Floats, second: Floats, groups: Ints, controls: Sequence[Floats] = ()
) -> Estimate:
    """The points that a judge adds to the texts where `own` is 1.

    The model is `score = leniency + slope * quality + favour * own`. `first` and `second` are two other judges'
    noisy readings of quality. A regression on one of them would flatten the slope and take a better family for a
    favoured one, so each is the other's instrument, and the two estimates are averaged. `controls` mark the texts
    that those two may favour themselves.
    """
    keep = present(scores, first, second)
    scores, own, first, second, groups = scores[keep], own[keep], first[keep], second[keep], groups[keep]
    sides = min(len(np.unique(groups[own == side])) for side in (0, 1))
    if sides < MIN_GROUPS:
        return Estimate(None, len(scores), reason=f"needs {MIN_GROUPS} or more groups in and out of the family")
    fixed = np.column_stack([own, np.ones(len(own))])
    for control in controls:
        wider = np.column_stack([fixed, control[keep]])
        fixed = wider if np.linalg.matrix_rank(wider) == wider.shape[1] else fixed
    a, b = (x - fixed @ np.linalg.lstsq(fixed, x)[0] for x in (first, second))
    free = len(scores) - fixed.shape[1] - 1
    if a @ b < TINY or (a @ b) ** 2 * free < MIN_F * ((a @ a) * (b @ b) - (a @ b) ** 2):
        return Estimate(None, len(scores), reason="the other judges agree too little to tell quality from favour")
    values, influences = [], []
    for reading, instrument in ((first, second), (second, first)):
        x, z = np.column_stack([fixed, reading]), np.column_stack([fixed, instrument])
        projection = np.linalg.solve(z.T @ x, z.T)
        coefficients = projection @ scores
        values.append(coefficients[0])
        influences.append(projection[0] * (scores - x @ coefficients))
    found = from_influence(
        float(np.mean(values)), np.mean(influences, axis=0) * np.sqrt((len(scores) - 1) / free), groups
    )
    return Estimate(found.value, found.n, found.se, sides - 1)
