"""What the leads of the first system over the others show, by scores or by pairs."""

from collections.abc import Iterator

import polars as pl

from judges.common.errors import listed
from judges.scores.leads import Doubt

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


def doubt_sentences(leads: pl.DataFrame, its_lead: str, missing: str) -> Iterator[str]:
    """A sentence for each kind of doubt about these leads of one system. `missing` names what the results lack."""
    for doubt, sentence in _DOUBTS.items():
        if names := leads.filter(reason=doubt.value)["system_b"].to_list():
            first = leads["system_a"][0]
            yield sentence.format(
                first=first, its_lead=its_lead, missing=missing, any=listed(names, "or"), all=listed(names)
            )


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
