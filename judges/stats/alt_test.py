"""The alternative annotator test (Calderon, Reichart and Dror, 2025): can a judge stand in for one of the people?

Each person is left out in turn. On each item, that person and the judge are scored by how well they match the others.
"""

from dataclasses import dataclass

import numpy as np

from judges.stats.arrays import Estimate, Floats, Ints, present
from judges.stats.means import mean

MIN_PEOPLE = 3
MIN_ITEMS = 30  # for each person who is left out
_FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True)
class AltTest:
    winning_rate: float  # the share of the people whom the judge is shown to match, less epsilon
    advantage: float  # the chance that the judge does at least as well as a person on an item
    people: int
    n: int  # the items that the judge and two or more people answered

    @property
    def passed(self) -> bool:
        return self.winning_rate >= 0.5


def alt_test(
    judge: Floats, people: Floats, nominal: bool, epsilon: float, groups: Ints | None = None
) -> AltTest | None:
    """`people` has a row for each person. It is None where fewer than three of them share enough items.

    The items of a group are one draw. With no `groups`, each item is, as the authors have it.
    """
    usable = present(judge) & ((~np.isnan(people)).sum(axis=0) > 1)
    p_values, advantages = [], []
    for number, person in enumerate(people):
        own = usable & present(person)
        if own.sum() < MIN_ITEMS:
            continue
        others = np.delete(people[:, own], number, axis=0)
        lead = np.sign(np.round(_match(judge[own], others, nominal) - _match(person[own], others, nominal), 9))
        p_values.append(_p_below(mean(-lead, None if groups is None else groups[own]), epsilon))
        advantages.append(np.mean(lead >= 0))
    if len(p_values) < MIN_PEOPLE:
        return None
    return AltTest(_discoveries(p_values) / len(p_values), float(np.mean(advantages)), len(p_values), int(usable.sum()))


def _discoveries(p_values: list[float]) -> int:
    """How many hold under Benjamini and Yekutieli's rule. Importing scipy's would add a second to every command."""
    ranks = np.arange(1, len(p_values) + 1)
    limits = _FALSE_DISCOVERIES * ranks / len(p_values) / np.sum(1 / ranks)
    return int(ranks[np.sort(p_values) <= limits].max(initial=0))


def _match(answers: Floats, others: Floats, nominal: bool) -> Floats:
    """How many of the others gave the same answer, or minus the mean squared distance from theirs."""
    if nominal:
        return np.asarray((others == answers).sum(axis=0), dtype=float)
    return np.asarray(-np.nanmean((others - answers) ** 2, axis=0))


def _p_below(estimate: Estimate, limit: float) -> float:
    """The one-sided t-test that a mean is below a limit."""
    if estimate.se is None:
        return 1.0
    distance = (estimate.value or 0) - limit
    both_sides = Estimate(distance, estimate.n, estimate.se, estimate.df).p_value() or 0
    return both_sides / 2 if distance < 0 else 1 - both_sides / 2
