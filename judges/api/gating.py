"""From a gate's ruling to a command's exit status."""

from judges.auditing.gates import Gate
from judges.output.results import DONE, GATE_FAILED, UNFINISHED, Frames

GATE_STATUS = {Gate.PASSED: DONE, Gate.UNDECIDED: UNFINISHED, Gate.FAILED: GATE_FAILED}


def gate_a_dry_run(result: Frames) -> None:
    """A dry run tests nothing, so it passes no gate."""
    result.summary.append(f"{Gate.UNDECIDED}: a dry run tests nothing.")
    result.status = UNFINISHED
