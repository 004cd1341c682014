"""Which systems to compare in the next group, where there are too many to compare each with each."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations, pairwise

import numpy as np

from judges.stats.arrays import MIN_GROUPS
from judges.stats.bradley_terry import Meetings, Strengths, linked_sets

MAX_SYSTEMS_FOR_EVERY_PAIR = 8
MEETINGS_PER_SYSTEM = 2.5  # in a group; each meeting counts for two systems, so each has five opponents
_LEAST_WEIGHT = 0.02  # of two systems that are far apart, against 1 for two that are level

Meeting = tuple[int, int]  # the lower number first


def rounds(groups: int) -> list[range]:
    """The places of the groups that are asked about before each new fit. Each round is half as long as all before."""
    ends = [0]
    while ends[-1] < groups:
        ends.append(min(groups, max(MIN_GROUPS, math.ceil(1.5 * ends[-1]))))
    return [range(start, end) for start, end in pairwise(ends)]


class Matchmaker:
    """Chooses by the meetings of earlier groups alone. A group's own verdicts never decide which of its pairs count."""

    def __init__(self, earlier: Meetings) -> None:
        self._strengths = np.zeros(earlier.size)
        self._weights = np.ones((earlier.size, earlier.size))  # systems that have not met are wholly in doubt
        for systems in linked_sets(earlier):
            fit = Strengths(earlier, systems)
            self._strengths[systems] = [fit.value(system) for system in systems]
            self._weights[np.ix_(systems, systems)] = _LEAST_WEIGHT + np.exp(-(fit.separations() ** 2) / 8)

    def choose(self, systems: Sequence[int], kept: Collection[Meeting], rng: np.random.Generator) -> list[Meeting]:
        """The meetings of one group, starting with those that are `kept` from an earlier command.

        Each system meets its neighbours in the order so far. The rest are drawn, mostly among the pairs in doubt.
        """
        every = list(combinations(sorted(systems), 2))
        if len(systems) <= MAX_SYSTEMS_FOR_EVERY_PAIR:
            return every
        in_order = sorted(rng.permutation(systems).tolist(), key=lambda system: self._strengths[system])
        weights = self._weights[tuple(np.transpose(every))]
        drawn = [every[place] for place in np.argsort(rng.exponential(size=len(every)) / weights)]
        chosen = dict.fromkeys(kept)
        met = Counter(system for meeting in kept for system in meeting)
        for a, b in pairwise(in_order):
            if not met[a] or not met[b]:
                chosen[min(a, b), max(a, b)] = None
        for meeting in drawn:
            if len(chosen) >= int(MEETINGS_PER_SYSTEM * len(systems)):
                break
            chosen[meeting] = None
        return list(chosen)
