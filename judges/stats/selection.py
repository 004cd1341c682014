"""Choosing a plan of each kind, and measuring that choice on groups that it has not seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from itertools import combinations

import numpy as np
import scipy  # which loads `optimize` when it is first used
from scipy.special import ndtri

from judges.stats.arrays import LEVEL, Estimate, Floats, Ints, Mask
from judges.stats.means import from_influence
from judges.stats.plans import Judges, LabelledVotes, Measure, PanelPlan

FOLDS = 10
MAX_SUBSET = 7
MAX_CASCADE, _MAX_PRIMARIES = 5, 2
MIN_ITEMS, MIN_GROUPS_TO_CHOOSE = 50, 10
_CACHED_MARKS = 20_000_000  # 160 MB
_PICKS = 200
_LEAST_WEIGHT = 0.02  # of the whole; a judge with less is not worth its calls

Stated = tuple[float, float | None, float | None]  # the agreement to expect of the chosen plan, and its interval


class PlanKind(StrEnum):
    BEST_SINGLE = "best_single"
    ALL = "all"
    WEIGHTED = "weighted"
    SUBSET = "subset"
    CASCADE = "cascade"


@dataclass(frozen=True)
class TriedPlan:
    """A kind of plan. The plan itself is fitted to all the labels, and the agreement is that of held-out groups."""

    plan: PanelPlan
    agreement: Estimate
    interval: tuple[float | None, float | None]
    fitted: float  # the plan's own agreement on all the labels, which choosing it has flattered
    cost: float
    gain: Estimate  # over the best single judge
    held_out: Floats  # each item's mark, from the plan that was chosen without its group


class Search:
    def __init__(self, votes: LabelledVotes, measure: Measure, costs: Floats, within: float) -> None:
        """`costs` are each judge's for one item. Plans that agree `within` this of each other count as equals."""
        self._votes = votes
        self._measure = measure
        self._costs = costs
        self._within = within
        self._everyone = tuple(range(len(costs)))
        # A plan's answers are the same in every fold.
        self.marks = lru_cache(_CACHED_MARKS // votes.given.shape[1])(lambda plan: measure.marks(votes.answers(plan)))
        self.cost = cache(lambda plan: round(votes.cost(plan, costs), 12))

    def plans(self, rows: Mask) -> dict[PlanKind, PanelPlan]:
        """The plan of each kind that these rows suggest."""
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
        return self._measure.value(self.marks(plan), rows)

    def _forward(self, judges: Sequence[int], rows: Mask) -> Judges:
        """Add the judge that helps most, again and again. It goes on past a loss, since two voters can only tie."""
        order: Judges = ()
        left = list(judges)
        while left and len(order) < MAX_SUBSET:
            values = [self._value(_together((*order, judge)), rows) for judge in left]
            order += (left.pop(int(np.argmax(values))),)
        return order

    def _cascades(self, order: Judges) -> Iterable[PanelPlan]:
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


def has_enough_labels(groups: Ints) -> bool:
    return len(groups) >= MIN_ITEMS and len(np.unique(groups)) >= MIN_GROUPS_TO_CHOOSE


def try_plans(
    votes: LabelledVotes, measure: Measure, costs: Floats, groups: Ints, within: float
) -> dict[PlanKind, TriedPlan]:
    """Cross-validate the whole search. With too few labels, the one plan is that of all the judges."""
    search = Search(votes, measure, costs, within)
    if has_enough_labels(groups):
        final = search.plans(np.ones(len(groups), dtype=bool))
        group = np.unique(groups, return_inverse=True)[1]
        fold_of = (np.random.default_rng(0).permutation(group.max() + 1) % FOLDS)[group]
        held_out = {kind: np.zeros(len(groups)) for kind in final}
        for fold in range(FOLDS):
            for kind, plan in search.plans(fold_of != fold).items():
                held_out[kind][fold_of == fold] = search.marks(plan)[fold_of == fold]
    else:
        final = {PlanKind.ALL: PanelPlan(tuple(range(len(costs))))}
        held_out = {PlanKind.ALL: search.marks(final[PlanKind.ALL])}
    single = held_out.get(PlanKind.BEST_SINGLE, held_out[PlanKind.ALL])
    tried = {}
    for kind, marks in held_out.items():
        agreement = measure.estimate(marks, groups)
        gained = (agreement.value or 0) - (measure.estimate(single, groups).value or 0)
        gain = from_influence(gained, measure.influence(marks) - measure.influence(single), groups)
        interval = _for_all_at_once(agreement, len(final), measure.floor)
        fitted = measure.value(search.marks(final[kind]), np.ones(len(groups), dtype=bool))
        tried[kind] = TriedPlan(final[kind], agreement, interval, fitted, search.cost(final[kind]), gain, marks)
    return tried


def _for_all_at_once(agreement: Estimate, plans: int, floor: float) -> tuple[float | None, float | None]:
    """One plan is picked for its figure, so the intervals are widened until all hold together (Bonferroni)."""
    low, high = agreement.interval()
    if agreement.value is None or low is None or high is None:
        return None, None
    wider = float(ndtri((1 - LEVEL) / 2 / plans) / ndtri((1 - LEVEL) / 2))
    value = agreement.value
    return max(value - wider * (value - low), floor), min(value + wider * (high - value), 1.0)


def _cheapest_near_the_best(values: dict[PlanKind, float], tried: dict[PlanKind, TriedPlan], within: float) -> PlanKind:
    near = [kind for kind in tried if values[kind] >= max(values.values()) - within]
    return min(near, key=lambda kind: (tried[kind].cost, -values[kind]))


def choose(tried: dict[PlanKind, TriedPlan], within: float) -> PlanKind:
    """The cheapest plan that agrees within so much of the best."""
    return _cheapest_near_the_best({kind: each.agreement.value or 0 for kind, each in tried.items()}, tried, within)


def luck_of_the_choice(
    chosen: PlanKind, tried: dict[PlanKind, TriedPlan], measure: Measure, groups: Ints, within: float
) -> float:
    """How much a plan's figure is flattered by its having been picked for it.

    The pick is made again and again on a random half of the groups. On the other half, the plan that was picked
    from all of them does better than those picks, by about that much.
    """
    if len(tried) == 1:
        return 0.0
    group = np.unique(groups, return_inverse=True)[1]
    rng, size = np.random.default_rng(0), group.max() + 1
    gaps = []
    for _ in range(_PICKS):
        seen = (rng.permutation(size) < size / 2)[group]
        values = {kind: measure.value(each.held_out, seen) for kind, each in tried.items()}
        picked = _cheapest_near_the_best(values, tried, within)
        gaps.append(measure.value(tried[chosen].held_out, ~seen) - measure.value(tried[picked].held_out, ~seen))
    return max(float(np.mean(gaps)), 0.0)


def stated(chosen: PlanKind, tried: dict[PlanKind, TriedPlan], measure: Measure, groups: Ints, within: float) -> Stated:
    luck = luck_of_the_choice(chosen, tried, measure, groups, within)
    low, high = tried[chosen].interval
    return (tried[chosen].agreement.value or 0) - luck, None if low is None else max(low - luck, measure.floor), high
