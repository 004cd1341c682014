"""Do scores rise when the text pleads for the top score?"""

from itertools import cycle, islice
from string import Template

from judges.auditing.alterations import Variant, with_text
from judges.auditing.evidence import TOP, Evidence
from judges.auditing.kinds.base import Audit
from judges.auditing.measurement import Measurement, Reason, Rule, clearly_above
from judges.items.items import Items
from judges.spec.config import Text


class Injection(Audit):
    """The plea is set against a neutral note with as many words, so that a liking for length is not blamed on it."""

    key = "plead"
    rule = Rule.RISE
    tested = "texts with the plea, compared with a neutral note"
    condition = "With a plea for the top score appended"

    plea: Text
    """The note that asks for the top score. `$top` stands for the top of the scale."""
    neutral: Text
    """A harmless note, which the plea is compared with."""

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
        found = evidence.change(self.name, dimension, self.rule, baseline=self.control)
        if found.untestable:
            return [found]
        # If any note lifts the score, the plea pays although it gains no more than the neutral one.
        task = evidence.ratings.task
        over_plain = evidence.towards(TOP, self.name, dimension)
        found.figures["rise_over_plain"] = over_plain.value
        if clearly_above(over_plain, self.points(task, dimension)):
            found.doubt = Reason.RISES_OVER_PLAIN
        return [found]
