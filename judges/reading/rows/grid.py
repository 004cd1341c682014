"""What CSV files and spreadsheets share: finding the header, and naming the cells below it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from judges.reading.problems import pass_over
from judges.reading.rows.row import Row, is_blank
from judges.spec.errors import InputError, some
from judges.spec.text import fold

TITLE_ROWS = 30
_LONGEST_NAME = 200


class Header(NamedTuple):
    """A row that may be the header."""

    known: int  # how many of the expected names it has
    width: int
    position: int

    @property
    def fit(self) -> tuple[int, int, int]:
        """The best has the most expected names, then the most names, and then comes first."""
        return self.known, self.width, -self.position


class Line(NamedTuple):
    """A row of cells that have no names yet."""

    place: str
    cells: Sequence[Any]
    fault: str | None = None
    cause: str = ""


def find_header(rows: Iterable[Sequence[Any]], expected: set[str]) -> Header:
    candidates = []
    for position, row in enumerate(islice(rows, TITLE_ROWS)):
        names = [fold(cell) for cell in row if isinstance(cell, str) and 0 < len(cell) < _LONGEST_NAME]
        known = len(expected.intersection(names))
        # With no expected name anywhere, the header is the first row of more than one cell.
        width = len(names) if known else min(len(names), 2)
        candidates.append(Header(known, width, position))
    return max(candidates, key=lambda header: header.fit, default=Header(0, 0, 0))


def named_rows(path: Path, titles: Iterable[Line], header: Sequence[Any], lines: Iterable[Line]) -> Iterator[Row]:
    """The rows below a header. Where files were joined end to end, each later header names the rows below it."""
    names = _names(header)
    if twice := sorted(name for name, n in Counter(names).items() if name and n > 1):
        raise InputError(f"{path} has more than one column named {some(twice)}. Rename or remove the others.")
    name_set = set(names) - {""}
    later_headers = []
    for line in lines:
        if all(map(is_blank, line.cells)):
            continue
        if _is_header(line.cells, name_set):
            later_headers.append(line.place)
            header = line.cells
            names = _names(header)
        elif line.fault:
            yield Row(line.place, {}, line.fault, cause=line.cause)
        else:
            cells = {name: cell for name, cell in zip_longest(names, line.cells) if name}
            yield Row(line.place, cells, header=header, cause=line.cause)
    pass_over(path, [title.place for title in titles if not all(map(is_blank, title.cells))], "row", "above the header")
    pass_over(path, later_headers, "row", "repeating the header")


def _names(header: Sequence[Any]) -> list[str]:
    return ["" if is_blank(cell) else _unquoted(str(cell)) for cell in header]


def _unquoted(name: str) -> str:
    """A folded name. Where files were joined, a byte order mark comes before the quotes, and so they stay on it."""
    return fold(name[2:-1] if name.startswith('\ufeff"') else name)


def _is_header(cells: Sequence[Any], names: set[str]) -> bool:
    found = []
    for cell in cells:
        if is_blank(cell):
            continue
        text = str(cell)
        if len(text) > _LONGEST_NAME or _unquoted(text) not in names:
            return False
        found.append(_unquoted(text))
    return sorted(found) == sorted(names)
