"""Whole groups, drawn at random from a table of any size in one reading of it."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from judges.common.errors import InputError, count, log
from judges.common.options import option
from judges.common.text import digest
from judges.items.columns import item_fields, open_table
from judges.items.frames import MadeRows, Rows
from judges.items.items import Items, group_of
from judges.items.read_options import ReadOptions
from judges.items.reading import ItemReader, read_unnamed
from judges.items.rows import InputRow
from judges.spec.task import Task

_IDS_WATCHED = 100_000  # the first ones, so that memory does not grow with the table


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


class _Ids:
    """How a table's ids go together. The items' ids must not depend on which rows happen to be drawn."""

    def __init__(self) -> None:
        self.repeat = False  # within a system, as where each shard numbers its rows anew
        self.are_shared = False  # by several systems
        self._systems: dict[str, set[str]] = {}

    def note(self, item_id: str, system: str) -> None:
        if item_id in self._systems:
            self.repeat |= system in self._systems[item_id]
            self.are_shared |= system not in self._systems[item_id]
            self._systems[item_id].add(system)
        elif item_id and len(self._systems) < _IDS_WATCHED:
            self._systems[item_id] = {system}


def read_sample(task: Task, source: Rows, reading: ReadOptions, joining: Items | None) -> Items:
    """Up to `reading.sample` items, in the table's order. A larger sample with the same seed holds a smaller one.

    A row with no context is a group of its own. So is an invalid one, which is refused if it is drawn.
    """
    assert reading.sample
    table = open_table(source, item_fields(task), reading)
    reader = ItemReader(Items(task), table, reading, need_texts=False)
    lowest, ids, total = _Lowest(reading.sample // (len(reading.systems) or 1)), _Ids(), 0
    for total, row in enumerate(table.rows, 1):
        group = ""
        with suppress(ValueError):
            fields = reader.fields(row, next(iter(reader.systems), ""))
            group = group_of(task, fields)
            ids.note(fields["item_id"], fields[task.system_field])
        lowest.add(int(digest(str(reading.seed), group or row.place), 16), total, row)
    if not lowest.groups:
        raise InputError(
            f"{option('sample', reading.sample)} is below the size of the first group that was drawn from "
            f"{table.source}. Take more, or give the task a `group_field` that makes smaller groups."
        )
    drawn = sum(map(len, lowest.groups.values()))
    log.info("Drew %s of %s, in %s.", f"{drawn:,}", count(total, "row"), count(len(lowest.groups), "group"))
    if ids.repeat:
        log.warning("%s has ids that repeat, so the items get ids that are made from their texts.", table.source)
        reading = replace(reading, map={**reading.map, "item_id": ""})
    return read_unnamed(task, MadeRows(table.source, lowest.rows()), reading, ids_are_shared=ids.are_shared)(joining)
