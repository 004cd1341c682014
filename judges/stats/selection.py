"""Choosing a plan of each kind, and measuring that choice on groups that it has not seen."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from functools import cache, lru_cache
from itertools import combinations

import numpy as np
import scipy  # which loads `optimize` when it is first used
from scipy.special import ndtri

from judges.stats.arrays import LEVEL, Estimate, Floats, Ints, Mask
from judges.stats.means import from_influence
from judges.stats.plans import JudgeRows, LabelledVotes, Measure, PanelPlan

FOLDS = 10
MAX_SUBSET = 7
MAX_CASCADE, _MAX_PRIMARIES = 5, 2
MIN_ITEMS, MIN_GROUPS_TO_CHOOSE = 50, 10
_CACHED_MARKS = 20_000_000  # 160 MB
_PICKS = 200
_LEAST_WEIGHT = 0.02  # of the whole; a judge with less is not worth its calls


class PlanKind(StrEnum):
    BEST_SINGLE = "best_single"
    ALL = "all"
    WEIGHTED = "weighted"
    SUBSET = "subset"
    CASCADE = "cascade"


def has_enough_labels(groups: Ints) -> bool:
    return len(groups) >= MIN_ITEMS and len(np.unique(groups)) >= MIN_GROUPS_TO_CHOOSE


class Search:
    """The plans are fitted to all the labels. The agreement of each kind comes from cross-validating the whole search.

    With too few labels, the one plan is that of all the judges.
    """

    def __init__(self, votes: LabelledVotes, measure: Measure, costs: Floats, groups: Ints, within: float) -> None:
        """`costs` are each judge's for one item. Plans that agree `within` this of each other count as equals."""
        self._votes = votes
        self._measure = measure
        self._costs = costs
        self._groups = np.unique(groups, return_inverse=True)[1]
        self._within = within
        self._everyone = tuple(range(len(costs)))
        # A plan's answers are the same in every fold.
        self._marks = lru_cache(_CACHED_MARKS // len(groups))(lambda plan: measure.marks(votes.answers(plan)))
        self.cost = cache(lambda plan: round(votes.cost(plan, costs), 12))

        self.has_enough_labels = has_enough_labels(groups)
        self.plans = self._fit(np.ones(len(groups), dtype=bool))
        # Each item's mark, from the plan that was chosen without its group.
        self._held_out = {kind: np.zeros(len(groups)) for kind in self.plans}
        fold_of = (np.random.default_rng(0).permutation(self._groups.max() + 1) % FOLDS)[self._groups]
        self._folds = [(fold_of == fold, self._fit(fold_of != fold)) for fold in range(FOLDS)]
        for rows, plans in self._folds:
            for kind, plan in plans.items():
                self._held_out[kind][rows] = self._marks(plan)[rows]
        self._marks.cache_clear()
        self.agreement = {kind: measure.estimate(marks, groups) for kind, marks in self._held_out.items()}
        self.chosen = self._pick({kind: found.value or 0 for kind, found in self.agreement.items()})

    # The figures

    def fitted(self, kind: PlanKind) -> float:
        """A plan's own agreement on all the labels, which choosing it has flattered."""
        return self._value(self.plans[kind], np.ones(len(self._groups), dtype=bool))

    def gain(self, kind: PlanKind) -> Estimate:
        """Over the best single judge."""
        ours, single = (self._measure.influence(self._held_out[each]) for each in (kind, PlanKind.BEST_SINGLE))
        gained = (self.agreement[kind].value or 0) - (self.agreement[PlanKind.BEST_SINGLE].value or 0)
        return from_influence(gained, ours - single, self._groups)

    def stated(self, kind: PlanKind) -> tuple[float, float | None, float | None]:
        """The agreement to expect, and its interval.

        One plan is picked for its figure, so the intervals are widened until all hold together (Bonferroni).
        """
        value, (low, high) = self.agreement[kind].value or 0, self.agreement[kind].interval()
        luck = self._luck() if kind is self.chosen and len(self.plans) > 1 else 0
        if low is None or high is None:
            return value - luck, None, None
        wider = float(ndtri((1 - LEVEL) / 2 / len(self.plans)) / ndtri((1 - LEVEL) / 2))
        low, high = value - wider * (value - low), value + wider * (high - value)
        return value - luck, max(low - luck, self._measure.floor), min(high, 1.0)

    def held_out_answers(self) -> Floats:
        """Each item's answers from the plan that the other folds lead to: its kind, its judges and their weights."""
        answers = np.full(self._votes.given.shape[1:], np.nan)
        for rows, plans in self._folds:
            if rows.any():
                kind = self._pick({kind: self._measure.value(marks, ~rows) for kind, marks in self._held_out.items()})
                answers[rows] = self._votes.answers(plans[kind])[rows]
        return answers

    def _pick(self, values: Mapping[PlanKind, float]) -> PlanKind:
        """The cheapest plan that agrees nearly as well as the best."""
        near = [kind for kind in values if values[kind] >= max(values.values()) - self._within]
        return min(near, key=lambda kind: (self.cost(self.plans[kind]), -values[kind]))

    def _luck(self) -> float:
        """How much the chosen plan's figure is flattered by its having been picked for it.

        The pick is made again and again on a random half of the groups. On the other half, the plan that was picked
        from all of them does better than those picks, by about that much.
        """
        rng, size, value = np.random.default_rng(0), self._groups.max() + 1, self._measure.value
        gaps = []
        for _ in range(_PICKS):
            seen = (rng.permutation(size) < size / 2)[self._groups]
            picked = self._pick({kind: value(marks, seen) for kind, marks in self._held_out.items()})
            gaps.append(value(self._held_out[self.chosen], ~seen) - value(self._held_out[picked], ~seen))
        return max(float(np.mean(gaps)), 0.0)

    # The fit

    def _fit(self, rows: Mask) -> dict[PlanKind, PanelPlan]:
        """The plan of each kind that these rows suggest."""
        if not self.has_enough_labels:
            return {PlanKind.ALL: PanelPlan(self._everyone)}
        ranked = sorted(self._everyone, key=lambda judge: (-self._value(PanelPlan((judge,)), rows), self._costs[judge]))
        found = {PlanKind.BEST_SINGLE: PanelPlan((ranked[0],)), PlanKind.ALL: PanelPlan(self._everyone)}
        if len(ranked) == 1:
            return found
        cheaper = [judge for judge in ranked if self._costs[judge] < self._costs[ranked[0]]]
        orders = [tuple(ranked[:MAX_SUBSET]), self._forward(ranked, rows), self._forward(cheaper, rows)]
        subsets = [PanelPlan((judge,)) for judge in ranked]
        subsets += [_together(order[:size]) for order in orders for size in range(2, len(order) + 1)]
        subsets = [plan for plan in subsets if plan != found[PlanKind.ALL]]
        cascades = [plan for order in dict.fromkeys(orders) for plan in self._cascades(order[:MAX_CASCADE])]
        to_match = max(self._value(plan, rows) for plan in [*subsets, found[PlanKind.ALL]])
        found[PlanKind.WEIGHTED] = self._weighted(rows)
        found[PlanKind.SUBSET] = self._cheapest(subsets, to_match, rows)
        if len(ranked) > self._votes.fewest_primaries:
            found[PlanKind.CASCADE] = self._cheapest(cascades, to_match, rows)
        return found

    def _value(self, plan: PanelPlan, rows: Mask) -> float:
        return self._measure.value(self._marks(plan), rows)

    def _forward(self, judges: Sequence[int], rows: Mask) -> JudgeRows:
        """Add the judge that helps most, again and again. It goes on past a loss, since two voters can only tie."""
        order: JudgeRows = ()
        left = list(judges)
        while left and len(order) < MAX_SUBSET:
            values = [self._value(_together((*order, judge)), rows) for judge in left]
            order += (left.pop(int(np.argmax(values))),)
        return order

    def _cascades(self, order: JudgeRows) -> Iterable[PanelPlan]:
        for size in range(self._votes.fewest_primaries, _MAX_PRIMARIES + 1):
            for primaries in combinations(sorted(order), size):
                rest = [judge for judge in order if judge not in primaries]
                for gap in self._votes.gaps(primaries):
                    yield from (PanelPlan(primaries, tuple(sorted(rest[:n])), gap) for n in range(1, len(rest) + 1))

    def _cheapest(self, plans: list[PanelPlan], to_match: float, rows: Mask) -> PanelPlan:
        """The cheapest that comes near `to_match`, or else the best. Half of `within` is left for the last choice."""
        values = {plan: self._value(plan, rows) for plan in plans}
        enough = min(to_match - self._within / 2, max(values.values()))
        return min(
            (plan for plan in plans if values[plan] >= enough), key=lambda plan: (self.cost(plan), -values[plan])
        )

    def _weighted(self, rows: Mask) -> PanelPlan:
        """Least squares with no negative weight. The weights are rounded as a panel file will have them."""
        weights = scipy.optimize.nnls(*self._measure.regression(self._votes.given, rows))[0]
        kept = np.flatnonzero(weights > _LEAST_WEIGHT * weights.sum())
        if not len(kept):
            return PanelPlan(self._everyone)
        return PanelPlan(tuple(kept.tolist()), weights=tuple(np.round(weights[kept] / weights[kept].sum(), 2).tolist()))


def _together(judges: Iterable[int]) -> PanelPlan:
    return PanelPlan(tuple(sorted(judges)))
