"""Fields that lie inside a column's nested values."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from judges.common.errors import suggest
from judges.common.paths import at_path, nested
from judges.common.text import fold
from judges.items.rows import Row, as_cell, plain


def with_paths(row: Row, paths: Sequence[str]) -> Row:
    """Add a cell for each path that leads to a value. A column whose own name has dots in it comes first."""
    for path in paths:
        root = fold(path.split(".")[0])
        if fold(path) not in row.cells and root in row.cells:
            value = at_path({root: plain(row.cells[root])}, path)
            if value is not None:
                row.cells[fold(path)] = as_cell(value)
    return row


@dataclass(frozen=True)
class Astray:
    """A path that starts in a column, and leads to no value in any row."""

    message: str
    misspelt: bool  # a key there is nearly the one that it names


def astray(source: str, rows: Sequence[Row], path: str) -> Astray | None:
    """None for a name that is no path, or that starts in no column of these rows."""
    root = fold(path.split(".")[0])
    having = [{root: plain(row.cells[root])} for row in rows if "." in path and row.cells.get(root) is not None]
    if not having:
        return None
    steps = path.split(".")
    taken, keys = max((_dead_end(cells, steps) for cells in having), key=lambda end: (end[0], len(end[1])))
    found, step = ".".join(steps[:taken]), steps[taken]
    if fold(step) in map(fold, keys):
        return Astray(f"{source}: the path '{path}' leads to no value, since '{step}' is always empty.", False)
    hint = suggest(step, keys[:20]) if keys else "Check the path."
    message = f"{source}: the path '{path}' leads to no value, since '{found}' has no '{step}'. {hint}"
    return Astray(message, bool(difflib.get_close_matches(step, keys, cutoff=0.8)))


def _dead_end(cells: Mapping[str, Any], steps: list[str]) -> tuple[int, list[str]]:
    """How many steps of a path lead to a value, and the keys that lead on from there."""
    taken = max(n for n in range(1, len(steps)) if n == 1 or at_path(cells, ".".join(steps[:n])) is not None)
    value = nested(at_path(cells, ".".join(steps[:taken])))
    entries = value if isinstance(value, list) else [value]
    return taken, list(dict.fromkeys(str(key) for entry in entries if isinstance(entry, Mapping) for key in entry))
