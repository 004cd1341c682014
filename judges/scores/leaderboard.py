"""The systems in the order of one score for each item, and the leads among those that can be compared."""

import math
from collections.abc import Iterator

from judges.output.table import Row
from judges.scores.leads import Doubt, doubt_of, ranks_of, rivals
from judges.spec.task import OVERALL
from judges.stats.arrays import Ints, Scale
from judges.stats.means import holm
from judges.stats.ranking import ItemScores, Standings, adjusted_p_values, win_rate
from judges.stats.system_scores import linked_sets, samples
from judges.study.ratings import Ratings


def _score(standings: Standings, system: int) -> float:
    return round(standings.scores[system].value or 0, 10)


class Leaderboard:
    """Systems are given by their numbers. Where shared prompts link them, only a set of most of them is ranked."""

    def __init__(
        self, ratings: Ratings, scores: ItemScores, is_share: bool = False, rows: Ints | slice = slice(None)
    ) -> None:
        """`scores` are overall scores, or else the shares of one answer. Only the items in `rows` count."""
        self.names = ratings.system_names
        self._rows, self._systems, self._groups = rows, ratings.systems[rows], ratings.groups[rows]
        of_systems = samples(scores.values[rows], self._systems, self._groups)
        self.scored_on = [sample.groups for sample in of_systems]  # each system's groups
        scored = ranked = [system for system, groups in enumerate(self.scored_on) if len(groups)]
        self._linked: list[list[int]] = []  # the sets within which prompts are allowed for
        if ratings.has_prompts and len(scored) > 1:
            self._linked = linked_sets(of_systems)
            largest = max(self._linked, key=len, default=[])
            ranked = largest if 2 * len(largest) > len(scored) else []
        self.unranked_sets = [systems for systems in self._linked if systems != ranked]
        self.unranked = sorted(set(scored).difference(ranked))
        scale = (0, 1) if is_share else ratings.task.scale
        self.standings = self.standings_on(scores, scale, is_share or ratings.task.is_share(OVERALL))
        self.ranked = self.best_first(ranked)
        self.scored = self.ranked + self.best_first(self.unranked)
        self.ranks = ranks_of({system: _score(self.standings, system) for system in self.ranked})

    def standings_on(self, scores: ItemScores, scale: Scale, is_share: bool = False) -> Standings:
        """The same systems' figures by other scores, such as those of one dimension."""
        rows = self._rows
        own = ItemScores(scores.values[rows], scores.lowest[rows], scores.highest[rows])
        return Standings(own, self._systems, self._groups, self._linked, scale, is_share)

    def best_first(self, systems: list[int], standings: Standings | None = None) -> list[int]:
        return sorted(systems, key=lambda system: (-_score(standings or self.standings, system), self.names[system]))

    def row(self, system: int, standings: Standings | None = None) -> Row:
        """The columns that every ranking starts with."""
        standings = standings or self.standings
        score, (low, high) = standings.scores[system], standings.interval(system)
        figures = {"score": score.value, "ci_low": low, "ci_high": high, "n": score.n}
        return {"system": self.names[system], "rank": self.ranks.get(system), **figures}

    def leads(self, order: list[int], standings: Standings) -> Iterator[Row]:
        """A lead is tested if both systems are ranked, or are in one other set, with Holm's correction over those."""
        comparable = [self.ranked, *self.unranked_sets]
        set_of = {system: number for number, systems in enumerate(comparable) for system in systems}
        comparisons = {(a, b): standings.compare(a, b) for a, b in rivals(order)}
        tested = {(a, b): each for (a, b), each in comparisons.items() if a in set_of and set_of[a] == set_of.get(b)}
        tests = sum(math.comb(len(systems), 2) for systems in comparable)
        as_scored = [each.as_scored for each in tested.values()]
        plain = holm([test.p_value if test else None for test in as_scored], tests)
        with_unseen = adjusted_p_values(as_scored, tests)
        at_worst = adjusted_p_values([each.at_worst for each in tested.values()], tests)
        results = {}
        for place, (pair, comparison) in enumerate(tested.items()):
            last = Doubt.REVERSED_ON_SHARED if comparison.reversed_on_shared else Doubt.MISSING_ANSWERS
            p_values = {Doubt.CHANCE: plain[place], Doubt.UNSEEN_OUTLIERS: with_unseen[place], last: at_worst[place]}
            results[pair] = {"p_holm": at_worst[place], "reason": doubt_of(p_values)}
        for (a, b), comparison in comparisons.items():
            paired = standings.fit.are_linked(a, b)
            wins, groups = win_rate(standings.fit.samples[a], standings.fit.samples[b], paired)
            yield {
                "system_a": self.names[a],
                "system_b": self.names[b],
                "difference": comparison.difference.value,
                "ci_low": comparison.interval[0],
                "ci_high": comparison.interval[1],
                "win_rate": wins,
                "n": groups,
                "paired": paired,
                **results.get((a, b), {"reason": Doubt.DIFFERENT_PROMPTS}),
            }
