"""Dropping systems as the scores come in, with a guarantee that survives looking again and again."""

import math
from collections.abc import Iterator

from scipy.special import stdtr

from judges.stats.arrays import LEVEL, TINY, Floats, present

FIRST_LOOK = 8
_PRIOR_PRECISION = 2.0  # tunes for gaps near 0.7 deviations; any value keeps the guarantee


def looks(groups: int) -> Iterator[int]:
    """How many groups have been scored at each look. Steps grow, so that a long run keeps its servers full."""
    seen = 0
    while seen < groups:
        seen = min(groups, max(FIRST_LOOK, seen + max(2, seen // 10)))
        yield seen


def evidence(differences: Floats) -> float:
    """The log of an e-value against "the mean is at most zero": Lai's mixture t-test, one-sided.

    By Ville's inequality it ever reaches log(1 / a) with probability at most a, for normal differences.
    """
    n, total, squares = len(differences), differences.sum(), differences @ differences
    if n < FIRST_LOOK or total < TINY:
        return -math.inf
    weight = n + _PRIOR_PRECISION
    left = weight * squares - total**2
    both_sides = 0.5 * math.log(_PRIOR_PRECISION / weight) + n / 2 * math.log(weight * squares / left)
    return both_sides + math.log(2 * stdtr(n, total * math.sqrt(n / left)))


def beaten(scores: Floats, alive: list[int]) -> list[int]:
    """The live systems that another live one surely beats. `scores` has a row per system and a column per group.

    The best system has one comparison with each other system, so each gets that share of the 5%.
    """
    bar = math.log(max(len(scores) - 1, 1) / (1 - LEVEL))
    lost = [
        b
        for b in alive
        if any(evidence((scores[a] - scores[b])[present(scores[a], scores[b])]) >= bar for a in alive if a != b)
    ]
    return lost if len(lost) < len(alive) else []
