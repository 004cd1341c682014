"""Everything that one task's verdicts on pairs show."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from judges.pairs.preferences import Preferences
from judges.pairs.strengths import PairRanking
from judges.pairs.tables import PAIR_SLICES, PREFERENCES, VERDICTS
from judges.scores.ranking import slices_in_order
from judges.scores.usage import usage_frame
from judges.spec.record import PairRecord
from judges.stats.aggregate import outcomes
from judges.stats.arrays import Floats, present


class Comparison:
    """The systems are ranked by the panel's preferences or, with no panel, by the people's."""

    def __init__(self, preferences: Preferences) -> None:
        self.preferences = preferences = preferences.counted()
        self._ranked_by = preferences.combined if preferences.voters else preferences.people
        self.ranking = PairRanking(preferences, self._ranked_by)
        pairs = preferences_frame(preferences, self._ranked_by).filter(
            present(self._ranked_by) | preferences.unfinished
        )
        self.frames = {"strengths": self.ranking.strengths, "leads": self.ranking.leads, "preferences": pairs}
        if preferences.voters and present(preferences.people).any():
            self.frames["people_strengths"] = PairRanking(preferences, preferences.people, may_be_open=False).strengths
        self.frames["pair_usage"] = usage_frame(preferences)

    def slices(self, columns: Sequence[str]) -> pl.DataFrame:
        """A pair is in a slice if both of its texts are. A system with no pair there has a row with no strength."""
        preferences, rows = self.preferences, []
        for column, value, ids in slices_in_order(preferences.items, columns):
            inside = np.array(list(map(set(ids).issuperset, preferences.pairs)), dtype=bool)
            strengths = PairRanking(preferences, np.where(inside, self._ranked_by, np.nan), inside).strengths
            systems = {preferences.items[item_id].system for item_id in ids}
            rows += [{"by": column, "value": value, **row} for row in strengths.to_dicts() if row["system"] in systems]
        return PAIR_SLICES.frame(rows)


def preferences_frame(preferences: Preferences, shares: Floats) -> pl.DataFrame:
    """A row for every pair, also for one with no share."""
    items, votes = preferences.items, preferences.vote_counts(preferences.voters or preferences.members("human"))
    rows = []
    for (a, b), share, won, voted in zip(preferences.pairs, shares, outcomes(shares), votes, strict=True):
        rows.append((a, b, items[a].system, items[b].system, share, {1: a, 0: b}.get(won), voted))
    return PREFERENCES.frame(rows)


def verdicts_frame(records: Mapping[str, Sequence[PairRecord]]) -> pl.DataFrame:
    return VERDICTS.frame(
        (label, each.first, each.second, each.verdict, each.reason or None)
        for label, own in records.items()
        for each in own
    )
