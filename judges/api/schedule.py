"""Which of its calls a run makes."""

from dataclasses import dataclass, replace
from typing import Literal

from judges.items.items import Items
from judges.spec.errors import InputError, at_least, one_of
from judges.spec.options import option
from judges.spec.panel import Arbiter, TaskPanel, gap_in_force


@dataclass(frozen=True)
class Schedule:
    limit: int | None = None
    seed: int = 0
    arbiter: Arbiter = "always"
    dispute_gap: float | None = None
    until_settled: Literal["best"] | None = None

    def __post_init__(self) -> None:
        gap_in_force(self.arbiter, self.dispute_gap)
        one_of("until_settled", self.until_settled, ("best",))
        at_least("limit", self.limit, 1)

    def for_panel(self, panel: TaskPanel) -> "Schedule":
        """A panel that is a cascade is always run as one."""
        if panel.dispute_gap is None:
            return self
        gap = panel.dispute_gap if self.dispute_gap is None else self.dispute_gap
        return replace(self, arbiter="disputes", dispute_gap=gap)

    @property
    def gap(self) -> float | None:
        return gap_in_force(self.arbiter, self.dispute_gap)

    @property
    def in_rounds(self) -> bool:
        """Whether later calls depend on earlier answers."""
        return self.arbiter == "disputes" or self.until_settled is not None

    def check(self, items: Items, panel: TaskPanel) -> None:
        if self.arbiter == "disputes":
            panel.check_cascade()
        if self.until_settled and (len(items.systems()) < 2 or not items.task.scales or not panel.voters):
            raise InputError(
                f"{option('until_settled')} needs a panel, two or more systems, and a dimension with a scale."
            )
