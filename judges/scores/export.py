"""A study's items as their rows were given, with the panel's answers and the verdicts behind them."""

from collections.abc import Iterator

import polars as pl

from judges.common.text import fold
from judges.items.polars_frames import from_entries, with_types
from judges.output.table import Row
from judges.output.where import matching
from judges.scores.rows import RowAnswers
from judges.study.ratings import Ratings
from judges.study.store import Store


class Export:
    def __init__(self, store: Store, ratings: Ratings, where: str | None) -> None:
        """`where` is a condition in SQL on the rows to keep."""
        self._items, self._ids = ratings.items, ratings.ids
        as_kept, typed, has_ids = self._own_columns()
        answers = RowAnswers(store, ratings, list(ratings.members()), ratings.ids)
        added = [] if has_ids else [pl.Series("item_id", ratings.ids)]
        added += [*answers.scores(), *answers.reasons(), *answers.spans(), answers.verdicts()]
        taken = set(map(fold, typed.columns))
        self._added = pl.DataFrame([column.alias(_unused(column.name, taken)) for column in added])
        names = zip(added, self._added.columns, strict=True)
        self.renamed = {column.name: name for column, name in names if name != column.name}  # the items have these too
        self.frame = typed.hstack(self._added)
        if where is not None:
            chosen = matching([self.frame, as_kept.hstack(self._added)], where)
            self._ids = [self._ids[number] for number in chosen]
            self.frame, self._added = self.frame[chosen], self._added[chosen]

    def _own_columns(self) -> tuple[pl.DataFrame, pl.DataFrame, bool]:
        """The rows as JSON keeps them, the same with their first types, and whether they hold the items' ids."""
        rows = list(map(self._items.row, self._ids))
        as_kept = from_entries(rows)
        ids = ([str(row.get(name)) for row in rows] for name in as_kept.columns if fold(name) == "item_id")
        return as_kept, with_types(as_kept, rows, list(map(self._items.types, self._ids))), self._ids in ids

    def rows(self) -> Iterator[Row]:
        """The frame's rows, in which each has just the columns that it was given with."""
        for item_id, added in zip(self._ids, self._added.iter_rows(named=True), strict=True):
            yield self._items.row(item_id) | added


def _unused(name: str, taken: set[str]) -> str:
    while fold(name) in taken:
        name = f"panel_{name}"
    taken.add(fold(name))
    return name
