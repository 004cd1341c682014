"""The rows that the panel judges, drawn at random from all the shards.

Single rows are drawn, and not groups. They teach more for each call, and a share of them estimates a share of all.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from judges.common.errors import InputError, count, indented, suggest
from judges.common.options import option
from judges.common.text import digest
from judges.filtering.reading import Reading, Survey
from judges.items.columns import item_fields, open_table
from judges.items.frames import MadeRows
from judges.items.items import Items
from judges.items.reading import read_items
from judges.items.rows import InputRow
from judges.items.shards import Shard
from judges.items.slicing import MAX_VALUES, NO_VALUE

HELD_OUT = 0.2  # the share of the judged rows that the filter does not learn from
_SPARE = 2  # times as many rows are drawn as are needed, so that invalid ones can be passed over


@dataclass(frozen=True)
class Drawn:
    shard: str
    number: int
    is_held_out: bool
    row: InputRow
    fields: Mapping[str, str]
    slices: Sequence[str]


def _tickets(surveys: Mapping[Shard, Survey], most: int, seed: int) -> pl.DataFrame:
    """The rows with the lowest tickets. A ticket depends on the shard's name, so a further shard changes no other's."""
    lowest = pl.DataFrame(schema={"shard": str, "number": int, "ticket": float, "held_out": bool})
    for shard, (size, _) in surveys.items():
        tickets, lots = np.random.default_rng(int(digest(str(seed), shard.name), 16)).random((size, 2)).T
        own = {"shard": shard.name, "number": np.arange(size), "ticket": tickets, "held_out": lots < HELD_OUT}
        lowest = lowest.vstack(pl.DataFrame(own, lowest.schema).bottom_k(most, by="ticket")).bottom_k(most, by="ticket")
    return lowest.sort("ticket")


class Sample:
    """Its rows are in the order of the draw, so any first part of them is a random sample too."""

    def __init__(self, source: str, shards: Sequence[Shard], reading: Reading, size: int, seed: int) -> None:
        self._source, self._reading = source, reading
        self.unreadable: dict[Shard, str] = {}  # each with the reason
        self.surveys: dict[Shard, Survey] = {}
        for shard in shards:
            try:
                self.surveys[shard] = reading.survey(shard)
            except InputError as error:
                self.unreadable[shard] = str(error)
        tickets = _tickets(self.surveys, _SPARE * size, seed)
        self._invalid: list[str] = []
        found: dict[tuple[str, int], Drawn] = {}
        for shard in self.surveys:
            try:
                found |= {(each.shard, each.number): each for each in self._read(shard, tickets)}
            except InputError as error:
                self.unreadable[shard] = str(error)
        in_order = (found[key] for key in tickets.select("shard", "number").iter_rows() if key in found)
        self.rows = list(islice(in_order, size))
        self._check(len(found))

    def _read(self, shard: Shard, tickets: pl.DataFrame) -> list[Drawn]:
        own, reading = tickets.filter(shard=shard.name).sort("number"), self._reading
        if own.is_empty():
            return []
        rows = reading.rows_at(shard, own["number"].to_list())
        table = open_table(MadeRows(str(shard.path), rows), item_fields(reading.task), reading.options)
        reader, drawn = reading.reader(table), []
        for row, (number, is_held_out) in zip(table.rows, own.select("number", "held_out").rows(), strict=True):
            try:
                fields, slices = reading.fields(reader, row), reading.slices(row, reading.system(table, row))
                drawn.append(Drawn(shard.name, number, is_held_out, row.of_shard(shard.name), fields, slices))
            except ValueError as error:
                self._invalid.append(f"{shard.name}, {row.place}: {error}")
        return drawn

    def _check(self, valid: int) -> None:
        """Refuse, before any call, what is no stray fault but a misreading."""
        if not valid and not self._invalid:
            raise InputError(next(iter(self.unreadable.values()), f"{self._source} has no rows to read."))
        if valid <= len(self._invalid):
            raise InputError(
                f"Of {count(valid + len(self._invalid), 'row')} drawn from {self._source}, {valid:,} can be read. "
                f"Check what each column holds, or name others with {option('map')}.",
                *indented(self._invalid[:5]),
            )
        for place, column in enumerate(self._reading.by):
            if {drawn.slices[place] for drawn in self.rows} == {NO_VALUE}:
                hint = suggest(column, list(self.rows[0].row.spelled().values()))
                raise InputError(f"{option('by')}: no row has a value in '{column}'. {hint}")
        if len({tuple(drawn.slices) for drawn in self.rows}) > MAX_VALUES:
            raise InputError(
                f"{option('by')} makes over {MAX_VALUES} slices. Add a column that puts the rows into fewer classes."
            )

    def as_items(self, size: int, stored: Items | None) -> tuple[Items, dict[str, Drawn]]:
        """The first rows as items, and the row behind each. They are to join the `stored` ones.

        Shards often number their rows anew, so the items get ids that are made from their texts.
        """
        by_place = {drawn.row.place: drawn for drawn in self.rows[:size]}
        options = replace(self._reading.options, map={"item_id": "", **self._reading.options.map}, skip_invalid=True)
        rows = MadeRows(self._source, (drawn.row for drawn in by_place.values()))
        items = read_items(self._reading.task, rows, options, joining=stored)
        return items, {item.id: by_place[item.place] for item in items.values()}
