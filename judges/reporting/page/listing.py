"""A list that the reader searches, filters and opens: items, pairs or questions. scripts/list.js shows it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Self

import numpy as np
from markupsafe import Markup

from judges.common.errors import count
from judges.output.html import for_script
from judges.reporting.page.marks import Mark
from judges.stats.arrays import Floats, Ints, present

MAX_ENTRIES = 5000
_MAX_FLAGGED = 1000  # entries with a plea that are sure of a place
MAX_TEXT = 20_000
MAX_REASON = 4000

RATED = "rated"  # in the filter People
NOT_COMPARED = -1.0  # the distance of an entry that people rated, where the panel has nothing to set against them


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
    cells: Sequence[str | None]  # empty for no answer, and None where none is due
    marked: list[int] = field(default_factory=list)  # the cells to draw the eye to
    reasons: list[tuple[str, str]] = field(default_factory=list)  # each with what it is about
    joint: bool = False  # it combines other rows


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
    keys: tuple[str, ...] = ()  # each decides where those before it tie, and at last the order of the file does
    descending: bool = False


def by_distance(distances: Floats, then: str) -> list[Order]:
    """The order by distance from the people, if any entry has one."""
    order = Order("people", "Furthest from the people first", ("distance", then), descending=True)
    return [order] if (distances >= 0).any() else []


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
            encoded = for_script(entry)
            room -= len(encoded.encode()) + 1
            if room < 0:
                break
            self.entries[row] = encoded
        return self

    @property
    def data(self) -> Markup:
        about = {name: getattr(self, name) for name in ("noun", "prefix", "orders", "columns")}
        in_file_order = ",".join(self.entries[row] for row in sorted(self.entries))
        return Markup(f'{{"about":{for_script(about)},"items":[{in_file_order}]}}')


def sampled(
    rows: Ints, gaps: Floats, distances: Floats, flagged: Iterable[int], first: Iterable[int] = ()
) -> list[int]:
    """The rows in the order in which they get a place on the page. `distances` are NaN where nobody has rated.

    After the `first` and `flagged` rows come, by turns, two rated ones from the furthest down, the most disputed one
    and a random one. So a page with little room has all three kinds.
    """
    shuffled = np.random.default_rng(0).permutation(rows)
    most_disputed = shuffled[np.argsort(-gaps[shuffled], kind="stable")]
    rated = shuffled[present(distances[shuffled])]
    furthest = rated[np.argsort(-distances[rated], kind="stable")]
    kinds = (kind[:MAX_ENTRIES].tolist() for kind in (furthest[::2], furthest[1::2], most_disputed, shuffled))
    by_turns = (row for row in chain(*zip_longest(*kinds)) if row is not None)
    return list(dict.fromkeys([*first, *sorted(flagged)[:_MAX_FLAGGED], *by_turns]))[:MAX_ENTRIES]


def shortened(reason: str) -> str:
    """A long reason loses its middle, since its conclusion comes last."""
    if len(reason) <= MAX_REASON:
        return reason
    half, cut = MAX_REASON // 2, count(len(reason) - MAX_REASON, "character")
    return f"{reason[:half]} [… {cut} cut for this page …] {reason[-half:]}"


def guard_facet(pleas: str) -> list[str]:
    return ["has a plea"] if pleas else []


def with_role(label: str, role: str) -> str:
    return label if role in ("primary", "arbiter") else f"{label} ({'person' if role == 'human' else role})"
