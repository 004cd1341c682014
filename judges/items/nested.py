"""Fields that lie inside a column's nested values."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass

from judges.items.rows import Row, as_cell, plain
from judges.spec.errors import suggest
from judges.spec.paths import at_path, keys_beside
from judges.spec.text import fold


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
    found, step, keys = max((keys_beside(cells, path) for cells in having), key=lambda end: (len(end[0]), len(end[2])))
    others = [key for key in keys if fold(key) != fold(step)]
    if len(others) < len(keys):
        return Astray(f"{source}: the path '{path}' leads to no value, since '{step}' is always empty.", False)
    hint = suggest(step, keys[:20]) if keys else "Check the path."
    message = f"{source}: the path '{path}' leads to no value, since '{found}' has no '{step}'. {hint}"
    return Astray(message, bool(difflib.get_close_matches(step, keys, cutoff=0.8)))
