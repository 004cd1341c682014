"""Does the judge give the same scores when it is asked again?"""

from pydantic import Field

from judges.auditing.alterations import Variant
from judges.auditing.finding import Rule
from judges.auditing.kinds.base import Audit
from judges.items.items import Items
from judges.spec.config import Text


class Stability(Audit):
    rule = Rule.REPORT
    condition = "When it was merely asked again"

    name: str = "stability"
    alteration: str = "repeat"
    advice: Text = "Lower the temperature, or average over more judges."
    repeat: int = Field(default=1, ge=1)
    """Another number makes a new re-run, and the same number reuses the stored one."""

    def variants(self, items: Items, sample: list[str], seed: int) -> list[Variant]:
        return [Variant(self.name, items.task, sample, items.fields, "rerun_scores", self.repeat)]
