"""From a gate's ruling to a command's exit status."""

from collections.abc import Mapping

from judges.api.result import DONE, GATE_FAILED, UNFINISHED, Result
from judges.auditing.gates import Gate
from judges.engine.outcome import Tally

GATE_STATUS = {Gate.PASSED: DONE, Gate.UNDECIDED: UNFINISHED, Gate.FAILED: GATE_FAILED}


def unfinished_calls(tallies: Mapping[str, Tally]) -> tuple[int, int]:
    """How many failed, and how many were not asked."""
    return sum(tally.failed for tally in tallies.values()), sum(tally.not_asked for tally in tallies.values())


def as_dry_run(result: Result, gate: bool) -> Result:
    """A dry run tests nothing, so it passes no gate."""
    if gate:
        result.summary.append(f"{Gate.UNDECIDED}: a dry run tests nothing.")
        result.status = UNFINISHED
    return result
