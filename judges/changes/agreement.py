"""Which of two studies' panels agrees better with the same people. docs/methods/changes.md has the method."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

import numpy as np

from judges.changes.contests import RHO, Contest
from judges.changes.systems import MAX_LOST
from judges.output.table import Row
from judges.stats.arrays import LEVEL, Estimate, Floats, Ints, Mask, present
from judges.stats.correlation import rho_change
from judges.stats.means import holm
from judges.stats.paired import mean_change

MIN_LABELS = 20


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"  # by more than the tolerance, beyond chance
    UNCLEAR = "no clear change"
    INCOMPLETE = "incomplete"  # a panel failed on many rated items that the other answered
    TOO_FEW = "too few labels"


def agreement_change(contest: Contest, groups: Ints) -> tuple[float | None, float | None, Estimate]:
    """Each study's agreement on the items that both answered, and the change."""
    both = present(contest.people, contest.old, contest.new)
    if both.sum() < 3:
        return None, None, Estimate(None, int(both.sum()))
    old, new, groups = contest.old[both], contest.new[both], groups[both]
    if contest.measure != RHO:
        return float(old.mean()), float(new.mean()), mean_change(new - old, groups)
    before, after, change = rho_change(old, new, contest.people[both], groups)
    return (None, None, change) if change.value is None else (before, after, change)


def _p_value(change: Estimate, sign: int, margin: float = 0) -> float | None:
    """The two-sided p-value where the change goes this way by more than the margin, and otherwise 1."""
    if change.value is None or change.se is None or change.n < MIN_LABELS:
        return None
    beyond = sign * change.value - margin
    return replace(change, value=beyond).p_value() if beyond > 0 else 1.0


def _failed(answers: Floats, contest: Contest, asked: Mask) -> int:
    return int((asked & present(contest.people) & ~present(answers)).sum())


def agreement_rows(contests: Sequence[Contest], groups: Ints, asked: Mask, tolerance: float) -> list[Row]:
    """A row for each contest, with Holm's correction over them. `asked` marks the items that both panels were given."""
    found = [agreement_change(contest, groups) for contest in contests]
    rose = holm([_p_value(change, 1) for *_, change in found])
    fell = holm([_p_value(change, -1, tolerance) for *_, change in found])
    rows = []
    for contest, (old, new, change), p_better, p_worse in zip(contests, found, rose, fell, strict=True):
        row = {"dimension": contest.dimension, "measure": contest.measure, "old": old, "new": new}
        widest = 2 if contest.measure == RHO else 1
        row |= change.columns("change", -widest, widest)
        failed_in_one = asked & present(contest.people) & (present(contest.old) != present(contest.new))
        outcome = Outcome.UNCLEAR
        if p_better is None or p_worse is None:
            outcome = Outcome.TOO_FEW
        elif p_worse < 1 - LEVEL:
            outcome = Outcome.WORSE
        elif np.sum(failed_in_one) > MAX_LOST * change.n:
            outcome = Outcome.INCOMPLETE
        elif p_better < 1 - LEVEL:
            outcome = Outcome.BETTER
        failures = {f"{side}_failed": _failed(getattr(contest, side), contest, asked) for side in ("old", "new")}
        rows.append(row | failures | {"outcome": outcome.value})
    return rows
