"""Each system set against one baseline, on the pairs in which the two met."""

from dataclasses import dataclass

import numpy as np

from judges.pairs.preferences import Preferences
from judges.stats.arrays import LEVEL, Floats, means_by, present
from judges.stats.bradley_terry import Strengths, meetings
from judges.stats.means import holm


@dataclass(frozen=True)
class Duel:
    system: str
    win_rate: float | None
    groups: int  # in which it has a preference against the baseline
    lacking: int  # the baseline's other groups
    tested: bool  # there are enough groups for a test
    loses: bool  # beyond chance, even had it won its unfinished pairs
    may_lose: bool  # it would lose beyond chance, had it lost the groups that it lacks
    without: list[str]  # the members that have no vote


def duels(preferences: Preferences, baseline: str, limit: int | None) -> list[Duel]:
    """`limit` is how many groups were to be compared, in file order. Holm's correction goes over the systems."""
    preferences = preferences.counted()
    items, names = preferences.items, preferences.system_names
    groups, places = items.groups(), preferences.places
    due = np.array([any(items[item_id].system == baseline for item_id in group) for group in groups])
    due[len(groups) if limit is None else limit :] = False
    meets_baseline = (preferences.systems == names.index(baseline)).any(axis=1)

    seen, at_best, at_worst = {}, [], []
    for number, system in enumerate(names):
        if system == baseline:
            continue
        own = meets_baseline & (preferences.systems == number).any(axis=1)
        won = np.where(preferences.systems[:, 0] == number, preferences.combined, 1 - preferences.combined)[own]
        seen[system] = means_by(won, places[own], len(groups))
        at_best.append(means_by(np.where(preferences.unfinished[own], 1, won), places[own], len(groups)))
        at_worst.append(np.where(due & ~present(seen[system]), 0, seen[system]))

    found = []
    for (system, shares), loses, may_lose in zip(seen.items(), _lose(at_best), _lose(at_worst), strict=True):
        met = present(shares)
        win_rate = float(shares[met].mean()) if met.any() else None
        tested = _p_of_a_loss(shares) is not None
        lacking = int((due & ~met).sum())
        found.append(Duel(system, win_rate, int(met.sum()), lacking, tested, loses, may_lose, preferences.waiting))
    return found


def _lose(of_systems: list[Floats]) -> list[bool]:
    return [p is not None and p < 1 - LEVEL for p in holm(list(map(_p_of_a_loss, of_systems)))]


def _p_of_a_loss(shares: Floats) -> float | None:
    """The test of a lead between two systems, from one's share of each group. It is 1 if that system is ahead."""
    if not present(shares).any():
        return None
    both = np.array([0, 1], dtype=np.intp)
    met = meetings(np.tile(both, (len(shares), 1)), np.arange(len(shares)), shares, 2)
    lead = Strengths(met, both).difference(0, 1)
    p_value = lead.p_value()
    return p_value if p_value is None or (lead.value or 0.0) < 0 else 1.0
