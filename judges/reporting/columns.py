"""A frame's cells as people read them, in a terminal or on the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from judges.spec.text import squeeze

_DIGITS = {"dollars": 4, "dollars_at_most": 4, "seconds": 1, "worth": 0, "error_rate": 4, "p_holm": 3}
_HEADINGS = {"ci_low": "95% interval", "p_holm": "p (Holm)", "system_a": "system", "system_b": "against"}


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    numeric: bool
    cells: list[str]


def shown(value: Any, digits: int = 3) -> str:
    """A cell for people to read."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:z,.{digits}f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else squeeze(str(value))


def columns_shown(frame: pl.DataFrame, names: Sequence[str], digits: int, gap: str = "") -> list[Column]:
    """The named columns, or all, but for those with nothing in them. `ci_low` and `ci_high` become one."""
    columns: list[Column] = []
    for name in names or frame.columns:
        if name in frame.columns and name != "ci_high":
            places = _DIGITS.get(columns[-1].name if name == "ci_low" else name, digits)
            cells = [gap if value is None else shown(value, places) for value in frame[name]]
            if name == "ci_low":
                cells = [
                    low and f"{low} to {shown(high, places)}" for low, high in zip(cells, frame["ci_high"], strict=True)
                ]
            if any(cells):
                columns.append(
                    Column(name, _HEADINGS.get(name, name.replace("_", " ")), frame[name].dtype.is_numeric(), cells)
                )
    return columns
