"""What the verdicts on pairs say, how sure that is, and what could make it mislead."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from judges.common.errors import count, listed, some
from judges.common.options import option
from judges.pairs.comparison import Comparison
from judges.pairs.gaps import gap_sentences
from judges.scores.sentences.leads import doubt_sentences, first_place, firsts_of, tie_sentence, unranked_of
from judges.stats.arrays import FEW_GROUPS, MIN_GROUPS, present


def strongest_sentence(comparison: Comparison) -> str:
    """Which system is first, and what the verdicts lack."""
    return " ".join([_strongest(comparison), *gap_sentences(comparison.preferences)])


def _strongest(comparison: Comparison) -> str:
    table = comparison.ranking.strengths
    if table.is_empty():
        pairs = comparison.frames["preferences"]
        decided = f"{pairs['winner'].count():,} of {count(len(pairs), 'pair')}"
        return f"The items have one system, so nothing is ranked. There is a winner in {decided}."
    ranked = table.drop_nulls("rank")
    if ranked.is_empty() and table["strength"].count():
        return f"These systems cannot be ranked, because these sets of them never meet: {_sets(table)}."
    if ranked.is_empty():
        return "No pair has a verdict in both orders from more than half of the panel, so there is no ranking."
    best = ranked.row(0, named=True)
    whose = "In pairs" if comparison.preferences.voters else "By the people's verdicts on pairs"
    interval = "" if best["ci_low"] is None else f" (95% interval {best['ci_low']:z.2f} to {best['ci_high']:z.2f})"
    rivals = " against systems of like strength" if comparison.preferences.entry.chosen else ""
    return (
        f"{whose}, {first_place(table)}, with a strength of {best['strength']:z.2f}{interval} and a win rate of "
        f"{best['win_rate']:.0%}{rivals}."
    )


def _sets(table: pl.DataFrame) -> str:
    sets = table.drop_nulls("linked_set").group_by("linked_set", maintain_order=True).agg("system")["system"]
    return some([listed(systems) for systems in sets.to_list()], 3, "; ")


def lead_sentence(comparison: Comparison) -> str:
    table = comparison.ranking.strengths
    if table.is_empty() or not table["rank"].count():
        return ""
    first = table["system"][0]
    leads = comparison.ranking.leads.filter(system_a=first)
    if len(firsts := firsts_of(table)) > 1:
        return tie_sentence(firsts, leads)
    sentences = list(doubt_sentences(leads, f"the lead of {first}", "unfinished pairs"))
    if not sentences:
        sentences.append(f"The lead of {first} over every other ranked system is beyond chance.")
    return " ".join([*sentences, *_by_people(comparison, first), *_at_equal_length(table.drop_nulls("rank"))])


def _at_equal_length(ranked: pl.DataFrame) -> Iterator[str]:
    first = ranked.row(0, named=True)
    if first["length_controlled_low"] is None or first["ci_low"] is None:
        return
    other = ranked.sort("length_controlled", descending=True, maintain_order=True).row(0, named=True)
    if first["ci_low"] > 0 >= first["length_controlled_low"]:
        yield "Length may explain its strength: at equal lengths, it is not shown to be above the average."
    elif other["system"] != first["system"]:
        yield f"At equal lengths, {other['system']} would be first."


def _by_people(comparison: Comparison, first: str) -> Iterator[str]:
    theirs = comparison.frames.get("people_strengths", pl.DataFrame())
    if theirs.is_empty() or not theirs["rank"].count():
        return
    ranks = [dict(table.select("system", "rank").rows()) for table in (comparison.ranking.strengths, theirs)]
    if ranks[0] == ranks[1]:
        yield "The people's verdicts give the same order as the panel's."
    elif first not in firsts_of(theirs):
        yield f"The people's verdicts put {listed(firsts_of(theirs))} first."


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
    if table.is_empty():
        return
    if comparison.ranking.shrunk:
        yield (
            "Some systems never lost to the others, so the verdicts set no upper limit to their lead. The strengths "
            "are as if each system had tied once more."
        )
    if table["rank"].count() and (unranked := unranked_of(table)):
        yield f"Not ranked, for never meeting the ranked systems: {some(unranked)}. Compare them on the same prompts."
    fewest = min(table["groups"].drop_nulls(), default=0)
    if 0 < fewest < MIN_GROUPS:
        yield f"A system compared in fewer than {MIN_GROUPS} groups has no interval, and one here has {fewest}."
    elif 0 < fewest <= FEW_GROUPS:
        yield f"Some systems were compared in only {fewest} groups, so the intervals of the strengths are rough."
