"""What the audits that reverse an order share."""

from judges.auditing.evidence import Evidence
from judges.auditing.kinds.base import Audit
from judges.auditing.measurement import Measurement, Reason, Rule, clearly_above
from judges.stats.paired import shifts_by_system

SYSTEMS_P = 0.001  # strict, since the noise of a fair judge alone often sets two systems a tolerance apart


class Reordering(Audit):
    """Rises and falls may cancel in the mean, so the systems and the unsigned change are looked at too.

    Neither can fail a judge: a deterministic one repeats itself exactly, yet may jitter with any change of prompt.
    """

    rule = Rule.EITHER_WAY

    def measure(self, evidence: Evidence, dimension: str) -> list[Measurement]:
        found = evidence.change(self.name, dimension, self.rule)
        if found.untestable:
            return [found]
        ratings = evidence.ratings
        tolerance = self.points(ratings.task, dimension)
        change = evidence.column(dimension, self.name) - evidence.column(dimension)
        shifts, p_value = shifts_by_system(change, ratings.systems, ratings.groups)
        if p_value < SYSTEMS_P and max(shifts.values()) - min(shifts.values()) > tolerance:
            found.doubt = Reason.SYSTEMS_MOVE_APART
            found.system_shifts = {ratings.system_names[system]: shift for system, shift in shifts.items()}
        elif clearly_above(evidence.beyond_a_rerun(self.name, dimension), tolerance):
            found.doubt = Reason.MOVES_BEYOND_A_RERUN
        return [found]
