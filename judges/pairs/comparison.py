"""Everything that one task's verdicts on pairs show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from judges.pairs.preferences import Preferences
from judges.pairs.strengths import PairRanking, rank_by_strength
from judges.pairs.tables import PREFERENCES, VERDICTS
from judges.scores.usage import usage_frame
from judges.spec.record import PairRecord
from judges.stats.aggregate import outcomes
from judges.stats.arrays import Floats, present


@dataclass(frozen=True)
class Comparison:
    preferences: Preferences
    frames: dict[str, pl.DataFrame]
    ranked_by: Floats  # the panel's preferences or, with no panel, the people's
    ranking: PairRanking


def compare_systems(preferences: Preferences) -> Comparison:
    preferences = preferences.counted()
    has_panel = bool(preferences.voters)
    ranked_by = preferences.combined if has_panel else preferences.people
    found = rank_by_strength(preferences, ranked_by)
    frames = {"strengths": found.strengths, "leads": found.leads, "preferences": _pairs_frame(preferences, ranked_by)}
    if has_panel and present(preferences.people).any():
        frames["people_strengths"] = rank_by_strength(preferences, preferences.people, may_be_open=False).strengths
    frames["pair_usage"] = usage_frame(preferences)
    return Comparison(preferences, frames, ranked_by, found)


def verdicts_frame(records: Mapping[str, Sequence[PairRecord]]) -> pl.DataFrame:
    return VERDICTS.frame(
        (label, each.first, each.second, each.verdict, each.reason or None)
        for label, own in records.items()
        for each in own
    )


def _pairs_frame(preferences: Preferences, ranked_by: Floats) -> pl.DataFrame:
    items = preferences.items
    votes = preferences.vote_counts(preferences.voters or preferences.members("human"))
    rows = []
    for (a, b), preference, won, voted in zip(preferences.pairs, ranked_by, outcomes(ranked_by), votes, strict=True):
        rows.append((a, b, items[a].system, items[b].system, preference, {1: a, 0: b}.get(won), voted))
    return PREFERENCES.frame(rows).filter(present(ranked_by) | preferences.unfinished)
