"""A ranking for each value of a column of the items."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from judges.items.slicing import MAX_VALUES, NO_VALUE, slices
from judges.output.frames import Row
from judges.scores.answers import Answers
from judges.scores.design import best_first, design_of, ranking_row, ranks_of
from judges.spec.task import OVERALL
from judges.stats.arrays import Ints
from judges.stats.ranking import ItemScores, Standings
from judges.stats.system_scores import samples

_SCHEMA: dict[str, type] = {
    "by": str,
    "value": str,
    "system": str,
    "score": float,
    "ci_low": float,
    "ci_high": float,
    "rank": int,
    "n": int,
}


def slices_frame(answers: Answers, columns: Sequence[str]) -> pl.DataFrame:
    rows = []
    for column, by_value in slices(answers.items, columns).items():
        for value in values_in_order(by_value):
            members = np.array([answers.row[item_id] for item_id in by_value[value]])
            rows += [{"by": column, "value": value, **row} for row in _ranking(answers, members)]
    return pl.DataFrame(rows, _SCHEMA) if rows else pl.DataFrame()


def values_in_order(values: Iterable[str]) -> list[str]:
    return sorted(values, key=_natural)[:MAX_VALUES]


def _natural(value: str) -> tuple[bool, float, str]:
    """Numbers by size, then words, and last the items with no value."""
    is_number = value.removeprefix("-").replace(".", "", 1).isdecimal()
    return value == NO_VALUE, float(value) if is_number else np.inf, value.casefold()


def _ranking(answers: Answers, members: Ints) -> Iterator[Row]:
    """What the ranking would be if the study held only these items."""
    whole = answers.item_scores[OVERALL]
    scores = ItemScores(whole.values[members], whole.lowest[members], whole.highest[members])
    systems, groups = answers.systems[members], answers.groups[members]
    design = design_of(samples(scores.values, systems, groups), answers.has_prompts)
    standings = Standings(scores, systems, groups, design.linked, answers.task.scale, answers.task.is_share(OVERALL))
    ranked = best_first(standings, design.ranked, answers.system_names)
    ranks = ranks_of(standings, ranked)
    for system in ranked + best_first(standings, design.unlinked, answers.system_names):
        yield ranking_row(standings, system, answers.system_names[system], ranks.get(system))
