"""Whose verdicts the panel's preferences are made of. As with scores, a member that lacks many pairs has no vote."""

from dataclasses import replace

import numpy as np

from judges.pairs.preferences import Preferences
from judges.scores.voters import MIN_ANSWERED, MIN_ASKED, MIN_KEPT, WithWaiting
from judges.stats.arrays import Mask, present
from judges.study.manifest import PairsEntry


class _PairsWithWaiting(WithWaiting, PairsEntry):
    pass


def of_the_voters(preferences: Preferences) -> Preferences:
    """The preferences of the members that vote. Their own `entry` names those."""
    while smaller := _without_the_furthest_behind(preferences):
        preferences = smaller
    return preferences


def wanted_of(preferences: Preferences, label: str) -> Mask:
    """The pairs with a preference that a member should have had a say in."""
    decided = present(preferences.panel) & ~present(preferences.forfeits)
    is_arbiter = preferences.entry.dispute_gap is not None and preferences.entry.judges[label].judge.role == "arbiter"
    return decided & preferences.disputes() if is_arbiter else decided


def _without_the_furthest_behind(preferences: Preferences) -> Preferences | None:
    """It is None where every voter keeps its vote. Primaries come first, since their gaps pass for disputes."""
    entry = preferences.entry
    first = entry.first_stage(entry.voters)
    behind = [label for label in entry.voters if _is_behind(preferences, label)]
    for label in sorted(behind, key=lambda label: (label not in first, present(preferences.of(label)).sum())):
        fields = dict(entry)
        fields["waiting"] = [*preferences.waiting, label]
        smaller = replace(preferences, entry=_PairsWithWaiting.model_construct(**fields))
        if present(smaller.panel).sum() >= MIN_KEPT * present(preferences.panel).sum():
            return smaller
    return None


def _is_behind(preferences: Preferences, label: str) -> bool:
    entry, wanted = preferences.entry, wanted_of(preferences, label)
    answered = {each: present(preferences.of(each)) & wanted for each in entry.voters}
    never_asked = wanted & ~answered[label] & ~preferences.failed[label]
    if not entry.judges[label].imported and never_asked.sum() > (1 - MIN_ASKED) * wanted.sum() + 1e-9:
        return True
    return bool(answered[label].sum() < MIN_ANSWERED * max(map(np.sum, answered.values())))
