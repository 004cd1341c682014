"""Which systems to compare in the next group, where there are too many to compare each with each."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations, pairwise

import numpy as np

from judges.stats.arrays import MIN_GROUPS
from judges.stats.bradley_terry import Meetings, Strengths, linked_sets

MAX_SYSTEMS_FOR_EVERY_PAIR = 8
MEETINGS_PER_SYSTEM = 2.75  # in a group; a meeting counts for two systems, so each has five or six opponents
_FEWEST_OPPONENTS = 3
_NEAR, _DOUBT = 0.3, 2.0  # neighbours lie within about this much strength, or this many standard errors
_LEAST_WEIGHT = 0.05  # of two systems that are far apart, against 1 for two that are level

Meeting = tuple[int, int]  # the lower number first


def rounds(groups: int) -> list[range]:
    """The places of the groups that are asked about before each new fit. Each round is half as long as all before."""
    ends = [0]
    while ends[-1] < groups:
        ends.append(min(groups, max(MIN_GROUPS, math.ceil(1.5 * ends[-1]))))
    return [range(start, end) for start, end in pairwise(ends)]


class Matchmaker:
    """Chooses by the meetings of earlier groups alone. A group's own verdicts never decide which of its pairs count.

    Asking only about next neighbours would stop correcting two systems that luck had put far apart, and so would
    stretch the strengths. The weights therefore fall slowly.
    """

    def __init__(self, earlier: Meetings) -> None:
        self._weights = np.ones((earlier.size, earlier.size))  # systems that have not met are wholly in doubt
        for systems in linked_sets(earlier):
            gaps, variances = Strengths(earlier, systems).gaps()
            closeness = np.exp(-(gaps**2) / (2 * (_NEAR**2 + _DOUBT**2 * variances)))
            self._weights[np.ix_(systems, systems)] = _LEAST_WEIGHT + closeness

    def choose(self, systems: Sequence[int], kept: Collection[Meeting], rng: np.random.Generator) -> list[Meeting]:
        """The meetings of one group, starting with those that are `kept` from an earlier command.

        They are drawn by their weights, and each system gets about as many as any other.
        """
        every = list(combinations(sorted(systems), 2))
        if len(systems) <= MAX_SYSTEMS_FOR_EVERY_PAIR:
            return every
        weights = self._weights[tuple(np.transpose(every))]
        drawn = [every[place] for place in np.argsort(rng.exponential(size=len(every)) / weights)]
        chosen = dict.fromkeys(kept)
        met = Counter(system for meeting in kept for system in meeting)
        wanted, most = int(MEETINGS_PER_SYSTEM * len(systems)), 0
        while len(chosen) < wanted:
            most += 1
            for a, b in drawn:
                if len(chosen) < wanted and (a, b) not in chosen and met[a] < most and met[b] < most:
                    chosen[a, b] = None
                    met.update((a, b))
        for a, b in drawn:  # a system that has joined since
            if (a, b) not in chosen and min(met[a], met[b]) < _FEWEST_OPPONENTS:
                chosen[a, b] = None
                met.update((a, b))
        return list(chosen)
