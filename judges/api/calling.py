"""What the commands that call models share."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from judges.api.inputs import Inputs
from judges.engine.engine import Engine
from judges.engine.limits import Budget
from judges.scoring.scorer import Showing, scoring_requests
from judges.spec.errors import at_least
from judges.spec.judge import Judge
from judges.spec.verdict import Verdict
from judges.study.folder import Study
from judges.study.recording import Recording, recording
from judges.study.stored_calls import StoredCalls


@dataclass(frozen=True)
class Calling:
    """A command's arguments about how its calls are made."""

    fresh: bool = False
    dry_run: bool = False
    budget: float | None = None
    ray: str | None = None

    def __post_init__(self) -> None:
        at_least("budget", self.budget, 0)

    @asynccontextmanager
    async def recording(self, study: Study, judges: Mapping[str, Judge]) -> AsyncIterator[Recording]:
        """The judges are checked before the study is touched."""
        budget = None if self.budget is None else Budget(self.budget, study.spent())
        async with Engine(budget, self.ray) as engine:
            engine.add(judges)
            async with recording(study, engine, judges) as started:
                yield started


def plain_calls(inputs: Inputs, judges: Mapping[str, Judge]) -> dict[str, StoredCalls[Verdict]]:
    """Each judge's calls about the items as they are."""
    showing = Showing.plain(inputs.items)
    return {
        label: inputs.study.scoring_calls(scoring_requests(showing, label, judge)) for label, judge in judges.items()
    }
