"""What the commands that call models share."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from judges.api.inputs import Inputs
from judges.engine.engine import Engine
from judges.engine.limits import Budget
from judges.scores.asking.calls import Showing, scoring_requests
from judges.spec.errors import InputError, at_least
from judges.spec.judge import Judge
from judges.spec.verdict import Verdict
from judges.study.folder import Study
from judges.study.recording import Batch, Recording, recording
from judges.study.spending import spent
from judges.study.stored_calls import StoredCalls
from judges.study.trust import note_named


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
    async def recording(self, study: Study, judges: Mapping[str, Judge], batch: Batch = ()) -> AsyncIterator[Recording]:
        """The judges are checked before the study is touched. `batch` has the calls that are known beforehand."""
        for judge in judges.values():
            if judge.withheld and self.fresh:
                raise InputError(judge.withheld)
        for stored, keys in batch:
            if stored.judge.withheld and stored.pending(keys, self.fresh).keys:
                raise InputError(stored.judge.withheld)
        budget = None if self.budget is None else Budget(self.budget, spent(study, judges))
        async with Engine(budget, self.ray) as engine:
            engine.add(judges)
            async with recording(study, engine, judges, self.fresh) as started:
                note_named(study, judges.values())
                yield started


def withheld_calls(inputs: Inputs, judges: Mapping[str, Judge], ids: list[str]) -> Batch:
    """The plain calls of the judges that may not be called."""
    withheld = {label: judge for label, judge in judges.items() if judge.withheld}
    return [(stored, inputs.with_text(ids)) for stored in plain_calls(inputs, withheld).values()] if withheld else []


def plain_calls(inputs: Inputs, judges: Mapping[str, Judge]) -> dict[str, StoredCalls[Verdict]]:
    """Each judge's calls about the items as they are."""
    showing = Showing.plain(inputs.items)
    return {
        label: inputs.study.scoring_calls(scoring_requests(showing, label, judge)) for label, judge in judges.items()
    }
