"""What CSV files and spreadsheets share: finding the header, and naming the cells below it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from judges.common.errors import InputError, some
from judges.common.text import fold
from judges.items.problems import pass_over
from judges.items.rows.row import InputRow, is_blank

TITLE_ROWS = 30
_LONGEST_NAME = 200
_PADDING = 10  # the spaces, quotes and byte order mark that may stand around a name
_NUMBER = re.compile(r"[\d.,]+")


class Header(NamedTuple):
    """A row that may be the header."""

    known: int  # how many of the expected names it has
    width: int
    position: int
    cells: Sequence[Any]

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
        candidates.append(Header(known, len(names) if known else min(len(names), 2), position, row))
    return max(candidates, key=lambda header: header.fit, default=Header(0, 0, 0, ()))


def named_rows(
    path: Path, titles: Sequence[Line], header: Sequence[Any], lines: Iterable[Line], expected: set[str]
) -> Iterator[InputRow]:
    """The rows below a header. Where files were joined end to end, each later header names the rows below it."""
    names = _names(header)
    if twice := sorted(name for name, n in Counter(names).items() if name and n > 1):
        raise InputError(f"{path} has more than one column named {some(twice)}. Rename or remove the others.")
    name_set = set(names) - {""}
    _check_titles(path, titles, len(name_set), expected)
    known = name_set | expected
    longest = max(map(len, known), default=0) + _PADDING
    later_headers = []
    for line in lines:
        if all(map(is_blank, line.cells)):
            continue
        if _is_header(line.cells, name_set, known, longest):
            if sorted(filter(None, _names(line.cells))) != sorted(name_set):
                raise InputError(
                    f"{path}, {line.place}: this seems to be the header of another table, with the columns "
                    f"{_listed(line.cells)} in place of {_listed(header)}. "
                    "Give the joined files the same column names, or keep them apart."
                )
            later_headers.append(line.place)
            header, names = line.cells, _names(line.cells)
        elif line.fault:
            yield InputRow(line.place, {}, line.fault, cause=line.cause)
        else:
            cells = {name: cell for name, cell in zip_longest(names, line.cells) if name}
            places = enumerate(zip(names, line.cells, strict=False), 1) if "" in names else ()
            unnamed = [(place, cell) for place, (name, cell) in places if not name and not is_blank(cell)]
            yield InputRow(line.place, cells, header=header, cause=line.cause, unnamed=unnamed)
    pass_over(path, [title.place for title in titles if not all(map(is_blank, title.cells))], "row", "above the header")
    pass_over(path, later_headers, "row", "repeating the header")


def _check_titles(path: Path, titles: Sequence[Line], width: int, expected: set[str]) -> None:
    """What stands above the header is passed over, so it must not be a table of its own."""
    filled = [(title.place, set(_names(title.cells)) - {""}) for title in titles]
    full = [place for place, names in filled if len(names) >= max(3, width)]
    headers = [place for place, names in filled[:-1] if len(names & expected) > 1]
    if headers or len(full) > 1:
        raise InputError(
            f"{path}, {(headers or full)[0]}: this seems to start another table, above the one with the expected "
            "columns. Give the joined files the same column names, or remove those rows."
        )


def _names(header: Sequence[Any]) -> list[str]:
    return ["" if is_blank(cell) else _unquoted(str(cell)) for cell in header]


def _unquoted(name: str) -> str:
    """A folded name. Where files were joined, a byte order mark comes before the quotes, and so they stay on it."""
    return fold(name[2:-1] if name.startswith('\ufeff"') else name)


def _listed(header: Sequence[Any]) -> str:
    return some([name[:40] for name in _names(header) if name], 20)


def _is_header(cells: Sequence[Any], own: set[str], known: set[str], longest: int) -> bool:
    """Whether a row has the table's `own` names again, or has no number and is at least half `known` names."""
    short = [cell for cell in cells if isinstance(cell, str) and len(cell) <= longest]
    found = known.intersection(cell if cell.isdigit() else _unquoted(cell) for cell in short)
    if len(found) < min(2, len(own)):
        return False
    names = [name for name in _names(cells) if name]
    if sorted(names) == sorted(own):
        return True
    words = [name for name in found if len(name) > 1]  # the columns A to D are named as options often are
    has_number = any(_NUMBER.fullmatch(name) for name in names)
    return len(words) >= max(2, len(names) / 2) and not has_number
