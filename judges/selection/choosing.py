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
from judges.stats.arrays import Floats
from judges.stats.plans import Plan
from judges.stats.selection import Kind, Tried, choose, stated, try_plans
from judges.study.manifest import Selecting

_SELECTION: dict[str, type] = {
    "plan": str,
    "judges": str,
    "agreement": float,
    "ci_low": float,
    "ci_high": float,
    "calls": float,
    "dollars": float,
    "chosen": bool,
    "n": int,
    "held_out": float,
}
_PER_CALL = 1e-9  # dollars; among judges that cost nothing, fewer calls are cheaper


@dataclass(frozen=True)
class Selection:
    candidates: Candidates
    tried: dict[Kind, Tried]
    chosen: Kind
    unpriced: list[str]
    options: Selecting
    frames: dict[str, pl.DataFrame]


def select_panel(answers: Answers, preferences: Preferences | None, options: Selecting) -> Selection | None:
    """By the scores if they have labels, and else by the pairs. It is None where neither has."""
    candidates = None if options.pairs else from_scores(answers, options.against)
    if candidates is None and preferences:
        candidates = from_pairs(preferences, options.against)
    if candidates is None:
        return None
    prices = _dollars_per_item(candidates, options)
    unpriced = [label for label, price in zip(candidates.labels, prices, strict=True) if np.isnan(price)]
    costs = candidates.calls if unpriced else prices + _PER_CALL * candidates.calls
    tried = try_plans(candidates.votes, candidates.measure, costs, candidates.groups, options.within)
    chosen = choose(tried, options.within)
    expected = stated(chosen, tried, candidates.measure, candidates.groups, options.within)
    rows = [
        (
            kind.value,
            _named(each.plan, candidates.labels),
            *(expected if kind is chosen else (each.agreement.value, *each.interval)),
            candidates.votes.cost(each.plan, candidates.calls),
            candidates.votes.cost(each.plan, prices),
            kind is chosen,
            len(candidates.groups),
            each.agreement.value,
        )
        for kind, each in tried.items()
    ]
    frames = {
        "selection": pl.DataFrame(rows, _SELECTION, orient="row").fill_nan(None),
        "alt_test": alt_test_frame(answers, preferences, options.epsilon),
    }
    return Selection(candidates, tried, chosen, unpriced, options, frames)


def _dollars_per_item(candidates: Candidates, options: Selecting) -> Floats:
    prices = [options.prices.get(label) or member_price(candidates.entry.judges[label]) for label in candidates.labels]
    return np.array([dollars(price, *used) for price, used in zip(prices, candidates.tokens, strict=True)], dtype=float)


def _named(plan: Plan, labels: list[str]) -> str:
    primaries = [labels[judge] for judge in plan.primaries]
    if len(plan.weights) > 1:
        primaries = [f"{label} ({weight:g})" for label, weight in zip(primaries, plan.weights, strict=True)]
    arbiters = ", ".join(labels[judge] for judge in plan.arbiters)
    return ", ".join(primaries) + (f"; in disputes {arbiters}" if arbiters else "")
