"""A list that the reader searches, filters and opens: items, pairs or questions. scripts/list.js shows it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import orjson
from markupsafe import Markup

from judges.stats.arrays import Floats, Ints

MAX_ENTRIES = 5000
_MAX_FLAGGED = 1000  # entries with a plea that are sure of a place
MAX_TEXT = 20_000
MAX_REASON = 1000

Mark = tuple[int, int, str]  # a span's start and end, in characters, and what it is


@dataclass
class Passage:
    heading: str
    text: str
    marks: list[Mark] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.text) > MAX_TEXT:
            self.text = f"{self.text[:MAX_TEXT]} [cut for this page]"


@dataclass
class Ballot:
    """One judge's answers: a row of an entry's table."""

    judge: str
    cells: list[str]
    marked: list[int] = field(default_factory=list)  # the cells to draw the eye to
    reasons: list[tuple[str, str]] = field(default_factory=list)  # each with what it is about


@dataclass
class Entry:
    id: str
    title: str
    figures: str  # shown beside the title
    blocks: list[Passage]
    votes: list[Ballot]
    facets: dict[str, list[str]]  # its values for each filter
    keys: dict[str, float] = field(default_factory=dict)  # what it can be ordered by
    start: int = 0  # the block whose start is shown while the entry is closed
    side_by_side: list[Passage] = field(default_factory=list)


@dataclass(frozen=True)
class Order:
    name: str
    label: str
    key: str | None = None  # None for the order of the file
    descending: bool = False


@dataclass
class Listing:
    noun: str
    prefix: str  # of its part of the page's address
    filters: Mapping[str, str]  # labels, by facet
    orders: list[Order]
    columns: list[str]  # of an entry's table
    legend: str  # what the figures and the marked cells are
    total: int = 0
    entries: dict[int, str] = field(default_factory=dict)  # as JSON, by row

    def fill(self, entries: Iterable[tuple[int, Entry]], total: int, room: int) -> Self:
        """Take as many entries as fit into `room` bytes, so that the page can be sent by mail."""
        self.total = total
        for row, entry in entries:
            encoded = _for_script(entry)
            room -= len(encoded.encode()) + 1
            if room < 0:
                break
            self.entries[row] = encoded
        return self

    @property
    def data(self) -> Markup:
        about = {name: getattr(self, name) for name in ("noun", "prefix", "orders", "columns")}
        in_file_order = ",".join(self.entries[row] for row in sorted(self.entries))
        return Markup(f'{{"about":{_for_script(about)},"items":[{in_file_order}]}}')


def _for_script(value: object) -> str:
    """JSON that cannot end its <script> element."""
    return orjson.dumps(value).decode().replace("<", "\\u003c")


def sampled(rows: Ints, gaps: Floats, flagged: Iterable[int], first: Iterable[int] = ()) -> list[int]:
    """After the `first` and `flagged` rows, the most disputed and random ones by turns, so any part has both."""
    shuffled = np.random.default_rng(0).permutation(rows)
    most_disputed = shuffled[np.argsort(-gaps[shuffled], kind="stable")]
    by_turns = np.column_stack([most_disputed, shuffled])[:MAX_ENTRIES].ravel().tolist()
    return list(dict.fromkeys([*first, *sorted(flagged)[:_MAX_FLAGGED], *by_turns]))[:MAX_ENTRIES]


def guard_facet(pleas: str) -> list[str]:
    return ["has a plea"] if pleas else []


def plea_marks(text: str, pleas: str) -> list[Mark]:
    starts = {line: text.find(line) for line in pleas.splitlines() if any(map(str.isalpha, line))}
    return [(start, start + len(line), "the guard takes it for a plea") for line, start in starts.items() if start >= 0]


def with_role(label: str, role: str) -> str:
    return label if role in ("primary", "arbiter") else f"{label} ({'person' if role == 'human' else role})"
