"""Which judges to use: the cheapest panel that agrees with people nearly as well as the best."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from judges.backends.prices import dollars
from judges.pairs.preferences import Preferences
from judges.scores.answers import Answers
from judges.scores.usage import member_price
from judges.selection.alt_test import alt_test_frame
from judges.selection.candidates import Candidates, from_pairs, from_scores
from judges.selection.tables import ALT_TEST, SELECTION
from judges.spec.judge import VOTING
from judges.spec.panel import TaskPanel
from judges.stats.plans import PanelPlan
from judges.stats.selection import PlanKind, TriedPlan, choose, stated, try_plans
from judges.study.manifest import SelectOptions

_PER_CALL = 1e-9  # dollars; among judges that cost nothing, fewer calls are cheaper


@dataclass(frozen=True)
class Selection:
    candidates: Candidates
    tried: dict[PlanKind, TriedPlan]
    chosen: PlanKind
    unpriced: list[str]
    options: SelectOptions
    frames: dict[str, pl.DataFrame]

    @property
    def had_enough_labels(self) -> bool:
        return PlanKind.BEST_SINGLE in self.tried

    @property
    def panel(self) -> TaskPanel:
        """The chosen plan. With too few labels to choose by, it is the study's panel as it is."""
        candidates, plan = self.candidates, self.tried[self.chosen].plan
        stored = candidates.study_votes.entry.panel
        if not self.had_enough_labels and stored.voters:
            return stored.only(stored.with_role(*VOTING))
        weights = dict(zip(plan.primaries, plan.weights, strict=False))
        judges = {}
        for number in (*plan.primaries, *plan.arbiters):
            label = candidates.labels[number]
            seat = {"role": "arbiter" if number in plan.arbiters else "primary", "weight": weights.get(number, 1.0)}
            judges[label] = candidates.study_votes.judges[label].judge.model_copy(update=seat)
        return TaskPanel(judges, candidates.aggregate, dispute_gap=plan.gap if plan.arbiters else None)


def select_panel(answers: Answers, preferences: Preferences | None, options: SelectOptions) -> Selection | None:
    """By the scores if they have labels, and else by the pairs. It is None where neither has."""
    candidates = None if options.pairs else from_scores(answers, options.against)
    if candidates is None and preferences:
        candidates = from_pairs(preferences, options.against)
    if candidates is None:
        return None
    calls = np.array([candidates.calls(label) for label in candidates.labels], dtype=float)
    prices = np.array([_dollars_per_item(candidates, label, options) for label in candidates.labels], dtype=float)
    unpriced = [label for label, price in zip(candidates.labels, prices, strict=True) if np.isnan(price)]
    costs = calls if unpriced else prices + _PER_CALL * calls
    tried = try_plans(candidates.votes, candidates.measure, costs, candidates.groups, options.within)
    chosen = choose(tried, options.within)
    expected = stated(chosen, tried, candidates.measure, candidates.groups, options.within)
    rows = [
        (
            kind.value,
            _named(each.plan, candidates.labels),
            *(expected if kind is chosen else (each.agreement.value, *each.interval)),
            candidates.votes.cost(each.plan, calls),
            candidates.votes.cost(each.plan, prices),
            kind is chosen,
            len(candidates.groups),
            each.agreement.value,
        )
        for kind, each in tried.items()
    ]
    frames = {
        SELECTION.name: SELECTION.frame(rows),
        ALT_TEST.name: alt_test_frame(answers, preferences, options.epsilon),
    }
    return Selection(candidates, tried, chosen, unpriced, options, frames)


def _dollars_per_item(candidates: Candidates, label: str, options: SelectOptions) -> float | None:
    price = options.prices.get(label) or member_price(candidates.study_votes.judges[label])
    return dollars(price, *candidates.tokens(label))


def _named(plan: PanelPlan, labels: list[str]) -> str:
    primaries = [labels[judge] for judge in plan.primaries]
    if len(plan.weights) > 1:
        primaries = [f"{label} ({weight:g})" for label, weight in zip(primaries, plan.weights, strict=True)]
    arbiters = ", ".join(labels[judge] for judge in plan.arbiters)
    return ", ".join(primaries) + (f"; in disputes {arbiters}" if arbiters else "")
