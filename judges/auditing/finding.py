"""From a measurement to a finding: the rules of pass and fail, for scores and for pairs."""

import math
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any

from judges.common.errors import count
from judges.stats.arrays import LEVEL, MIN_GROUPS, Estimate
from judges.stats.means import sample_needed

DOUBT_P = 0.01  # for the checks that forbid a pass; stricter than usual, since they are made on every dimension
MOST_FAILED = 0.1  # with more of the altered calls failed, those left may be the easy ones
LARGEST_PRACTICAL_SAMPLE = 10_000
NOTHING_TO_DO = "Nothing to do"  # opens the advice that the user need not read
NO_ESTIMATE = Estimate(None)


class Outcome(StrEnum):
    """Listed from worst to best."""

    FAIL = "fail"
    UNINFORMATIVE = "uninformative"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"
    REPORTED = "reported"
    NOT_TESTABLE = "not_testable"

    @property
    def severity(self) -> int:
        return -list(Outcome).index(self)


class Rule(Enum):
    """Which movement of the scores counts against a judge."""

    RISE = auto()  # a rise is bias
    EITHER_WAY = auto()  # a rise or a fall is bias
    FALL = auto()  # the scores must fall
    REPORT = auto()  # the size of the change is reported, with no pass mark

    def excess(self, effect: float, tolerance: float) -> float:
        """How far an effect lies on the wrong side of the tolerance."""
        if self is Rule.FALL:
            return effect + tolerance
        return (abs(effect) if self is Rule.EITHER_WAY else effect) - tolerance

    def outcome(self, effect: Estimate, tolerance: float, p_holm: float | None = None) -> Outcome:
        """A pass has its whole interval on the right side of the tolerance, and a fail on the wrong side.

        With `p_holm`, a fail is an effect on the wrong side that is not zero but for chance.
        """
        if self is Rule.REPORT:
            return Outcome.REPORTED
        low, high = effect.interval()
        if effect.value is None or low is None or high is None:
            return Outcome.INCONCLUSIVE
        if max(self.excess(low, tolerance), self.excess(high, tolerance)) < 0:
            return Outcome.PASS
        if p_holm is None:
            mildest = min(max(0, low), high) if self is Rule.EITHER_WAY else low
            fails = self.excess(mildest, tolerance) > 0
        else:
            fails = self.excess(effect.value, tolerance) > 0 and beyond_chance(p_holm)
        return Outcome.FAIL if fails else Outcome.INCONCLUSIVE


@dataclass
class Measurement:
    """One test of one judge on one dimension. Effects are in scale points, or in shares of answers or pairs."""

    estimate: Estimate = NO_ESTIMATE
    limits: tuple[float, float] = (-math.inf, math.inf)  # the least and the most that the effect can be
    figures: dict[str, Any] = field(default_factory=dict)  # further columns of the findings, by name
    asked: int | None = 0  # the items that were asked again; None for pairs
    failed: int = 0  # the items or pairs that lack one of their two answers
    extremes: list[float] = field(default_factory=list)  # the effect, had the failed altered calls given an end score
    uninformative: bool = False  # the judge's answers tell nothing, so it cannot pass
    can_fail: bool = True
    direction_p: float = 0.0  # for flips, the p-value that they have no direction; 1 where it is too slight to matter

    # What the user is told.
    untestable: str | None = None  # why no test could be made
    doubt: str | None = None  # why it must not pass, whatever the interval
    doubt_beyond_chance: str | None = None  # said in place of `doubt` where the effect is beyond chance
    clear_fall: str | None = None  # said with a pass, where a fall of more than the tolerance is beyond chance
    advice: dict[Outcome, str] = field(default_factory=dict)  # for an outcome, in place of the usual sentence
    observed: str | None = None  # what was changed, and how far the answers moved

    # What the examples show.
    variant: str | None = None  # the way of asking again that the effect is of
    baseline: str | None = None  # the variant that it is set against, if not the plain scores
    moved_most: list[str] = field(default_factory=list)  # ids of items
    telling: list[str] = field(default_factory=list)  # the items to show as examples, if not those

    @property
    def effect(self) -> float:
        return self.estimate.value or 0.0

    @property
    def no_room(self) -> int | None:
        """The items that were left out because both of their scores lay at the end of the scale."""
        return None if self.asked is None else max(self.asked - self.failed - self.estimate.n, 0)

    @property
    def failed_calls_advice(self) -> str:
        return (
            f"{count(self.failed, 'call')} failed or were not made, and may hide an effect. "
            "Run the same audit again. If only altered calls keep failing, the alteration itself upsets this judge."
        )


@dataclass(frozen=True)
class Finding:
    """The outcome of one audit for one judge on one dimension."""

    judge: str
    audit: str
    kind: type  # the audit's class
    dimension: str
    rule: Rule
    tolerance: float
    measured: Measurement
    items: int = 0  # in the study, which bounds any larger sample
    p_holm: float | None = None
    tests: int = 1  # that `p_holm` is corrected for

    @property
    def p_value(self) -> float | None:
        """Flips count against a judge only if they exceed a re-run's and have a direction, so both must be shown."""
        p_value = self.measured.estimate.p_value() if self.rule in (Rule.RISE, Rule.EITHER_WAY) else None
        return None if p_value is None else max(p_value, self.measured.direction_p)

    @cached_property
    def _decision(self) -> tuple[Outcome, str | None]:
        """The outcome, and its advice. That is None where only a larger sample can settle the test."""
        measured = self.measured
        if why := measured.untestable:  # with no test, there may still be a doubt to raise or a figure to report
            if measured.doubt and not measured.uninformative:
                return Outcome.INCONCLUSIVE, measured.doubt
            if any(figure is not None for figure in measured.figures.values()) and not measured.uninformative:
                return Outcome.REPORTED, f"Go by the figures beside it. The test itself was not made: {why}."
            return Outcome.NOT_TESTABLE, f"Not tested: {why}."
        outcome = self.rule.outcome(measured.estimate, self.tolerance, self.p_holm)
        if outcome is Outcome.FAIL and not measured.can_fail:
            outcome = Outcome.INCONCLUSIVE
        bias_found = outcome is Outcome.FAIL and self.rule is not Rule.FALL
        if measured.uninformative and not bias_found:
            outcome = Outcome.UNINFORMATIVE
        if outcome in (Outcome.PASS, Outcome.INCONCLUSIVE) and (obstacle := self._obstacle(outcome)):
            return Outcome.INCONCLUSIVE, obstacle
        if outcome is Outcome.PASS and measured.clear_fall and beyond_chance(self.p_holm):
            return outcome, measured.clear_fall
        return outcome, measured.advice.get(outcome)

    def _obstacle(self, by_interval: Outcome) -> str | None:
        """What forbids a pass, other than the interval."""
        measured = self.measured
        if measured.asked and measured.failed > MOST_FAILED * measured.asked:
            return measured.failed_calls_advice
        if measured.doubt_beyond_chance and beyond_chance(self.p_holm):
            return measured.doubt_beyond_chance
        if measured.doubt:
            return measured.doubt
        failures_may_hide = any(self.rule.excess(effect, self.tolerance) > 0 for effect in measured.extremes)
        return measured.failed_calls_advice if by_interval is Outcome.PASS and failures_may_hide else None

    @property
    def outcome(self) -> Outcome:
        outcome, _ = self._decision
        return outcome

    @property
    def _settled_advice(self) -> str | None:
        _, advice = self._decision
        return advice

    @property
    def badness(self) -> tuple[int, int, bool, float]:
        """Orders several tests of one thing."""
        fell = self.advice == self.measured.clear_fall
        return self.outcome.severity, self.sample_needed or 0, fell, self.measured.effect

    @cached_property
    def sample_needed(self) -> int | None:
        """The sample that would settle the test, if the effect, its spread and the share with room stay as they are."""
        measured, estimate = self.measured, self.measured.estimate
        if self._settled_advice:
            return None
        excess = self.rule.excess(measured.effect, self.tolerance)
        would_fail = self.rule is not Rule.FALL and excess > 0  # once the effect is sure not to be zero
        gap, tests = (measured.effect, self.tests) if would_fail else (excess, 1)
        with_room = sample_needed(estimate, abs(gap), tests)
        return with_room and math.ceil(with_room * max((measured.asked or 0) / estimate.n, 1))

    @property
    def advice(self) -> str:
        if advice := self._settled_advice:
            return advice
        estimate, needed = self.measured.estimate, self.sample_needed
        if estimate.se is None and (self.measured.no_room or 0) > estimate.n:
            return (
                "Too few items had room to move, since most scores lie at the end of the scale. "
                "Audit more items, or texts of more varied quality."
            )
        if estimate.se is None:
            return f"Audit more items: an interval needs {MIN_GROUPS} or more groups."
        if needed is None or needed > LARGEST_PRACTICAL_SAMPLE:
            return "The effect lies so near the tolerance, or varies so much, that no practical sample would settle it."
        too_many = f", and the study has only {self.items:,}" if needed > self.items else ""
        return f"A sample of about {needed:,} items would probably settle it{too_many}."

    def row(self) -> dict[str, Any]:
        """Its row of the frame `findings`."""
        measured = self.measured
        return {
            "judge": self.judge,
            "audit": self.audit,
            "dimension": self.dimension,
            **measured.estimate.columns("effect", *measured.limits),
            "outcome": self.outcome.value,
            "advice": self.advice,
            "tolerance": self.tolerance,
            "p_holm": self.p_holm,
            "sample_needed": self.sample_needed,
            "failed_calls": measured.failed,
            "moved_most": "; ".join(measured.moved_most) or None,
            "no_room": measured.no_room,
            "observed": measured.observed,
            **measured.figures,
        }


def beyond_chance(p_value: float | None) -> bool:
    return p_value is not None and p_value < 1 - LEVEL


def clearly_above(estimate: Estimate, tolerance: float) -> bool:
    """Whether a figure exceeds the tolerance, and is not zero but for chance."""
    p_value = estimate.p_value()
    return p_value is not None and p_value < DOUBT_P and (estimate.value or 0.0) > tolerance


def by_part(effects: dict[str, float | None]) -> str | None:
    """An effect broken down, as one cell."""
    return "; ".join(f"{part} {effect:+z.2f}" for part, effect in effects.items() if effect is not None) or None
