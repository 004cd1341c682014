"""A recomputed table against the published one, cell by cell."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from judges.paper.tables import TABLES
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


def check_frames(
    published: Mapping[str, list[dict[str, str]]], computed: Mapping[str, pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    """`check` has a row per published table, and `differences` a row per cell that is not confirmed."""
    checks = []
    cells = []
    for name, rows in published.items():
        if name in computed:
            found = list(_differences(rows, computed[name], TABLES[name].keys))
            result = "differs" if found else "confirmed"
        else:
            found = []
            result = "not confirmed: its records are missing"
        checks.append(
            {
                "table": name,
                "confirmed": result == "confirmed",
                "cells": sum(map(len, rows)),
                "differences": len(found),
                "result": result,
            }
        )
        cells += [(name, " / ".join(map(str, key)), *cell) for key, *cell in found]
    schema = dict.fromkeys(("table", "row", "column", "published", "recomputed"), str)
    return {"check": pl.DataFrame(checks), "differences": pl.DataFrame(cells, schema, orient="row")}


def _differences(
    published: list[dict[str, str]], computed: pl.DataFrame, keys: tuple[str, ...]
) -> Iterator[tuple[Any, str, str, str]]:
    """The row's key, the column and the two values. Text must match exactly, and numbers within 1e-9."""
    unmatched: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in computed.to_dicts():
        unmatched.setdefault(tuple(row[name] for name in keys), []).append(row)
    for theirs in published:
        key = tuple(theirs.get(name) for name in keys)
        if not unmatched.get(key):
            yield key, "(whole row)", "present", "absent"
            continue
        ours = unmatched[key].pop(0)
        for column in dict.fromkeys([*theirs, *ours]):
            if column in theirs and column in ours and _same(theirs[column], ours[column]):
                continue
            value = ours.get(column, "absent")
            yield key, column, theirs.get(column, "absent"), "" if value is None else str(value)
    for key, rows in unmatched.items():
        if rows:
            yield key, "(whole row)", "absent", "present"
