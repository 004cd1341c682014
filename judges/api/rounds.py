"""Runs whose later calls depend on earlier answers: the arbiter's only in disputes, or until the best is settled."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from judges.api.inputs import Inputs
from judges.api.schedule import Schedule
from judges.spec.items import Items
from judges.spec.verdict import Verdict
from judges.stats.arrays import means_by
from judges.stats.sequential import beaten, looks
from judges.study.ratings import Ratings, load_ratings
from judges.study.recording import Recording
from judges.study.stored_calls import StoredCalls


@dataclass
class Rounds:
    inputs: Inputs
    recording: Recording
    stored: Mapping[str, StoredCalls[Verdict]]
    schedule: Schedule

    async def run(self, ids: Sequence[str]) -> None:
        if self.schedule.until_settled:
            await self._settle(ids)
        else:
            await self._score(ids)

    def _ratings(self) -> Ratings:
        return load_ratings(self.inputs.study, self.inputs.task.name, self.inputs.items)

    async def _score(self, ids: Sequence[str]) -> None:
        waiting = []
        if self.schedule.arbiter == "disputes":
            waiting = [calls for calls in self.stored.values() if calls.judge.role == "arbiter"]
        await self.recording.ask([(calls, ids) for calls in self.stored.values() if calls not in waiting])
        if waiting:
            ratings = self._ratings()
            split = ratings.disputes(list(ratings.entry.members("primary")), self.schedule.dispute_gap or 0)
            disputed = [item_id for item_id in ids if split[ratings.row[item_id]]]
            await self.recording.ask([(calls, disputed) for calls in waiting])

    async def _settle(self, ids: Sequence[str]) -> None:
        """Score groups in seeded random order, and drop each system that another surely beats."""
        items = self.inputs.items
        names = items.systems()
        groups = draws(items, ids, self.schedule.seed)
        alive, before = list(range(len(names))), 0
        draw_of = {item_id: n for n, group in enumerate(groups) for item_id in group}
        for seen in looks(len(groups)):
            live = {names[n] for n in alive}
            await self._score([i for group in groups[before:seen] for i in group if items[i].system in live])
            if any(tally.stopped for tally in self.recording.tallies.values()):
                return
            ratings = self._ratings()
            draw = np.array([draw_of.get(item_id, seen) for item_id in ratings.ids])
            # Later draws may have records from an earlier run, which a look must not see.
            overall = np.where(draw < seen, ratings.overall(ratings.panel(ratings.entry.aggregate)), np.nan)
            table = means_by(overall, ratings.systems * seen + np.minimum(draw, seen - 1), len(names) * seen)
            lost = beaten(table.reshape(len(names), seen), alive)
            alive = [n for n in alive if n not in lost]
            with self.inputs.study.updating_task(self.inputs.task) as update:
                update.drop_systems([names[n] for n in lost], seen)
            before = seen
            if len(alive) == 1:
                return


def draws(items: Items, ids: Sequence[str], seed: int) -> list[list[str]]:
    """The groups in seeded random order. Items with no context are dealt into sets, one from each system."""
    chosen, rng = set(ids), random.Random(seed)
    groups = [group for group in items.groups() if group[0] in chosen]
    rng.shuffle(groups)
    if any(len({items[item_id].system for item_id in group}) > 1 for group in groups):
        return groups
    dealt: dict[int, list[str]] = {}
    turns: dict[str, int] = {}
    for group in groups:
        system = items[group[0]].system
        turns[system] = turns.get(system, -1) + 1
        dealt.setdefault(turns[system], []).extend(group)
    return list(dealt.values())
