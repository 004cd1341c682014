"""What the verdicts on pairs say, how sure that is, and what could make it mislead."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from judges.common.errors import count, listed, some
from judges.common.options import command, option
from judges.pairs.comparison import Comparison
from judges.pairs.preferences import Preferences
from judges.pairs.strengths import PairRanking
from judges.scores.leads import (
    caveat,
    doubt_sentences,
    few_groups_warning,
    first_place,
    firsts_of,
    tie_sentence,
    unranked_of,
)
from judges.scores.sentences.gaps import lacks_sentence, whose_sentence
from judges.stats.arrays import Mask, present
from judges.study.manifest import LastComparison

_BY_STATE = {
    "started": "the last comparison was interrupted",
    "stopped": "calls failed or were not made",
    "finished": "the items or the rubric changed after the last comparison",
}


def strongest_sentence(comparison: Comparison) -> str:
    """Which system is first, and what the verdicts lack."""
    return " ".join(filter(None, [_strongest(comparison), *_gaps(comparison.preferences)]))


def _strongest(comparison: Comparison) -> str:
    table = comparison.ranking.strengths
    if table.is_empty():
        pairs = comparison.frames["preferences"]
        decided = f"{pairs['winner'].count():,} of {count(len(pairs), 'pair')}"
        return f"The items have one system, so nothing is ranked. There is a winner in {decided}."
    ranked = table.drop_nulls("rank")
    if ranked.is_empty() and table["strength"].count():
        sets = table.drop_nulls("linked_set").group_by("linked_set", maintain_order=True).agg("system")["system"]
        named = some([listed(systems) for systems in sets.to_list()], 3, "; ")
        return f"These systems cannot be ranked, because these sets of them never meet: {named}."
    if ranked.is_empty():
        return "No pair has a verdict in both orders from more than half of the panel, so there is no ranking."
    best = ranked.row(0, named=True)
    whose = "In pairs" if comparison.preferences.voters else "By the people's verdicts on pairs"
    interval = "" if best["ci_low"] is None else f" (95% interval {best['ci_low']:z.2f} to {best['ci_high']:z.2f})"
    rivals = " against systems of like strength" if comparison.preferences.entry.chosen else ""
    return (
        f"{whose}, {first_place(table)}, with a strength of {best['strength']:z.2f}{interval} and a win rate of "
        f"{best['win_rate']:.0%}{rivals}{caveat(table, comparison.ranking.leads)}."
    )


def _gaps(preferences: Preferences) -> Iterator[str]:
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
    causes = Counter[str]()
    for row in np.flatnonzero(lacking):
        systems = {items[item_id].system for item_id in preferences.pairs[row]}
        cause = _cause(last, preferences.places[row], systems, "the last comparison was only against {}")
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


def lead_sentence(comparison: Comparison) -> str:
    table = comparison.ranking.strengths
    if not table["rank"].count():
        return ""
    first = table["system"][0]
    leads = comparison.ranking.leads.filter(system_a=first)
    if len(firsts := firsts_of(table)) > 1:
        return tie_sentence(firsts, leads)
    sentences = list(doubt_sentences(leads, f"the lead of {first}", "unfinished pairs"))
    sentences = sentences or [f"The lead of {first} over every other ranked system is beyond chance."]
    return " ".join([*sentences, *_by_people(comparison, first), *_at_equal_length(table.drop_nulls("rank"))])


def _at_equal_length(ranked: pl.DataFrame) -> Iterator[str]:
    first = ranked.row(0, named=True)
    if first["length_controlled_low"] is None or first["ci_low"] is None:
        return
    other = ranked.sort("length_controlled", descending=True, maintain_order=True).row(0, named=True)
    if first["ci_low"] > 0 >= first["length_controlled_low"]:
        yield "Length may explain its strength: at equal lengths, it is not shown to be above the average."
    elif other["system"] != first["system"]:
        yield f"At equal lengths, {other['system']} would be first, by a lead that is not tested."


def _by_people(comparison: Comparison, first: str) -> Iterator[str]:
    theirs = comparison.frames.get("people_strengths")
    if theirs is None or not theirs["rank"].count():
        return
    ranks = [dict(table.select("system", "rank").rows()) for table in (comparison.ranking.strengths, theirs)]
    if ranks[0] == ranks[1]:
        yield "The people's verdicts give the same order as the panel's."
    elif first not in firsts_of(theirs):
        preferences = comparison.preferences
        doubt = caveat(theirs, PairRanking(preferences, preferences.people, may_be_open=False).leads)
        yield f"The people's verdicts put {listed(firsts_of(theirs))} first{doubt}."


def comparison_warnings(comparison: Comparison) -> Iterator[str]:
    preferences, table = comparison.preferences, comparison.ranking.strengths
    yield from preferences.warnings
    half_done = {label: (np.isnan(preferences.verdicts(label)).sum(axis=1) == 1).sum() for label in preferences.models}
    if whose := [f"{pairs:,} of {label}" for label, pairs in half_done.items() if pairs]:
        yield f"Pairs that a model judged in one order only do not count for it: {some(whose)}."
    imported = [label for label in preferences.voters if preferences.judges[label].imported]
    if silent := [label for label in imported if not preferences.answered(label).any()]:
        yield (
            f"{some(silent)} has no pair in both orders, and still counts as a member. Import the other order, or "
            f"import it again with {option('role', 'baseline')}, so that the others decide. For a person's votes, "
            f"pass {option('role', 'human')}."
        )
    if unfinished := int(preferences.unfinished.sum()):
        yield (
            f"The panel has no preference on {count(unfinished, 'pair')}, for want of both orders from more than half "
            "of its members. Intervals and p-values allow for those going either way."
        )
    if forfeits := int(present(preferences.forfeits).sum()):
        yield f"An empty text loses to any other, with no call. That decides {count(forfeits, 'pair')}."
    if preferences.entry.chosen:
        yield (
            "Pairs were chosen among systems of like strength, so go by the strengths: the win rates lie nearer to "
            f"50% than they would with {option('all_pairs', True)}."
        )
    if comparison.ranking.shrunk:
        yield (
            "Some systems never lost to the others, so the verdicts set no upper limit to their lead. The strengths "
            "are as if each system had tied once more."
        )
    if table["rank"].count() and (unranked := unranked_of(table)):
        yield f"Not ranked, for never meeting the ranked systems: {some(unranked)}. Compare them on the same prompts."
    yield from few_groups_warning(min(table["groups"].drop_nulls(), default=0), "compared")
