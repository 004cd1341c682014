"""Audits of choices and yes/no answers: the share that flip under an alteration, beyond those of a plain re-run."""

import numpy as np

from judges.auditing.evidence import Evidence
from judges.auditing.measurement import Measurement, Reason, clearly_above
from judges.stats.arrays import Floats, present
from judges.stats.diagnosis import is_constant
from judges.stats.paired import change_with_room


def flips(evidence: Evidence, variant: str, dimension: str, beyond_a_rerun: bool, tolerance: float) -> Measurement:
    ratings = evidence.ratings
    column = list(ratings.task.dimensions).index(dimension)
    plain = ratings.scores[evidence.label][:, column]
    # One answer for every item may well be right. Where a task has scores, those tell whether the judge reads at all.
    found = Measurement(constant=is_constant(plain) and not ratings.task.scales)
    if variant not in evidence.altered:
        found.untestable = Reason.IMPORTED
        return found
    if not evidence.altered[variant].variant.ids:
        found.untestable = Reason.NOTHING_CHANGED
        return found

    altered = evidence.altered[variant].answers[:, column]
    asked = np.isin(ratings.ids, evidence.altered[variant].variant.ids)
    flipped = _differs(altered, plain)
    by_chance = np.zeros(len(plain))
    if beyond_a_rerun and evidence.rerun:
        by_chance = _differs(evidence.altered[evidence.rerun].answers[:, column], plain)
        asked &= np.isin(ratings.ids, evidence.altered[evidence.rerun].variant.ids)
    excess = flipped - by_chance
    counted = present(excess)
    found.asked = int(asked.sum())
    found.failed = found.asked - int(counted.sum())
    found.estimate = change_with_room(excess, np.ones(len(excess)), ratings.groups)
    found.variant = variant
    found.moved_most = evidence.largest(excess)
    if not counted.any():
        return found
    if not beyond_a_rerun:
        found.figures["exact_match"] = 1 - float(flipped[counted].mean())
        return found
    found.figures["flipped"] = float(flipped[counted].mean())
    found.figures["rerun_flipped"] = float(by_chance[counted].mean())
    if lost := int((asked & present(by_chance) & ~present(altered)).sum()):
        found.extremes = [float((excess[counted].sum() + lost) / (counted.sum() + lost))]  # had they all flipped
    _look_at_shares(found, plain, altered, evidence, tolerance)
    return found


def _differs(first: Floats, second: Floats) -> Floats:
    return np.where(present(first, second), first != second, np.nan)


def _look_at_shares(found: Measurement, plain: Floats, altered: Floats, evidence: Evidence, tolerance: float) -> None:
    """How far the alteration drives answers towards one of them, among the items that had room to move there.

    Few answers flip where nearly all are that one already, and a judge that answers at random flips no more often.
    """
    both = present(plain, altered)
    gains = []
    for answer in np.unique(altered[both]):
        gain = np.where(both, (altered == answer) * 1.0 - (plain == answer), np.nan)
        room = ((altered != answer) | (plain != answer)) * 1.0
        gains.append(change_with_room(gain, room, evidence.ratings.groups))
    largest = max(gains, key=lambda estimate: (clearly_above(estimate, tolerance), estimate.value or 0.0))
    found.figures["share_shift"] = largest.value
    if clearly_above(largest, tolerance):
        found.doubt = Reason.SHARES_SHIFT
