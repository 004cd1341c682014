"""Which groups and whose verdicts the results of pairs lack, and why."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from judges.common.errors import count
from judges.common.options import command
from judges.pairs.preferences import Preferences
from judges.scores.sentences.gaps import lacks_sentence, whose_sentence
from judges.stats.arrays import Mask, present
from judges.study.manifest import LastComparison

_BY_STATE = {
    "started": "the last comparison was interrupted",
    "stopped": "calls failed or were not made",
    "finished": "the items or the rubric changed after the last comparison",
}


def gap_sentences(preferences: Preferences) -> Iterator[str]:
    if preferences.waiting:
        yield whose_sentence(preferences)
    last, remedy = preferences.entry.last, f"{command('compare', 'TASK')} asks for them."
    groups, causes = _incomplete_groups(preferences)
    if causes:
        each = [f"{n:,} because {cause}" for cause, n in causes.most_common()]
        why = ": " + ", and ".join(each) if len(each) > 1 else f", because {next(iter(causes))}"
        yield f"Verdicts are missing in {causes.total():,} of the {count(groups, 'group')}{why}. {remedy}"
    elif last and last.state == "started":
        yield f"The last comparison was interrupted, so some pairs may be missing. {remedy}"
    for label in [*preferences.voters, *preferences.waiting]:
        if (lacking := preferences.lacking(label)).any():
            lacks = lacks_sentence(preferences, label, "pair", "which the rest decide")
            yield f"{lacks}: {_why_member_lacks(preferences, label, lacking)}."


def _incomplete_groups(preferences: Preferences) -> tuple[int, Counter[str]]:
    """How many groups have texts to compare, and why some of them have a text that is in no decided pair."""
    groups, causes = 0, Counter[str]()
    if all(preferences.judges[label].imported for label in preferences.voters):
        return groups, causes  # imported verdicts were never meant to cover every text
    items, last = preferences.items, preferences.entry.last
    compared = {item_id for row in np.flatnonzero(present(preferences.combined)) for item_id in preferences.pairs[row]}
    for place, group in enumerate(items.groups()):
        systems = {items[item_id].system for item_id in group}
        if len(systems if len(preferences.system_names) > 1 else group) > 1:
            groups += 1
            if not compared.issuperset(group):
                causes[_cause(last, place, systems, "{} has no text there")] += 1
    return groups, causes


def _why_member_lacks(preferences: Preferences, label: str, lacking: Mask) -> str:
    """The commonest cause of a member's having no preference on these pairs."""
    if preferences.judges[label].imported:
        return "its imported verdicts cover no more in both orders"
    items, last = preferences.items, preferences.entry.last
    place = {item_id: n for n, group in enumerate(items.groups()) for item_id in group}
    causes = Counter[str]()
    for row in np.flatnonzero(lacking):
        a, b = preferences.pairs[row]
        cause = _cause(last, place[a], {items[a].system, items[b].system}, "the last comparison was only against {}")
        causes[_BY_STATE["stopped"] if row in preferences.failures[label] else cause] += 1
    return causes.most_common(1)[0][0]


def _cause(last: LastComparison | None, place: int, systems: set[str], without_baseline: str) -> str:
    """Why these systems have no verdict in the group at this place. `without_baseline` takes the baseline's name."""
    if last is None:  # an earlier release kept no cause
        return "their calls failed or were never made"
    if last.groups is not None and place >= last.groups:
        return "the last comparison was limited"
    if last.against is not None and last.against not in systems:
        return without_baseline.format(last.against)
    return _BY_STATE[last.state]
