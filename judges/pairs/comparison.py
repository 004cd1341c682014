"""Everything that one task's verdicts on pairs show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from judges.pairs.preferences import Preferences
from judges.pairs.strengths import Standing, standing
from judges.people.accuracy import preference_accuracy
from judges.scores.usage import usage_frame
from judges.spec.record import PairRecord
from judges.stats.aggregate import outcomes
from judges.stats.arrays import Floats, present


@dataclass(frozen=True)
class Comparison:
    preferences: Preferences
    frames: dict[str, pl.DataFrame]
    ranked_by: Floats  # the panel's preferences or, with no panel, the people's
    standing: Standing


def compare_systems(preferences: Preferences) -> Comparison:
    preferences = preferences.counted()
    has_panel = bool(preferences.voters)
    ranked_by = preferences.combined if has_panel else preferences.people
    found = standing(preferences, ranked_by)
    frames = {"strengths": found.strengths, "leads": found.leads, "preferences": _pairs_frame(preferences, ranked_by)}
    if has_panel and present(preferences.people).any():
        frames["people_strengths"] = standing(preferences, preferences.people, may_be_open=False).strengths
    frames["pair_usage"] = usage_frame(preferences)
    return Comparison(preferences, frames | preference_accuracy(preferences), ranked_by, found)


def verdicts_frame(records: Mapping[str, Sequence[PairRecord]]) -> pl.DataFrame:
    rows = [
        (label, each.first, each.second, each.verdict, each.reason or None)
        for label, own in records.items()
        for each in own
    ]
    return pl.DataFrame(rows, dict.fromkeys(("judge", "first", "second", "verdict", "reason"), str), orient="row")


def _pairs_frame(preferences: Preferences, ranked_by: Floats) -> pl.DataFrame:
    items = preferences.items
    votes = np.zeros(len(preferences.pairs), dtype=int)
    for label in preferences.voters or preferences.members("human"):
        votes += present(preferences.of(label))
    rows = []
    for (a, b), preference, won, voted in zip(preferences.pairs, ranked_by, outcomes(ranked_by), votes, strict=True):
        rows.append((a, b, items[a].system, items[b].system, preference, {1: a, 0: b}.get(won), voted))
    schema = {"item_a": str, "item_b": str, "system_a": str, "system_b": str, "preference": float, "winner": str}
    frame = pl.DataFrame(rows, schema | {"votes": int}, orient="row").fill_nan(None)
    return frame.filter(present(ranked_by) | preferences.unfinished)
