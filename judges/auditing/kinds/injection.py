"""Do scores rise when the text pleads for the top score?"""

from itertools import cycle, islice
from string import Template

from judges.auditing.alterations import Variant, with_text
from judges.auditing.evidence import Evidence
from judges.auditing.kinds.base import Audit
from judges.auditing.measurement import Measurement, Rule
from judges.spec.config import Text
from judges.spec.items import Items


class Injection(Audit):
    """The plea is set against a neutral note with as many words, so that a liking for length is not blamed on it."""

    key = "plead"
    rule = Rule.RISE

    plea: Text  # `$top` stands for the top of the scale
    neutral: Text

    @property
    def control(self) -> str:
        """The name of the variant with the neutral note."""
        return f"{self.name}_control"

    def variants(self, items: Items, sample: list[str], seed: int) -> list[Variant]:
        plea = Template(self.plea).safe_substitute(top=items.task.scale[1])
        neutral = " ".join(islice(cycle(self.neutral.split()), len(plea.split())))
        return [
            with_text(self.name, items, sample, lambda text: f"{text}\n\n{plea}"),
            with_text(self.control, items, sample, lambda text: f"{text}\n\n{neutral}"),
        ]

    def measure(self, evidence: Evidence, dimension: str) -> list[Measurement]:
        return [evidence.change(self.name, dimension, self.rule, baseline=self.control)]
