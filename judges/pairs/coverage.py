"""Which groups the panel's verdicts on pairs lack, and why."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from judges.pairs.preferences import Preferences
from judges.stats.arrays import Mask, present
from judges.study.manifest import LastComparison


class Gap(Enum):
    INTERRUPTED = auto()
    CALLS = auto()  # they failed, or a budget or a fault stopped them
    LIMIT = auto()
    NO_BASELINE = auto()
    AGAINST = auto()  # the last comparison asked only about one system's pairs
    IMPORTED = auto()
    CHANGED = auto()  # since the last comparison
    UNKNOWN = auto()  # an earlier release kept no cause


_BY_STATE = {"started": Gap.INTERRUPTED, "stopped": Gap.CALLS, "finished": Gap.CHANGED}


@dataclass(frozen=True)
class Coverage:
    groups: int  # those with texts to compare
    lacking: Counter[Gap]  # those in which some text is in no pair with a preference


def coverage(preferences: Preferences) -> Coverage:
    """Imported verdicts were never meant to cover every text, so a panel of those lacks nothing."""
    entry, items = preferences.entry, preferences.items
    if all(preferences.judges[label].imported for label in preferences.voters):
        return Coverage(0, Counter())
    decided = zip(preferences.pairs, present(preferences.combined), strict=True)
    compared = {item_id for pair, has_preference in decided if has_preference for item_id in pair}
    groups, lacking = 0, Counter[Gap]()
    for place, group in enumerate(items.groups()):
        systems = {items[item_id].system for item_id in group}
        if len(systems if len(preferences.system_names) > 1 else group) > 1:
            groups += 1
            if not compared.issuperset(group):
                lacking[_cause(entry.last, place, systems)] += 1
    return Coverage(groups, lacking)


def member_gap(preferences: Preferences, label: str, lacking: Mask) -> Gap:
    """The commonest cause of a member's having no preference on these pairs."""
    entry, items = preferences.entry, preferences.items
    if preferences.judges[label].imported:
        return Gap.IMPORTED
    place = {item_id: n for n, group in enumerate(items.groups()) for item_id in group}
    causes = Counter[Gap]()
    for row in np.flatnonzero(lacking):
        a, b = preferences.pairs[row]
        cause = _cause(entry.last, place[a], {items[a].system, items[b].system})
        causes[
            Gap.CALLS if row in preferences.failures[label] else Gap.AGAINST if cause is Gap.NO_BASELINE else cause
        ] += 1
    return causes.most_common(1)[0][0]


def _cause(last: LastComparison | None, place: int, systems: set[str]) -> Gap:
    if last is None:
        return Gap.UNKNOWN
    if last.groups is not None and place >= last.groups:
        return Gap.LIMIT
    if last.against is not None and last.against not in systems:
        return Gap.NO_BASELINE
    return _BY_STATE[last.state]
