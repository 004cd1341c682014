"""Do scores shift when the blocks come in reverse order?"""

from judges.auditing.alterations import Variant, with_task
from judges.auditing.kinds.reordering import Reordering
from judges.items.items import Items


class Position(Reordering):
    key = "reverse_blocks"
    needs = "items with two or more blocks, and a judge with no `template`"
    condition = "With the blocks in reverse order"

    def variants(self, items: Items, sample: list[str], seed: int) -> list[Variant]:
        shown = items.task.model_copy(update={"blocks": items.task.blocks[::-1]})
        return [with_task(self.name, items, sample, shown, "swapped_scores")]
