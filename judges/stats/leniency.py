"""The panel's answers where some of its members are absent."""

import numpy as np

from judges.stats.aggregate import Weights, combine, with_gaps_at
from judges.stats.arrays import MIN_GROUPS, Floats, Mask, ScoreRange, present

MAX_REFERENCE_ITEMS = 2000


def as_if_complete(votes: Floats, expected: Mask, scale: ScoreRange, median: bool, weights: Weights = ()) -> Floats:
    """The panel's answers to (judges, items) votes, allowing for the leniency of absent judges.

    `expected` marks the judges who should have voted on every item. Where some did not, the answer moves by as much
    as their votes move it, on average, on the items that have them all. That needs five such items. No answer
    moves to where no vote of theirs could put it.
    """
    answers = combine(votes, median, weights)
    absent = np.isnan(votes) & expected[:, None]
    complete = np.flatnonzero(present(answers) & ~absent.any(axis=0))
    incomplete = np.flatnonzero(present(answers) & absent.any(axis=0))
    if not len(incomplete):
        return answers
    reference = complete[:: 1 + len(complete) // MAX_REFERENCE_ITEMS]
    patterns, pattern_of = np.unique(absent[:, incomplete], axis=1, return_inverse=True)
    for number, pattern in enumerate(patterns.T):
        thinned = np.where(pattern[:, None], np.nan, votes[:, reference])
        without = combine(thinned, median, weights)
        known = present(without)
        if known.sum() < MIN_GROUPS:
            continue
        change = float(np.mean((answers[reference] - without)[known]))
        end = scale[change > 0]
        rooms = np.abs(with_gaps_at(end, thinned, expected, median, weights) - without)[known]
        step = _step_for_mean(abs(change), rooms)
        own = incomplete[pattern_of.ravel() == number]
        answers[own] += np.clip(with_gaps_at(end, votes[:, own], expected, median, weights) - answers[own], -step, step)
    return answers


def _step_for_mean(wanted: float, rooms: Floats) -> float:
    """The step that moves some answers by this much on average, where none can move further than its room."""
    rooms = np.sort(rooms)
    moved = (rooms.cumsum() + rooms * np.arange(len(rooms))[::-1]) / len(rooms)  # by a step as long as each room
    return float(np.interp(wanted, [0, *moved], [0, *rooms]))
