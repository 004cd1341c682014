"""The panel's answers where some of its members are absent."""

import numpy as np

from judges.stats.aggregate import Weights, combine
from judges.stats.arrays import MIN_GROUPS, Floats, Mask, present

MAX_REFERENCE_ITEMS = 2000


def as_if_complete(votes: Floats, expected: Mask, median: bool, weights: Weights = ()) -> Floats:
    """The panel's answers to (judges, items) votes, allowing for the leniency of absent judges.

    `expected` marks the judges who should have voted on every item. Where some did not, the answer moves by as much
    as their votes move it, on average, on the items that have them all. That needs five such items.
    """
    answers = combine(votes, median, weights)
    absent = np.isnan(votes) & expected[:, None]
    complete = np.flatnonzero(present(answers) & ~absent.any(axis=0))
    incomplete = np.flatnonzero(present(answers) & absent.any(axis=0))
    if not len(incomplete):
        return answers
    reference = complete[:: 1 + len(complete) // MAX_REFERENCE_ITEMS]
    patterns, pattern_of = np.unique(absent[:, incomplete], axis=1, return_inverse=True)
    shifts = np.zeros(patterns.shape[1])
    for number, pattern in enumerate(patterns.T):
        without = combine(np.where(pattern[:, None], np.nan, votes[:, reference]), median, weights)
        changes = (answers[reference] - without)[present(without)]
        if len(changes) >= MIN_GROUPS:
            shifts[number] = changes.mean()
    answers[incomplete] += shifts[pattern_of.ravel()]
    return answers
