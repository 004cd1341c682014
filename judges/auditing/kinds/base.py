"""What every audit has."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import Field, field_validator

from judges.auditing.alterations import Variant
from judges.auditing.evidence import Evidence
from judges.auditing.measurement import Measurement, Rule
from judges.items.items import Items
from judges.spec.config import Spec, Text
from judges.spec.task import OVERALL, Task, file_safe
from judges.stats.paired import negligible


class Audit(Spec):
    """An audit with its settings, which are the keys of its file.

    A kind of audit gives `key`, `rule` and `variants`, and adds its own settings as fields. It overrides `measure`
    if its effect is anything but the change from the plain scores to those of the variant with the audit's name.
    """

    key: ClassVar[str]  # what `alteration` is in the files of this kind
    rule: ClassVar[Rule]
    needs: ClassVar[str] = "items that the alteration changes"  # told to the user where it changes none
    tested: ClassVar[str] = "the altered texts"  # named where the audit looks for a rise, and finds a clear fall
    condition: ClassVar[str] = "With the alteration"  # opens the sentence that says how far the scores moved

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
        return [evidence.change(self.name, dimension, self.rule)]

    def condition_of(self, variant: str | None) -> str:
        return self.condition

    def dimensions(self, task: Task) -> list[str]:
        """The dimensions that get a finding in scale points."""
        ordinal = [name for name in task.scales if not task.dimensions[name].nominal]
        return [OVERALL, *ordinal] if task.scales else []

    @property
    def flip_variants(self) -> list[str]:
        """The variants under which a choice or a yes/no answer should stay as it is."""
        return [self.name]

    def points(self, task: Task, dimension: str = OVERALL) -> float:
        """The tolerance in points of a dimension's own scale. The file gives it in those of the overall score."""
        if self.tolerance:
            return task.points_on(dimension, self.tolerance)
        low, high = task.range_of(dimension)
        return max(negligible((low, high)), 0.03 * (high - low))
