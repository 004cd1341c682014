"""The ranking of systems, as a whole and slice by slice, and the differences between them, all from one estimate."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from judges.items.items import Items
from judges.items.slicing import MAX_VALUES, NO_VALUE, slices
from judges.output.table import Row
from judges.scores.answers import Answers
from judges.scores.leaderboard import Leaderboard
from judges.scores.leads import Doubt
from judges.scores.tables import MISSING, NEIGHBOURS, PAIRS, RANKING, SLICES
from judges.spec.task import OVERALL
from judges.stats.arrays import means_by
from judges.stats.ranking import Standings

# Beyond these, `more_items` is no practical number, and mostly noise.
MAX_GROWTH = 20
MAX_MORE_ITEMS = 50_000


class Ranking(Leaderboard):
    """The leaderboard of the overall score, with the frames `ranking`, `pairs`, `neighbours` and `missing`."""

    def __init__(self, answers: Answers) -> None:
        super().__init__(answers, answers.item_scores[OVERALL])
        task, standings = answers.task, {OVERALL: self.standings}
        for name in task.scales:
            standings[name] = self.standings_on(answers.item_scores[name], task.range_of(name), task.is_share(name))
        leads = [row | {"dimension": name} for name, each in standings.items() for row in self.leads(self.scored, each)]
        missing = MISSING.frame(self._missing(answers))
        raw_scores = means_by(answers.overall(answers.combined), answers.systems)
        rows = []
        for system in dict.fromkeys([*self.scored, *range(len(self.names))]):
            row = self.row(system) | {"raw_score": float(raw_scores[system]), "unscored": missing["unscored"][system]}
            rows.append(row | {name: standings[name].scores[system].value for name in task.scales})
        table = RANKING.with_dimensions({name: task.dimensions[name].question for name in task.scales})
        self.frames = {
            "ranking": table.frame(rows),
            "pairs": PAIRS.frame(leads),
            "neighbours": NEIGHBOURS.frame(self._neighbours(leads)),
            "missing": missing,
        }
        self.prompts_differ = answers.has_prompts and len({self.scored_on[each].tobytes() for each in self.ranked}) > 1
        self.prompt_shifts = {dimension: _prompt_shifts(each) for dimension, each in standings.items()}

    def _missing(self, answers: Answers) -> Iterator[Row]:
        standings = self.standings
        if answers.missing_votes.any():
            # Without its gap, it cannot be told which votes an arbiter of disputes should have given.
            voters = answers.voters if answers.panel.is_cascade else answers.comparable
            standings = self.standings_on(answers.doubting(voters).item_scores[OVERALL], answers.task.scale)
        for system, own in enumerate(answers.rows_of_system):
            scored, due = answers.scored[own], answers.due[own]
            lowest, highest = standings.extremes(system)
            yield {
                "system": self.names[system],
                "items": len(own),
                "scored": scored.sum(),
                "unscored": (due & ~scored).sum(),
                "not_asked": (~due).sum(),
                "missing_votes": int(answers.missing_votes[own].sum()),
                "lowest_score": lowest,
                "highest_score": highest,
            }

    def _neighbours(self, leads: list[Row]) -> Iterator[Row]:
        by_names = {(row["system_a"], row["system_b"]): row for row in leads if row["dimension"] == OVERALL}
        for a, b in pairwise(self.ranked):
            lead = by_names[self.names[a], self.names[b]]
            if lead["reason"] in (Doubt.CHANCE, Doubt.UNSEEN_OUTLIERS):
                more = self.standings.more_items(a, b, len(self.ranked))
                if more is not None and more <= min(MAX_GROWTH * self.standings.scores[a].n, MAX_MORE_ITEMS):
                    lead = lead | {"more_items": int(float(f"{more:.2g}"))}
            yield lead | {"separable": lead["reason"] is None}


def _prompt_shifts(standings: Standings) -> list[float]:
    """What each system gains from allowing for its prompts."""
    own_means = [sample.mean() for sample in standings.fit.samples]
    return [(score.value or 0) - (own.value or 0) for score, own in zip(standings.scores, own_means, strict=True)]


def slices_frame(answers: Answers, columns: Sequence[str]) -> pl.DataFrame:
    """What the ranking would be if the study held only the items of one slice."""
    rows = []
    for column, value, ids in slices_in_order(answers.items, columns):
        board = Leaderboard(answers, answers.item_scores[OVERALL], rows=np.array([answers.row[each] for each in ids]))
        rows += [{"by": column, "value": value, **board.row(system)} for system in board.scored]
    return SLICES.frame(rows)


def slices_in_order(items: Items, columns: Sequence[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each column with each of its values, and the ids of the items that have it."""
    for column, by_value in slices(items, columns).items():
        for value in sorted(by_value, key=_natural)[:MAX_VALUES]:
            yield column, value, by_value[value]


def _natural(value: str) -> tuple[bool, float, str]:
    """Numbers by size, then words, and last the items with no value."""
    is_number = value.removeprefix("-").replace(".", "", 1).isdecimal()
    return value == NO_VALUE, float(value) if is_number else np.inf, value.casefold()
