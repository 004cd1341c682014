"""The ranking of systems by their preferences, and which leads are beyond chance."""

import math
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from judges.output.table import Row
from judges.pairs.preferences import Preferences
from judges.pairs.tables import LEADS, STRENGTHS
from judges.scores.leads import Doubt, doubt_of, ranks_of, rivals
from judges.stats.arrays import Estimate, Floats, Ints, Mask, present
from judges.stats.bradley_terry import Meetings, Strengths, linked_sets, meetings
from judges.stats.means import holm


@dataclass(frozen=True)
class PairRanking:
    strengths: pl.DataFrame
    leads: pl.DataFrame
    shrunk: bool  # some systems never lost to the others, or never won


class _LinkedSet:
    """Systems whose strengths can be set against each other."""

    def __init__(
        self, preferences: Preferences, values: Floats, open_pairs: Ints, met: Meetings, systems: Ints
    ) -> None:
        """`open_pairs` are the rows of the unfinished pairs."""
        self._preferences = preferences
        self._values = values
        self._systems = systems
        self._open = open_pairs[np.isin(preferences.systems[open_pairs], systems).all(axis=1)]
        self.fit = Strengths(met, systems)
        self.best_first = sorted(
            systems.tolist(), key=lambda each: (-self.fit.value(each), preferences.system_names[each])
        )
        self._may_fall = {system: self._moved(system, 0) for system in self.best_first}
        self._may_rise = {system: self._moved(system, 1) for system in self.best_first}

    def _moved(self, system: int, share: float) -> float:
        """How far a system would move if it lost all of its unfinished pairs, or won them all."""
        of_pairs = self._preferences.systems
        own = self._open[(of_pairs[self._open] == system).any(axis=1)]
        if not len(own):
            return 0.0
        values = self._values.copy()
        values[own] = np.where(of_pairs[own, 0] == system, share, 1 - share)
        moved = Strengths(_meetings(self._preferences, values), self._systems).value(system) - self.fit.value(system)
        return max(moved if share else -moved, 0.0)

    def interval(self, system: int) -> Row:
        low, high = self.fit.strength(system).interval()
        if low is None or high is None:
            return {}
        return {"ci_low": low - self._may_fall[system], "ci_high": high + self._may_rise[system]}

    def at_worst(self, a: int, b: int) -> Estimate:
        """The lead of a over b if both had their unfinished pairs go against it."""
        lead = self.fit.difference(a, b)
        size = len(self._systems)
        lost = self._may_fall[a] + self._may_rise[b]
        if size > 2:  # each move was measured from a mean that moved too. Between two systems, both are one move.
            lost *= size / (size - 1)
        return replace(lead, value=max((lead.value or 0) - lost, 0))


def _meetings(preferences: Preferences, values: Floats, lengths: Floats | None = None) -> Meetings:
    return meetings(preferences.systems, preferences.groups, values, len(preferences.system_names), lengths)


def rank_by_strength(preferences: Preferences, values: Floats, may_be_open: Mask | bool = True) -> PairRanking:
    """Only a linked set that holds most of the systems is ranked, as with scores.

    `may_be_open` marks the pairs that count as unfinished where the panel has left them so.
    """
    names = preferences.system_names
    if len(names) < 2:
        return PairRanking(STRENGTHS.frame(), LEADS.frame(), shrunk=False)
    met = _meetings(preferences, values)
    wins = met.wins()
    unfinished = np.flatnonzero(preferences.unfinished & may_be_open)
    sets = [_LinkedSet(preferences, values, unfinished, met, systems) for systems in linked_sets(met)]
    compared = sum(len(each.best_first) for each in sets)
    finished = np.bincount(preferences.systems[present(values)].ravel(), minlength=len(names))
    left_open = np.bincount(preferences.systems[unfinished].ravel(), minlength=len(names))
    by_length = _length_controlled(preferences, values, met)
    rows: dict[int, Row] = {}
    for number, each in enumerate(sets, 1):
        ranks = ranks_of({system: round(each.fit.value(system), 7) for system in each.best_first})
        for system, rank in ranks.items():
            strength = each.fit.strength(system)
            rows[system] = {
                "strength": strength.value,
                **each.interval(system),
                "rank": rank if 2 * len(each.best_first) > compared else None,
                "win_rate": wins[system].sum() / (wins[system].sum() + wins[:, system].sum()),
                **by_length.get(system, {}),
                "groups": strength.n,
                "linked_set": number,
            }
    table = [
        {"system": names[system], "n": finished[system], "unfinished": left_open[system], **rows.get(system, {})}
        for system in dict.fromkeys([*rows, *range(len(names))])
    ]
    leads = [row for each in sets for row in _leads(names, each, wins)]
    return PairRanking(STRENGTHS.frame(table), LEADS.frame(leads), any(each.fit.shrunk for each in sets))


def _length_controlled(preferences: Preferences, values: Floats, plain: Meetings) -> dict[int, Row]:
    """Strengths as if the two texts of each pair were equally long. They need every text."""
    met = _meetings(preferences, values, preferences.lengths)
    if len(met.shares) < len(plain.shares):
        return {}
    found = {}
    for systems in linked_sets(met):
        fit = Strengths(met, systems)
        for system in systems.tolist():
            low, high = fit.strength(system).interval()
            found[system] = {
                "length_controlled": fit.value(system),
                "length_controlled_low": low,
                "length_controlled_high": high,
            }
    return found


def _leads(names: list[str], linked: _LinkedSet, wins: Floats) -> list[Row]:
    pairs, tests = rivals(linked.best_first), math.comb(len(linked.best_first), 2)
    leads = [linked.fit.difference(a, b) for a, b in pairs]
    plain = holm([lead.p_value() for lead in leads], tests)
    at_worst = holm([linked.at_worst(a, b).p_value() for a, b in pairs], tests)
    rows = []
    for (a, b), lead, p_plain, p_holm in zip(pairs, leads, plain, at_worst, strict=True):
        doubt = doubt_of({Doubt.CHANCE: p_plain, Doubt.MISSING_ANSWERS: p_holm})
        groups = round(wins[a, b] + wins[b, a])
        about = {"system_a": names[a], "system_b": names[b], "p_holm": p_holm, "reason": doubt}
        rows.append(
            about | lead.columns("difference") | {"win_rate": wins[a, b] / groups if groups else None, "n": groups}
        )
    return rows
