"""Whole groups, drawn at random from a table of any size in one reading of it."""

import heapq
from collections.abc import Iterator

from judges.common.errors import InputError, count, log
from judges.common.options import option
from judges.common.text import digest
from judges.items.columns import item_fields, open_table
from judges.items.frames import MadeRows, Rows
from judges.items.items import Items, group_of
from judges.items.read_options import ReadOptions
from judges.items.reading import ItemReader
from judges.items.rows import InputRow
from judges.spec.task import Task


class _Lowest:
    """The groups with the lowest tickets, while they have no more than so many rows. Only those are held."""

    def __init__(self, most_rows: int) -> None:
        self.groups: dict[int, list[tuple[int, InputRow]]] = {}  # each row with its number, by ticket
        self._highest_first: list[int] = []  # a heap of the tickets' negatives
        self._room = most_rows
        self._refused = float("inf")  # the lowest ticket that did not fit

    def add(self, ticket: int, number: int, row: InputRow) -> None:
        if ticket >= self._refused:
            return
        if ticket not in self.groups:
            heapq.heappush(self._highest_first, -ticket)
        self.groups.setdefault(ticket, []).append((number, row))
        self._room -= 1
        if self._room < 0:
            self._refused = -heapq.heappop(self._highest_first)
            self._room += len(self.groups.pop(int(self._refused)))

    def rows(self) -> Iterator[InputRow]:
        numbered = (each for group in self.groups.values() for each in group)
        return (row for _, row in sorted(numbered, key=lambda each: each[0]))


def _group(task: Task, reader: ItemReader, row: InputRow) -> str:
    """A row with no context is a group of its own. So is an invalid one, which is refused if it is drawn."""
    try:
        return group_of(task, reader.fields(row, next(iter(reader.systems), ""))) or row.place
    except ValueError:
        return row.place


def sampled_rows(task: Task, source: Rows, reading: ReadOptions) -> MadeRows:
    """Up to `reading.sample` items, in the table's order. A larger sample with the same seed holds a smaller one."""
    assert reading.sample
    table = open_table(source, item_fields(task), reading)
    reader = ItemReader(Items(task), table, reading, need_texts=False)
    lowest, total = _Lowest(reading.sample // (len(reading.systems) or 1)), 0
    for total, row in enumerate(table.rows, 1):
        lowest.add(int(digest(str(reading.seed), _group(task, reader, row)), 16), total, row)
    if not lowest.groups:
        raise InputError(
            f"{option('sample', reading.sample)} is below the size of the first group that was drawn from "
            f"{table.source}. Take more, or give the task a `group_field` that makes smaller groups."
        )
    drawn = sum(map(len, lowest.groups.values()))
    log.info("Drew %s of %s, in %s.", f"{drawn:,}", count(total, "row"), count(len(lowest.groups), "group"))
    return MadeRows(table.source, lowest.rows())
