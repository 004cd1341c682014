"""Which calls a run makes, and when: all of them, the arbiter's only in disputes, or until the best is settled."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judges.api.inputs import Subject
from judges.engine.call import Job
from judges.engine.engine import Engine


@dataclass
class Rounds:
    subject: Subject
    engine: Engine
    jobs: Mapping[str, Job]
    dispute_gap: float | None  # None where the arbiter is always asked

    async def score(self, ids: Sequence[str]) -> None:
        entry = self.subject.study.entry(self.subject.task.name)
        waiting = [label for label in entry.members("arbiter") if label in self.jobs and self.dispute_gap is not None]
        await self.engine.run([(job, ids) for label, job in self.jobs.items() if label not in waiting])
        if waiting and self.dispute_gap is not None:
            from judges.study.ratings import load_ratings

            ratings = load_ratings(self.subject.study, entry.task.name, self.subject.items)
            split = ratings.disputes(list(entry.members("primary")), self.dispute_gap)
            disputed = [item_id for item_id in ids if split[ratings.row[item_id]]]
            await self.engine.run([(self.jobs[label], disputed) for label in waiting])

    async def settle(self, ids: Sequence[str], seed: int) -> None:
        """Score groups in seeded random order, and drop each system that another surely beats."""
        import numpy as np

        from judges.stats.arrays import means_by
        from judges.stats.sequential import beaten, looks
        from judges.study.ratings import load_ratings

        study, items = self.subject.study, self.subject.items
        entry, names = study.entry(items.task.name), items.systems()
        groups = draws(self.subject, ids, seed)
        alive, before = list(range(len(names))), 0
        draw_of = {item_id: n for n, group in enumerate(groups) for item_id in group}
        for seen in looks(len(groups)):
            live = {names[n] for n in alive}
            await self.score([i for group in groups[before:seen] for i in group if items[i].system in live])
            if any(tally.stopped for tally in self.engine.tallies.values()):
                return
            ratings = load_ratings(study, items.task.name, items)
            draw = np.array([draw_of.get(item_id, seen) for item_id in ratings.ids])
            # Later draws may have records from an earlier run, which a look must not see.
            overall = np.where(draw < seen, ratings.overall(ratings.panel(entry.aggregate)), np.nan)
            table = means_by(overall, ratings.systems * seen + np.minimum(draw, seen - 1), len(names) * seen)
            for n in beaten(table.reshape(len(names), seen), alive):
                alive.remove(n)
                entry.dropped[names[n]] = seen
            study.save()
            before = seen
            if len(alive) == 1:
                return


def draws(subject: Subject, ids: Sequence[str], seed: int) -> list[list[str]]:
    """The groups in seeded random order. Items with no context are dealt into sets, one from each system."""
    items, chosen, rng = subject.items, set(ids), random.Random(seed)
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
