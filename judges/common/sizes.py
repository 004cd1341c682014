"""How large a row may be. A small file can unpack to more than any memory, so it is measured before it is parsed."""

import re
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from judges.common.errors import InputError

MAX_ROW_CHARACTERS = 16_000_000
MAX_ROW_VALUES = 500_000
MAX_DEPTH = 64

_BRACKET = re.compile(r"[\[\]{}]")


class Size(NamedTuple):
    characters: int = 0
    values: int = 0
    depth: int = 0

    @property
    def excess(self) -> str:
        """The limit that a row of this size is over. It is empty where the row fits."""
        if self.characters > MAX_ROW_CHARACTERS:
            return f"over {MAX_ROW_CHARACTERS:,} characters"
        if self.values > MAX_ROW_VALUES:
            return f"over {MAX_ROW_VALUES:,} values"
        return f"nested over {MAX_DEPTH} levels deep" if self.depth > MAX_DEPTH else ""

    def beside(self, other: "Size") -> "Size":
        return Size(self.characters + other.characters, self.values + other.values, max(self.depth, other.depth))

    def check(self, source: object, place: str) -> None:
        if self.excess:
            raise InputError(
                f"{source}, {place}: {self.excess}, which is the limit for a row. Give one item a row, and leave out "
                "what the judges do not need."
            )


def size_of(row: Mapping[Any, Any]) -> Size:
    """The count stops at a limit, so a list that holds itself is measured too."""
    characters = values = depth = 0
    level: list[Any] = [row]
    while level and depth <= MAX_DEPTH:
        depth += 1
        below = []
        for whole in level:
            values += len(whole)
            if values > MAX_ROW_VALUES:
                return Size(characters, values, depth)
            for part in whole.values() if isinstance(whole, Mapping) else whole:
                if isinstance(part, str | bytes):
                    characters += len(part)
                elif isinstance(part, list | tuple | Mapping) or getattr(part, "ndim", None):  # numpy's arrays
                    below.append(part)
        level = below
    return Size(characters, values, depth)


def json_size(text: str) -> Size:
    """The size of JSON, without parsing it."""
    marks = '""'.join(_unescaped(text).split('"', 4 * MAX_ROW_VALUES)[::2])
    size = Size(len(text), _values_in(marks))
    if size.excess:
        return size
    depths = accumulate(1 if bracket[0] in "[{" else -1 for bracket in _BRACKET.finditer(marks))
    return size._replace(depth=max(depths, default=0))


def json_so_far(parts: Iterable[str]) -> Iterable[tuple[int, int]]:
    """After each part of a JSON document: how many values it has had, and the length of the text that is still open."""
    values = open_text = 0
    is_inside = False
    backslash = ""
    for part in parts:
        text = _unescaped(backslash + part)
        backslash = "\\" if text.endswith("\\") else ""
        pieces = text.split('"')
        values += _values_in('""'.join(pieces[is_inside::2]))
        is_inside ^= len(pieces) % 2 == 0
        open_text = len(pieces[-1]) + (open_text if len(pieces) == 1 else 0) if is_inside else 0
        yield values, open_text


def _unescaped(text: str) -> str:
    """JSON in which every quotation mark opens or closes a text."""
    return text.replace("\\\\", "_").replace('\\"', "_")


def _values_in(marks: str) -> int:
    """Of JSON without its texts. Every value follows a comma, or is the first of a list or an object."""
    return sum(map(marks.count, ",[{"))
