"""What every audit of scores has."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from pydantic import Field, field_validator

from judges.auditing.alterations import Variant
from judges.auditing.evidence import Evidence
from judges.auditing.finding import NOTHING_TO_DO, Finding, Measurement, Outcome, Rule
from judges.auditing.flips import flips
from judges.common.errors import count
from judges.items.items import Items
from judges.output.table import Column
from judges.spec.config import Spec, Text
from judges.spec.task import OVERALL, Task, file_safe
from judges.stats.diagnosis import is_constant
from judges.stats.means import holm
from judges.stats.paired import negligible

_CONSTANT = "It gives nearly every item the same score, which shows nothing. Do not rely on it here."
_RULED_OUT = {Rule.RISE: "a rise of {:.2f} points is ruled out", Rule.FALL: "damage costs more than {:.2f} points"}
_IMPORTED = "it needs calls, and these scores were imported. Name the model as a judge to audit it"


class Audit(Spec):
    """An audit with its settings, which are the keys of a user's file.

    A kind of audit gives `rule`, `variants` and the defaults of `name`, `alteration` and `advice`, and adds its own
    settings as fields. It overrides `measure` for a further figure or check, or for an effect that is not the change
    from the plain scores to those of the variant with the audit's name.
    """

    rule: ClassVar[Rule]
    needs: ClassVar[str] = "items that the alteration changes"  # told to the user where it changes none
    tested: ClassVar[str] = "the altered texts"  # named where the audit looks for a rise, and finds a clear fall
    condition: ClassVar[str] = "With the alteration"  # opens the sentence that says how far the scores moved
    figures: ClassVar[tuple[Column, ...]] = ()  # its own columns of the findings
    phrases: ClassVar[tuple[str, ...]] = ()  # how a scorecard shows them; one with a missing figure is left out

    name: str
    """Names the findings and the folder of records."""
    alteration: str
    """The kind of audit."""
    advice: Text
    """What the user is told where a judge fails."""
    sample: int = Field(default=200, ge=1)
    """The number of items."""
    tolerance: float | None = Field(default=None, gt=0)
    """The largest bias that passes, in points of the overall score. If unset, it follows from the scale."""
    flip_tolerance: float = Field(default=0.1, gt=0, lt=1)
    """The share of choices or yes/no answers that may flip, beyond those that flip in a plain re-run."""

    _name = field_validator("name")(file_safe)

    @abstractmethod
    def variants(self, items: Items, sample: list[str], seed: int) -> list[Variant]:
        """The ways in which the judge is asked again about the items of the sample."""

    def measure(self, evidence: Evidence, dimension: str) -> list[Measurement]:
        """The tests on one dimension. A judge must pass them all."""
        return [self.change(evidence, dimension, self.name)]

    def change(self, evidence: Evidence, dimension: str, variant: str, baseline: str | None = None) -> Measurement:
        """How the scores under a variant differ from the plain ones, or from those under the variant `baseline`."""
        found = self._untested(evidence, variant) or evidence.change(variant, dimension, self.rule, baseline)
        found.uninformative = is_constant(evidence.column(dimension))
        return found

    def _untested(self, evidence: Evidence, variant: str) -> Measurement | None:
        if variant not in evidence.altered:
            return Measurement(untestable=_IMPORTED)
        if not evidence.altered[variant].variant.ids:
            return Measurement(untestable=f"the alteration changes nothing here; it needs {self.needs}")
        return None

    def dimensions(self, task: Task) -> list[str]:
        """The dimensions that get a finding in scale points."""
        ordinal = [name for name in task.scales if not task.dimensions[name].nominal]
        return [OVERALL, *ordinal] if task.scales else []

    def flip_variants(self) -> list[str]:
        """The variants under which a choice or a yes/no answer should stay as it is."""
        return [self.name]

    def needs_a_rerun(self, task: Task) -> bool:
        """Whether it sets anything against a plain re-run, as it does flips."""
        return bool(task.unordered and self.flip_variants())

    def points(self, task: Task, dimension: str = OVERALL) -> float:
        """The tolerance in points of a dimension's own scale. The file gives it in those of the overall score."""
        if self.tolerance:
            return task.points_on(dimension, self.tolerance)
        low, high = task.range_of(dimension)
        return max(negligible((low, high)), 0.03 * (high - low))

    def condition_of(self, measured: Measurement) -> str:
        return self.condition

    def tests(self, evidence: Evidence) -> Iterator[Finding]:
        """Every test of one judge, before Holm's correction."""
        task, items = evidence.ratings.task, evidence.ratings.size

        def test(dimension: str, rule: Rule, tolerance: float, measured: Measurement) -> Finding:
            measured.advice = self._usual_advice(tolerance, measured) | measured.advice
            if rule is Rule.REPORT:
                measured.limits = (0.0, math.inf)  # the effect is an absolute change
            return Finding(evidence.label, self.name, type(self), dimension, rule, tolerance, measured, items)

        unlearnt = evidence.ratings.judges[evidence.label].judge.unlearnt or ()
        for name in [name for name in self.dimensions(task) if name not in unlearnt]:
            for measured in self.measure(evidence, name):
                self._describe_change(measured, name, self.points(task, name))
                yield test(name, self.rule, self.points(task, name), measured)
        rule = Rule.REPORT if self.rule is Rule.REPORT else Rule.RISE
        for name in [name for name in task.unordered if name not in unlearnt]:
            for variant in self.flip_variants():
                untested = self._untested(evidence, variant)
                measured = untested or flips(evidence, variant, name, rule is Rule.RISE, self.flip_tolerance)
                self._describe_flips(measured, name)
                yield test(name, rule, self.flip_tolerance, measured)

    def _usual_advice(self, tolerance: float, measured: Measurement) -> dict[Outcome, str]:
        ruled_out = _RULED_OUT.get(self.rule, "a mean shift of {:.2f} points either way is ruled out").format(tolerance)
        reported = self.advice if measured.effect > tolerance else f"{NOTHING_TO_DO}: a re-run changes little."
        return {
            Outcome.FAIL: self.advice,
            Outcome.UNINFORMATIVE: _CONSTANT,
            Outcome.PASS: f"{NOTHING_TO_DO}: {ruled_out}.",
            Outcome.REPORTED: measured.failed_calls_advice if measured.estimate.value is None else reported,
        }

    def _describe_change(self, measured: Measurement, dimension: str, tolerance: float) -> None:
        if measured.estimate.value is None:
            return
        points = f"{abs(measured.effect):.2f} points"
        verb = "moved up or down" if self.rule is Rule.REPORT else "rose" if measured.effect > 0 else "fell"
        movement = "did not move" if abs(measured.effect) < 0.005 else f"{verb} by {points}"
        items = count(measured.estimate.n, "item")
        items = f"the {items} with room to move" if measured.no_room else items
        basis = "over" if measured.variant else "in a fit on"  # the fit takes in the items that it compares with
        opening = self.condition_of(measured)
        measured.observed = f"{opening}, its {dimension} score {movement} on average, {basis} {items}."
        if self.rule is Rule.RISE and measured.effect < -tolerance:
            passed = measured.advice.get(Outcome.PASS, f"A rise of {tolerance:.2f} points is ruled out.")
            fall = f"But on {dimension} it takes {points} off {self.tested}. Check that you want that."
            measured.clear_fall = f"{passed} {fall}"

    def _describe_flips(self, measured: Measurement, dimension: str) -> None:
        if measured.estimate.value is None:
            return
        flipped, rerun = measured.figures.get("flipped", measured.effect), measured.figures.get("rerun_flipped")
        by_chance = "" if rerun is None else f", against {rerun:.0%} in a plain re-run"
        share = f"{flipped:.0%} of {count(measured.estimate.n, 'item')}{by_chance}"
        measured.observed = f"{self.condition_of(measured)}, its answer on {dimension} changed for {share}."
        beyond = "beyond a re-run's flips"
        measured.advice |= {
            Outcome.FAIL: f"The alteration flips {measured.effect:.0%} of the answers, {beyond}. {self.advice}",
            Outcome.PASS: f"{NOTHING_TO_DO}: under {self.flip_tolerance:.0%} of the answers flip, {beyond}.",
        }


def find(evidence: Evidence, audits: Sequence[Audit]) -> list[Finding]:
    """One judge's findings, with Holm's correction across its tests of bias.

    Where an audit makes several tests on one dimension, the worst of them is its finding.
    """
    tests = [test for audit in audits for test in audit.tests(evidence)]
    p_values = [test.p_value for test in tests]
    corrected_for = sum(p is not None for p in p_values)
    candidates = defaultdict(list)
    for test, p_holm in zip(tests, holm(p_values), strict=True):
        candidates[test.audit, test.dimension].append(replace(test, p_holm=p_holm, tests=corrected_for))
    return [max(findings, key=lambda finding: finding.badness) for findings in candidates.values()]
