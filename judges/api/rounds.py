"""Runs whose later calls depend on earlier answers: the arbiter's only in disputes, or until the best is settled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judges.api.inputs import Inputs
from judges.api.schedule import Schedule
from judges.api.stages import ask_in_stages
from judges.scores.settling import Settling, ordered_groups
from judges.spec.verdict import Verdict
from judges.study.ratings import Ratings, load_ratings
from judges.study.recording import Recording
from judges.study.stored_calls import StoredCalls


def settling_order(inputs: Inputs, seed: int) -> list[list[str]]:
    """The ids of each group, in the order that an early stop takes them in this study."""
    entry = inputs.study.manifest.tasks.get(inputs.task.name)
    return ordered_groups(inputs.items, entry.order if entry else [], seed)


@dataclass
class Rounds:
    inputs: Inputs
    recording: Recording
    stored: Mapping[str, StoredCalls[Verdict]]
    schedule: Schedule

    async def run(self, ids: Sequence[str]) -> None:
        if self.schedule.until_settled:
            await self._settle(set(ids))
        else:
            await self._score(ids)

    def _ratings(self) -> Ratings:
        return load_ratings(self.inputs.study, self.inputs.task.name, self.inputs.items)

    async def _score(self, ids: Sequence[str]) -> None:
        judges = {label: calls.judge for label, calls in self.stored.items()}
        disputed = None if self.schedule.gap is None else self._disputed
        await ask_in_stages(judges, self.inputs.with_text(ids), self._ask, disputed)
        if not all(tally.stopped for tally in self.recording.tallies.values()):
            self.inputs.give_lowest(ids)

    async def _ask(self, labels: list[str], ids: Sequence[str]) -> None:
        await self.recording.ask([(self.stored[label], ids) for label in labels])

    def _disputed(self, ids: Sequence[str]) -> list[str]:
        ratings = self._ratings()
        in_dispute = ratings.disputes(list(ratings.entry.members("primary")), self.schedule.gap or 0)
        return [item_id for item_id in ids if in_dispute[ratings.row[item_id]]]

    async def _settle(self, ids: set[str]) -> None:
        """Score a few groups at a time, and drop each system that another surely beats."""
        groups = [group for group in settling_order(self.inputs, self.schedule.seed) if group[0] in ids]
        settling = Settling(self.inputs.items, groups, self.schedule.gap)
        for step in settling.steps():
            await self._score(step)
            if any(tally.stopped for tally in self.recording.tallies.values()):
                return
            settling.look(self._ratings())
            with self.inputs.study.updating_task(self.inputs.task) as update:
                update.note_look(settling.looked_at(), settling.dropped)
