"""Which pairs a comparison asks about, and in how many rounds."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from judges.common.errors import InputError, at_least, suggest
from judges.common.options import option
from judges.items.items import Items
from judges.items.pairs import Pair, by_system, matched, pairs_in
from judges.pairs.preferences import Preferences
from judges.stats.bradley_terry import meetings
from judges.stats.matchmaking import MAX_SYSTEMS_FOR_EVERY_PAIR, Matchmaker, Meeting, rounds


@dataclass(frozen=True)
class PairOptions:
    """A command's arguments about its pairs."""

    against: str | None = None
    all_pairs: bool = False
    limit: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        at_least("limit", self.limit, 1)
        if self.against is not None and self.all_pairs:
            raise InputError(f"Give either {option('against')} or {option('all_pairs', True)}, and not both.")


class PairSchedule:
    def __init__(self, items: Items, pairing: PairOptions) -> None:
        """Raises InputError where there is nothing to compare."""
        self._items, self._pairing, self._names = items, pairing, items.systems()
        self._number = {name: number for number, name in enumerate(self._names)}
        if pairing.against is not None and pairing.against not in self._names:
            hint = suggest(pairing.against, self._names)
            raise InputError(f"{option('against')}: there is no system '{pairing.against}'. {hint}")
        if pairing.against is not None and len(self._names) == 1:
            raise InputError(f"{option('against')} needs a second system, and all the items are of {pairing.against}.")
        self.ids = items.first(pairing.limit)
        within_limit = set(self.ids)
        self._groups = [group for group in items.groups() if group[0] in within_limit]
        self.limited_to = len(self._groups) if len(self.ids) < len(items) else None  # groups, in file order
        self.possible = sum(len(pairs_in(items, [group], pairing.against)) for group in self._groups)
        if not self.possible:
            raise InputError(
                "No two systems have a text in one group, so there is nothing to compare. Items are in one group when "
                "their context is the same, or when they have the same value in the task's `group_field`."
            )
        most = max(len(by_system(items, group)) for group in self._groups)
        self.chooses = most > MAX_SYSTEMS_FOR_EVERY_PAIR and not pairing.all_pairs and pairing.against is None

    def rounds(self, so_far: Callable[[], Preferences]) -> Iterator[list[Pair]]:
        """The pairs of each round. `so_far` is called before each, and has the verdicts of those before."""
        if not self.chooses:
            yield pairs_in(self._items, self._groups, self._pairing.against)
            return
        groups = list(self._groups)
        random.Random(self._pairing.seed).shuffle(groups)
        place_of = {item_id: place for place, group in enumerate(groups) for item_id in group}
        for places in rounds(len(groups)):
            preferences = so_far()
            at = np.array([place_of.get(a, len(groups)) for a, _ in preferences.pairs], dtype=np.intp)
            earlier = np.where(at < places.start, preferences.combined, np.nan)
            matchmaker = Matchmaker(meetings(preferences.systems, at, earlier, len(self._names)))
            kept: dict[int, set[Meeting]] = {place: set() for place in places}
            for place, (a, b) in zip(at.tolist(), np.sort(preferences.systems).tolist(), strict=True):
                if place in kept and a != b:
                    kept[place].add((a, b))
            yield [pair for place in places for pair in self._chosen(matchmaker, groups[place], kept[place], place)]

    def _chosen(self, matchmaker: Matchmaker, group: list[str], kept: set[Meeting], place: int) -> list[Pair]:
        ids = {self._number[name]: own for name, own in by_system(self._items, group).items()}
        rng = np.random.default_rng([abs(self._pairing.seed), place])
        chosen = matchmaker.choose(list(ids), sorted(each for each in kept if set(each) <= ids.keys()), rng)
        return [pair for a, b in chosen for pair in matched(ids[a], ids[b])]
