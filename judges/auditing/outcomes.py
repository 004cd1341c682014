"""The rules that turn a judge's measurements into findings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from judges.auditing.evidence import Evidence
from judges.auditing.flips import flips
from judges.auditing.kinds.base import Audit
from judges.auditing.measurement import Measurement, Reason, Rule, beyond_chance
from judges.stats.means import holm, sample_needed

MOST_FAILED = 0.1  # with more of the altered calls failed, those left may be the easy ones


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


GATED = (Outcome.FAIL.value, Outcome.INCONCLUSIVE.value, Outcome.UNINFORMATIVE.value)


@dataclass(frozen=True)
class _Test:
    audit: Audit
    dimension: str
    rule: Rule
    tolerance: float
    measured: Measurement
    of_flips: bool


@dataclass(frozen=True)
class Finding(_Test):
    """The outcome of one audit for one judge on one dimension."""

    judge: str
    p_holm: float | None
    outcome: Outcome
    reason: Reason
    sample_needed: int | None

    @property
    def clear_fall(self) -> bool:
        """Whether a test that looks only for a rise was passed with a fall that would fail a test of both ways."""
        if self.outcome is not Outcome.PASS or self.rule is not Rule.RISE or self.of_flips:
            return False
        return (self.measured.estimate.value or 0.0) < -self.tolerance and beyond_chance(self.p_holm)


def _tests(evidence: Evidence, audit: Audit) -> Iterator[_Test]:
    task = evidence.ratings.task
    for name in audit.dimensions(task):
        for measured in audit.measure(evidence, name):
            yield _Test(audit, name, audit.rule, audit.points(task, name), measured, of_flips=False)
    rule = Rule.REPORT if audit.rule is Rule.REPORT else Rule.RISE
    for name in task.unordered:
        for variant in audit.flip_variants:
            measured = flips(evidence, variant, name, rule is Rule.RISE, audit.flip_tolerance)
            yield _Test(audit, name, rule, audit.flip_tolerance, measured, of_flips=True)


def find(evidence: Evidence, audits: Sequence[Audit]) -> list[Finding]:
    """One judge's findings, with Holm's correction across its tests of bias.

    Where an audit makes several tests on one dimension, the worst of them is its finding.
    """
    tests = [test for audit in audits for test in _tests(evidence, audit)]
    p_values = [_p_value(test.rule, test.measured) for test in tests]
    corrected_for = sum(p is not None for p in p_values)

    candidates: dict[tuple[str, str], list[Finding]] = {}
    for test, p_holm in zip(tests, holm(p_values), strict=True):
        outcome, reason = _decide(test.rule, test.measured, test.tolerance, p_holm)
        needed = None
        if reason is Reason.TOO_FEW_ITEMS:
            needed = _sample_needed(test.rule, test.measured, test.tolerance, corrected_for)
        finding = Finding(
            **vars(test), judge=evidence.label, p_holm=p_holm, outcome=outcome, reason=reason, sample_needed=needed
        )
        candidates.setdefault((test.audit.name, test.dimension), []).append(finding)
    return [max(findings, key=_badness) for findings in candidates.values()]


def _badness(finding: Finding) -> tuple[int, int, bool, float]:
    effect = finding.measured.estimate.value or 0.0
    return finding.outcome.severity, finding.sample_needed or 0, finding.clear_fall, effect


def _p_value(rule: Rule, measured: Measurement) -> float | None:
    """Flips count against a judge only if they exceed a re-run's and have a direction, so both must be shown."""
    p_value = measured.estimate.p_value() if rule in (Rule.RISE, Rule.EITHER_WAY) else None
    return None if p_value is None else max(p_value, measured.direction_p)


def _decide(rule: Rule, measured: Measurement, tolerance: float, p_holm: float | None) -> tuple[Outcome, Reason]:
    if measured.untestable:
        return _without_a_test(measured, measured.untestable)
    outcome = _by_interval(rule, measured, tolerance, p_holm)
    bias_found = outcome is Outcome.FAIL and rule is not Rule.FALL
    if measured.constant and not bias_found:
        return Outcome.UNINFORMATIVE, Reason.CONSTANT
    if outcome is Outcome.FAIL:
        return outcome, Reason.FOUND
    if outcome is Outcome.REPORTED:
        if measured.estimate.value is None:
            return outcome, Reason.FAILED_CALLS
        return outcome, Reason.STEADY if measured.estimate.value <= tolerance else Reason.FOUND
    if measured.failed > MOST_FAILED * measured.asked:
        return Outcome.INCONCLUSIVE, Reason.FAILED_CALLS
    if measured.doubt:
        return Outcome.INCONCLUSIVE, measured.doubt
    if outcome is Outcome.PASS and _failures_may_hide(rule, measured, tolerance):
        return Outcome.INCONCLUSIVE, Reason.FAILED_CALLS
    if outcome is Outcome.PASS:
        return outcome, measured.if_passed
    return outcome, _why_unsettled(measured)


def _failures_may_hide(rule: Rule, measured: Measurement, tolerance: float) -> bool:
    """Whether the scores that the altered calls failed to give could take the effect across the tolerance."""
    if rule is Rule.FALL:
        return any(effect > -tolerance for effect in measured.extremes)
    if rule is Rule.RISE:
        return any(effect > tolerance for effect in measured.extremes)
    return any(abs(effect) > tolerance for effect in measured.extremes)


def _without_a_test(measured: Measurement, why: Reason) -> tuple[Outcome, Reason]:
    """An audit that could not be made in full may still have a doubt to raise, or a figure to report."""
    if measured.constant:
        return Outcome.NOT_TESTABLE, why
    if measured.doubt:
        return Outcome.INCONCLUSIVE, measured.doubt
    if any(figure is not None for figure in measured.figures.values()):
        return Outcome.REPORTED, why
    return Outcome.NOT_TESTABLE, why


def _by_interval(rule: Rule, measured: Measurement, tolerance: float, p_holm: float | None) -> Outcome:
    if rule is Rule.REPORT:
        return Outcome.REPORTED
    low, high = measured.estimate.interval()
    if low is None or high is None:
        return Outcome.INCONCLUSIVE
    if rule is Rule.FALL:
        fails = low > -tolerance
        passes = high < -tolerance
    else:
        fails = _size(rule, measured) > tolerance and beyond_chance(p_holm)
        passes = high < tolerance and (rule is Rule.RISE or low > -tolerance)
    if fails:
        return Outcome.FAIL
    return Outcome.PASS if passes else Outcome.INCONCLUSIVE


def _size(rule: Rule, measured: Measurement) -> float:
    """The effect, in the direction that the rule looks for."""
    effect = measured.estimate.value or 0.0
    if rule is Rule.EITHER_WAY:
        return abs(effect)
    return -effect if rule is Rule.FALL else effect


def _why_unsettled(measured: Measurement) -> Reason:
    if measured.if_unsettled:
        return measured.if_unsettled
    if measured.estimate.se is not None:
        return Reason.TOO_FEW_ITEMS
    return Reason.NO_ROOM if measured.no_room > measured.estimate.n else Reason.TOO_FEW_GROUPS


def _sample_needed(rule: Rule, measured: Measurement, tolerance: float, tests: int) -> int | None:
    """The sample that would settle the test, if the effect, its spread and the share with room stay as they are."""
    size = _size(rule, measured)
    if rule is not Rule.FALL and size > tolerance:  # it would fail once the effect is sure to be above zero
        with_room = sample_needed(measured.estimate, size, tests)
    else:
        with_room = sample_needed(measured.estimate, abs(tolerance - size))
    if with_room is None:
        return None
    return math.ceil(with_room * max(measured.asked / measured.estimate.n, 1))
