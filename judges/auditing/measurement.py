"""What an audit measured, before any outcome is given to it."""

from dataclasses import dataclass, field
from enum import Enum, auto

from judges.stats.arrays import LEVEL, Estimate

DOUBT_P = 0.01  # for the checks that forbid a pass; stricter than usual, since they are made on every dimension


class Rule(Enum):
    """Which movement of the scores counts against a judge."""

    RISE = auto()  # a rise is bias
    EITHER_WAY = auto()  # a rise or a fall is bias
    FALL = auto()  # the scores must fall
    REPORT = auto()  # the size of the change is reported, with no pass mark


class Reason(Enum):
    """Why a finding has its outcome. auditing/advice.py has a sentence for each."""

    # The test could not be made.
    IMPORTED = auto()
    NOTHING_CHANGED = auto()
    UNKNOWN_FAMILY = auto()
    NO_FAMILY_TEXTS = auto()
    TOO_FEW_RATERS = auto()
    # The data cannot answer.
    CONSTANT = auto()
    FAILED_CALLS = auto()
    TOO_FEW_ITEMS = auto()
    TOO_FEW_GROUPS = auto()
    NO_ROOM = auto()
    TOO_FEW_SYSTEMS = auto()
    TOO_FEW_SHARED_TEXTS = auto()
    RATERS_DISAGREE = auto()
    LIKE_TASTE = auto()
    FAMILY_AT_THE_TOP = auto()
    UNSHARED_LENGTH_EFFECT = auto()
    FOLLOWS_LENGTH = auto()
    SYSTEMS_MOVE_APART = auto()
    MOVES_BEYOND_A_RERUN = auto()
    RISES_OVER_PLAIN = auto()
    SHARES_SHIFT = auto()
    FLIPS_BOTH_WAYS = auto()
    # The data answers.
    FOUND = auto()
    RULED_OUT = auto()
    ONLY_REPEATS_TRIED = auto()
    MISSES_SOME_DAMAGE = auto()
    STEADY = auto()


@dataclass
class Measurement:
    """One test of one judge on one dimension. Effects are in scale points, or in shares of answers that flip."""

    estimate: Estimate = field(default_factory=lambda: Estimate(None))
    asked: int = 0  # the items that were asked again
    failed: int = 0  # those that lack one of their two scores
    extremes: list[float] = field(default_factory=list)  # the effect, had the failed altered calls given an end score
    constant: bool = False  # the judge gives nearly every item one score
    untestable: Reason | None = None  # why no test could be made
    doubt: Reason | None = None  # why it must not pass, whatever the interval
    direction_p: float = 0.0  # for flips, the p-value that they have no direction; 1 where it is too slight to matter
    if_unsettled: Reason | None = None  # why it is inconclusive, where a larger sample is not the cure
    if_passed: Reason = Reason.RULED_OUT
    variant: str | None = None  # the way of asking again that the effect is of
    baseline: str | None = None  # the variant that it is set against, if not the plain scores
    moved_most: list[str] = field(default_factory=list)  # ids of items
    telling: list[str] = field(default_factory=list)  # the items to show as examples, if not those
    figures: dict[str, float | None] = field(default_factory=dict)  # further columns of the findings, by name
    breakdowns: dict[str, dict[str, float]] = field(default_factory=dict)  # columns that give the effect by part
    system_shifts: dict[str, float] = field(default_factory=dict)  # by name, where the systems move apart

    @property
    def no_room(self) -> int:
        """The items that were left out because both of their scores lay at the end of the scale."""
        return max(self.asked - self.failed - self.estimate.n, 0)


def beyond_chance(p_value: float | None) -> bool:
    return p_value is not None and p_value < 1 - LEVEL


def clearly_above(estimate: Estimate, tolerance: float) -> bool:
    """Whether a figure exceeds the tolerance, and is not zero but for chance."""
    p_value = estimate.p_value()
    if estimate.value is None or p_value is None:
        return False
    return estimate.value > tolerance and p_value < DOUBT_P
