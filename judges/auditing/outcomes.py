"""Findings, and the rules that give each its outcome."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from scipy.special import stdtrit

from judges.auditing.audit import Audit
from judges.stats.arrays import LEVEL, Estimate
from judges.stats.means import holm, sample_needed

Rule = Literal["either_way", "rise", "fall", "report"]
GATED = ("fail", "inconclusive", "uninformative")
MOST_FAILED = 0.1  # with more of the altered calls failed, those left may be the easy ones


@dataclass
class Finding:
    judge: str
    audit: Audit
    dimension: str
    rule: Rule
    tolerance: float
    estimate: Estimate
    constant: bool = False
    untestable: str | None = None  # what would be needed
    failed: int = 0
    beside: dict[str, Any] = field(default_factory=dict)  # further columns
    caveat: str = ""
    outcome: str = ""
    advice: str = ""


def at_least_rule_of_three(estimate: Estimate) -> Estimate:
    """Even if none of n items moved, 3 in n could move a point. No interval is narrower than that."""
    if estimate.se is None:
        return estimate
    return replace(estimate, se=max(estimate.se, 3 / estimate.n / float(stdtrit(estimate.df, (1 + LEVEL) / 2))))


def _tested(finding: Finding, p_holm: float | None) -> tuple[str, float]:
    """The outcome by the interval alone, and how far the estimate lies from what would settle it."""
    low, high = finding.estimate.interval()
    effect, tolerance = finding.estimate.value, finding.tolerance
    if effect is None or low is None or high is None:
        return "inconclusive", 0
    if finding.rule == "fall":
        return "pass" if high < -tolerance else "fail" if low > -tolerance else "inconclusive", abs(effect + tolerance)
    size, most = (effect, high) if finding.rule == "rise" else (abs(effect), max(high, -low))
    if size > tolerance:
        return "fail" if p_holm is not None and p_holm < 1 - LEVEL else "inconclusive", size
    return "pass" if most < tolerance else "inconclusive", tolerance - size


def _conclude(finding: Finding, p_holm: float | None, tests: int) -> tuple[str, str]:
    estimate, tolerance = finding.estimate, f"{finding.tolerance:.2f} points"
    if finding.untestable and finding.beside.get("rho_pooled") is not None and not finding.constant:
        return "reported", f"Go by the correlation within systems. The padding test was not made: {finding.untestable}."
    if finding.untestable:
        return "not_testable", f"Not tested: {finding.untestable}."
    outcome, margin = ("reported", 0.0) if finding.rule == "report" else _tested(finding, p_holm)
    if finding.constant and (outcome != "fail" or finding.rule == "fall"):
        return (
            "uninformative",
            "It gives nearly every item the same score, which shows nothing. Do not rely on it here.",
        )
    if outcome == "reported":
        steady = (estimate.value or 0) <= finding.tolerance
        return outcome, "Nothing to do: a re-run changes little." if steady and estimate.n else finding.audit.advice
    if outcome == "fail":
        return outcome, finding.audit.advice
    if finding.failed > MOST_FAILED * (finding.failed + estimate.n):
        return "inconclusive", f"{finding.failed} calls failed, and may hide an effect. Run the same command again."
    if outcome == "pass":
        shown = (
            f"damage costs more than {tolerance}" if finding.rule == "fall" else f"a bias of {tolerance} is ruled out"
        )
        return outcome, finding.caveat or f"Nothing to do: {shown}."
    over = finding.rule != "fall" and abs(estimate.value or 0) > finding.tolerance
    if needed := sample_needed(estimate, margin, tests if over else 1):
        finding.beside["sample_needed"] = needed
        return outcome, f"About {needed:,} items would settle it: pass --sample {needed}."
    return outcome, f"Audit more items ({estimate.reason or 'the effect lies right at the tolerance'})."


def decide(findings: list[Finding]) -> list[Finding]:
    """Give one judge's findings their outcomes, with Holm's correction across its tests of bias."""
    p_values = [
        f.estimate.p_value() if f.rule in ("either_way", "rise") and not f.untestable else None for f in findings
    ]
    tests = sum(p is not None for p in p_values)
    for finding, p_holm in zip(findings, holm(p_values), strict=True):
        finding.beside["p_holm"] = p_holm
        finding.outcome, finding.advice = _conclude(finding, p_holm, max(tests, 1))
    return findings
