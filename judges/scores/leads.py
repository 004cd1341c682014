"""Ranks, whether a lead is beyond chance, and how both are put into words. Scores and pairs go by the same rules."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from itertools import combinations, pairwise

import polars as pl

from judges.common.errors import count, listed
from judges.stats.arrays import FEW_GROUPS, LEVEL, MIN_GROUPS

MAX_SYSTEMS_FOR_ALL_LEADS = 60


class Doubt(StrEnum):
    """Why a lead is not beyond chance."""

    DIFFERENT_PROMPTS = "different prompts"
    FEW_GROUPS = "too few groups"
    CHANCE = "within chance"
    UNSEEN_OUTLIERS = "too few groups to rule out rare outliers"
    MISSING_ANSWERS = "missing answers"
    REVERSED_ON_SHARED = "reversed on the shared prompts"


_DOUBTS = {
    Doubt.CHANCE: "{first} cannot be told apart from {any}.",
    Doubt.MISSING_ANSWERS: "The {missing} could erase or reverse {its_lead} over {all}, so that is not established.",
    Doubt.REVERSED_ON_SHARED: "Its lead over {all} is not established: on the prompts that they share, it is behind.",
    Doubt.UNSEEN_OUTLIERS: (
        "It cannot yet be told apart from {any}: the lead is steady, but so few prompts could miss rare outliers that "
        "would erase it."
    ),
    Doubt.FEW_GROUPS: "There are too few groups to tell whether {its_lead} over {all} is real.",
}


def ranks_of(figures: Mapping[int, float]) -> dict[int, int]:
    """The rank of each system, from their figures with the best first. Systems that tie share the better rank."""
    first_place: dict[float, int] = {}
    return {system: first_place.setdefault(figure, place) for place, (system, figure) in enumerate(figures.items(), 1)}


def rivals(best_first: list[int]) -> list[tuple[int, int]]:
    """Each two systems. Of very many, only the first with each other, and each with the next."""
    if len(best_first) <= MAX_SYSTEMS_FOR_ALL_LEADS:
        return list(combinations(best_first, 2))
    first, *others = best_first
    return [(first, other) for other in others] + list(pairwise(others))


def doubt_of(p_values: Mapping[Doubt, float | None]) -> Doubt | None:
    """Why a lead is not established, or None if it is: the first doubt whose p-value is not significant.

    The tests come in order, each stricter than the one before. A p-value is None where there are too few groups.
    """
    if None in p_values.values():
        return Doubt.FEW_GROUPS
    return next((doubt for doubt, p_value in p_values.items() if p_value and p_value >= 1 - LEVEL), None)


def doubt_sentences(leads: pl.DataFrame, its_lead: str, missing: str) -> Iterator[str]:
    """A sentence for each kind of doubt about these leads of one system. `missing` names what the results lack."""
    for doubt, sentence in _DOUBTS.items():
        if names := leads.filter(reason=doubt.value)["system_b"].to_list():
            others = {"any": listed(names, "or"), "all": listed(names)}
            yield sentence.format(first=leads["system_a"][0], its_lead=its_lead, missing=missing, **others)


def clearly_behind(leads: pl.DataFrame) -> list[str]:
    return leads.filter(pl.col("reason").is_null())["system_b"].to_list()


def tie_sentence(firsts: list[str], leads: pl.DataFrame) -> str:
    """`leads` are those of the first of the systems that tie, over every other."""
    rest = leads.remove(pl.col("system_b").is_in(firsts))
    sentences = [f"There is no lead among {listed(firsts)}."]
    if clear := clearly_behind(rest):
        sentences.append(f"{firsts[0]} is clearly ahead of {listed(clear)}.")
    if close := rest.drop_nulls("reason")["system_b"].to_list():
        sentences.append(f"A lead over {listed(close, 'or')} is not established.")
    return " ".join(sentences)


def firsts_of(ranking: pl.DataFrame) -> list[str]:
    return ranking.filter(rank=1)["system"].to_list()


def unranked_of(ranking: pl.DataFrame) -> list[str]:
    return ranking.filter(pl.col("rank").is_null())["system"].to_list()


def first_place(ranking: pl.DataFrame) -> str:
    """Such as `a ranks first of 3`."""
    firsts = firsts_of(ranking)
    return f"{listed(firsts)} {'tie for' if len(firsts) > 1 else 'ranks'} first of {ranking['rank'].count()}"


def caveat(ranking: pl.DataFrame, leads: pl.DataFrame) -> str:
    """The clause that must follow a first place, wherever that is named. It is empty if the place is established."""
    firsts, ranked = firsts_of(ranking), ranking.drop_nulls("rank")["system"].to_list()
    over_the_rest = leads.filter(pl.col("system_a").is_in(firsts), pl.col("system_b").is_in(ranked[len(firsts) :]))
    doubts = set(over_the_rest["reason"].drop_nulls())
    if not doubts:
        return ""
    lead = "their lead over the others" if len(firsts) > 1 else "its lead"
    return f", but {lead} {'may be chance' if Doubt.CHANCE in doubts else 'is not established'}"


def few_groups_warning(fewest: int, verb: str) -> Iterator[str]:
    """`fewest` is the least number of groups in which a system was `scored` or `compared`."""
    if 0 < fewest <= FEW_GROUPS:
        effect = f"and an interval needs {MIN_GROUPS}" if fewest < MIN_GROUPS else "so the intervals are rough"
        groups = count(fewest, "group")
        yield f"Some systems were {verb} in only {groups}, {effect}. Use more than {FEW_GROUPS} prompts."
