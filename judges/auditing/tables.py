"""The result tables of audits. Each kind of audit declares its own columns of the findings."""

from judges.auditing.kinds import BUILT_IN
from judges.output.common_columns import DIMENSION, INTERVAL, ITEM_ID, ONE_JUDGE, OUTCOME, P_HOLM, N
from judges.output.table import Column, Table

_OF_KINDS = {column.name: column for audit in BUILT_IN for column in audit.figures}


def _placed(*names: str) -> list[Column]:
    """Columns that have been released keep their places, and the others follow at the end."""
    return [_OF_KINDS.pop(name) for name in names]


AUDIT = Column("audit", str, "The test.", names_row=True)
EFFECT = Column(
    "effect",
    float,
    "The mean change that the alteration causes, in scale points or in shares of answers or pairs.",
    blank="the test could not be made, or no item had room to move",
)
N_TESTED = N.but("The number of items or pairs that the effect rests on.", blank="the test could not be made")
FAILED_CALLS = Column("failed_calls", int, "The items that lack one of their two answers.", blank="no call failed")

FINDINGS = Table(
    "findings", "Findings", "A row for each judge, audit and dimension.", folder="bias_audit", keep_empty=True
).with_columns(
    ONE_JUDGE,
    AUDIT,
    DIMENSION,
    EFFECT,
    INTERVAL,
    N_TESTED,
    OUTCOME,
    Column("advice", str, "What to do about the outcome."),
    Column("tolerance", float, "The size from which an effect matters."),
    P_HOLM.but(blank="the outcome goes by the interval alone, or there is none"),
    Column(
        "sample_needed",
        int,
        "The sample that would settle an inconclusive test four times in five, if the effect stays as it is.",
    ),
    FAILED_CALLS,
    Column("exact_match", float, "The share of all items whose answer did not change."),
    Column("mean_abs_change", float, "The mean size of the change, up or down, over all items."),
    *_placed("rerun_abs_change", "rho_pooled", "rho_within", "by_damage"),
    Column("moved_most", str, "The three items that moved most in the direction of the effect."),
    Column("no_room", int, "The items left out because both of their scores lay at the end of the scale."),
    *_placed("by_padding", "unshared_length_effect", "taste_sd", "rise_over_plain"),
    Column("flipped", float, "The share of choices or yes/no answers that flip under the alteration."),
    Column("rerun_flipped", float, "The share that flip in a plain re-run."),
    Column("share_shift", float, "The largest net move towards one answer, among the items with room to move."),
    Column("observed", str, "A sentence that says what was changed, and which way and how far the answers moved."),
    *_OF_KINDS.values(),
)

_PARTS = {
    "answer": "The judge's answer",
    "text": "The judged text, if it changed,",
    "order": "The order of the blocks and the dimensions, if it changed,",
    "reason": "The judge's reason",
}
EXAMPLES = FINDINGS.like(
    "examples", "Examples", "The items that show each audit's worst finding best.", columns=()
).with_columns(
    ONE_JUDGE,
    AUDIT,
    DIMENSION,
    ITEM_ID,
    *(
        Column(f"{part}_{side}", str, f"{what} {side} the alteration.", blank="")
        for part, what in _PARTS.items()
        for side in ("before", "after")
    ),
)

TABLES = (FINDINGS, EXAMPLES)

SCORECARD = Table(
    "scorecard", "Scorecard", "One judge's findings, as they are shown.", folder=None, printed_rows=1000
).with_columns(
    AUDIT,
    DIMENSION,
    EFFECT,
    INTERVAL,
    N_TESTED,
    FAILED_CALLS,
    OUTCOME,
    Column("beside", str, "Further figures that belong to this test.", blank=""),
)
