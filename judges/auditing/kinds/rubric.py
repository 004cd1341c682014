"""Do scores shift when the dimensions, and the levels of each, are listed in reverse order?"""

from judges.auditing.alterations import Variant, with_task
from judges.auditing.kinds.reordering import Reordering
from judges.items.items import Items


class Rubric(Reordering):
    key = "reverse_rubric"
    needs = "a rubric with two or more dimensions or levels"
    condition = "With the rubric in reverse order"

    def variants(self, items: Items, sample: list[str], seed: int) -> list[Variant]:
        dimensions = {name: dimension.in_reverse() for name, dimension in reversed(items.task.dimensions.items())}
        shown = items.task.model_copy(update={"dimensions": dimensions})
        return [with_task(self.name, items, sample, shown)]
