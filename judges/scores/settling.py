"""Stopping early: the order in which groups are scored, and what each look at their scores decides."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from judges.items.items import Item, Items
from judges.stats.arrays import Floats
from judges.stats.sequential import Elimination, looks
from judges.study.ratings import Ratings


def ordered_groups(items: Items, earlier: Sequence[str], seed: int) -> list[list[str]]:
    """The ids of each group: first the groups that earlier runs looked at, in their order, then the rest shuffled.

    Each new order would be a new chance for a run of luck, so a study never changes the part that it has looked at.
    """
    groups = items.groups()
    random.Random(seed).shuffle(groups)
    place = {name: number for number, name in enumerate(earlier)}
    groups.sort(key=lambda group: place.get(_group_name(items[group[0]]), len(place)))
    return _pair_lone_items(items, groups)


def _group_name(item: Item) -> str:
    return item.group or item.id


def _pair_lone_items(items: Items, groups: list[list[str]]) -> list[list[str]]:
    """Items with no context have nothing to match on. Each system's first such item joins one group, and so on."""
    joined: dict[str | int, list[str]] = {}
    lone_items: Counter[str] = Counter()
    for group in groups:
        item = items[group[0]]
        if item.group:
            joined[item.group] = group
        else:
            lone_items[item.system] += 1
            joined.setdefault(lone_items[item.system], []).append(item.id)
    return list(joined.values())


class Settling:
    """One run's way through the groups. Score the items of each of `steps()`, and then call `look`."""

    def __init__(self, items: Items, groups: list[list[str]]) -> None:
        self.dropped: dict[str, int] = {}  # each beaten system, with the number of groups that it took
        self._items = items
        self._groups = groups
        self._systems = items.systems()
        self._elimination = Elimination(len(self._systems), items.task.scale)
        self._seen = 0
        self._step: dict[str, int] = {}  # the items of the current step, each with the number of its group

    def steps(self) -> Iterator[list[str]]:
        """The ids to score before each look, until one system is left or the groups run out."""
        for seen in looks(len(self._groups)):
            if len(self._elimination.left) == 1:
                return
            self._step = {
                item_id: number
                for number in range(self._seen, seen)
                for item_id in self._groups[number]
                if self._items[item_id].system not in self.dropped
            }
            self._seen = seen
            yield list(self._step)

    def look(self, ratings: Ratings) -> None:
        """Drop the systems that are now surely beaten. Records of later groups, from an earlier run, are not seen."""
        rows = [ratings.row[item_id] for item_id in self._step]
        lowest, highest = self._possible_scores(ratings)
        systems = np.array([self._systems.index(self._items[item_id].system) for item_id in self._step], dtype=np.intp)
        groups = np.array(list(self._step.values()), dtype=np.intp)
        for system in self._elimination.look(lowest[rows], highest[rows], systems, groups):
            self.dropped[self._systems[system]] = self._seen

    def looked_at(self) -> list[str]:
        """The names of the groups so far, in order. A later run passes them to `ordered_groups`."""
        names = (_group_name(self._items[item_id]) for group in self._groups[: self._seen] for item_id in group)
        return list(dict.fromkeys(names))

    def _possible_scores(self, ratings: Ratings) -> tuple[Floats, Floats]:
        """Each item's overall score if every missing vote had been the lowest answer, and if the highest."""
        lowest, highest = np.transpose([dimension.bounds for dimension in ratings.task.dimensions.values()])
        return self._overall_with(ratings, lowest), self._overall_with(ratings, highest)

    def _overall_with(self, ratings: Ratings, stand_in: Floats) -> Floats:
        panel = ratings.panel
        scores = {}
        expected = {}
        for label in panel.voters:
            missing = np.isnan(ratings.scores[label])
            if label in panel.late_voters:  # it has no vote to miss where the primaries agree
                missing &= panel.disputed(ratings)[:, None]
            scores[label] = np.where(missing, stand_in, ratings.scores[label])
            expected[label] = np.where(missing, stand_in, ratings.expected[label])
        filled = ratings.but(scores=scores, expected=expected)
        # The guarantee needs bounded scores, so a sum of errors counts only down to the end of its range.
        return np.maximum(filled.overall(filled.combined), ratings.task.scale[0])
