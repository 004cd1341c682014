"""A recomputed table against the published one, cell by cell."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from judges.spec.text import open_text, unguard_cell

TOLERANCE = 1e-9


def read_published(path: Path) -> list[dict[str, str]]:
    with open_text(path) as file:
        return [
            {str(name): unguard_cell(str(cell or "")) for name, cell in row.items()} for row in csv.DictReader(file)
        ]


def _same(published: str, computed: Any) -> bool:
    if computed is None or isinstance(computed, str):
        return published == (computed or "")
    try:
        return bool(abs(float(published) - computed) <= TOLERANCE)
    except ValueError:
        return False


def differences(
    published: list[dict[str, str]], computed: pl.DataFrame, keys: tuple[str, ...]
) -> Iterator[dict[str, str]]:
    """Rows are matched by their keys, text exactly, and numbers within 1e-9."""

    def difference(key: tuple[Any, ...], column: str, theirs: object, ours: object) -> dict[str, str]:
        return {"row": " / ".join(map(str, key)), "column": column, "published": str(theirs), "recomputed": str(ours)}

    unmatched: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in computed.to_dicts():
        unmatched.setdefault(tuple(row[name] for name in keys), []).append(row)
    for theirs in published:
        key = tuple(theirs.get(name) for name in keys)
        if not unmatched.get(key):
            yield difference(key, "(whole row)", "present", "absent")
            continue
        ours = unmatched[key].pop(0)
        for column in theirs | ours:
            if column not in theirs or column not in ours or not _same(theirs[column], ours[column]):
                yield difference(
                    key,
                    column,
                    theirs.get(column, "absent"),
                    "" if ours.get(column, "absent") is None else ours.get(column, "absent"),
                )
    yield from (difference(key, "(whole row)", "absent", "present") for key, rows in unmatched.items() if rows)
