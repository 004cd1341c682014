"""A ranking for each value of a column of the items."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from judges.items.items import Items
from judges.items.slicing import MAX_VALUES, NO_VALUE, slices
from judges.scores.answers import Answers
from judges.scores.leaderboard import Leaderboard
from judges.scores.tables import SLICES
from judges.spec.task import OVERALL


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
