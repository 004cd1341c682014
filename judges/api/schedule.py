"""Which of its calls a run makes."""

from dataclasses import dataclass
from typing import Literal

from judges.spec.errors import InputError, at_least, one_of
from judges.spec.items import Items
from judges.spec.options import option
from judges.spec.panel import TaskPanel


@dataclass(frozen=True)
class Schedule:
    limit: int | None = None
    seed: int = 0
    arbiter: Literal["always", "disputes"] = "always"
    dispute_gap: float | None = None
    until_settled: Literal["best"] | None = None

    def __post_init__(self) -> None:
        one_of("arbiter", self.arbiter, ("always", "disputes"))
        one_of("until_settled", self.until_settled, ("best",))
        at_least("limit", self.limit, 1)
        at_least("dispute_gap", self.dispute_gap, 0)
        if self.dispute_gap is not None and self.arbiter != "disputes":
            raise InputError(f"{option('dispute_gap')} goes with {option('arbiter', 'disputes')}.")

    @property
    def in_rounds(self) -> bool:
        """Whether later calls depend on earlier answers."""
        return self.arbiter == "disputes" or self.until_settled is not None

    def check(self, items: Items, panel: TaskPanel) -> None:
        roles = [judge.role for judge in panel.judges.values()]
        if self.arbiter == "disputes" and not 0 < roles.count("arbiter") < roles.count("primary"):
            raise InputError(
                f"{option('arbiter', 'disputes')} needs a judge with `role: arbiter`, and more primaries than arbiters."
            )
        if self.until_settled and (len(items.systems()) < 2 or not items.task.scales or not panel.voters):
            raise InputError(
                f"{option('until_settled')} needs a panel, two or more systems, and a dimension with a scale."
            )
