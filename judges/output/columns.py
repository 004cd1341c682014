"""A frame's cells as people read them, in a terminal or on the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from judges.spec.text import squeeze

_DIGITS = {"calls": 2, "dollars": 4, "dollars_at_most": 4, "seconds": 1, "worth": 0, "error_rate": 4, "p_holm": 3}
_HEADINGS = {
    "ci_low": "95% interval",
    "p_holm": "p (Holm)",
    "system_a": "system",
    "system_b": "against",
    "worth": "effective n",
    "span_f1": "span F1",
    "alpha_within": "alpha within a system",
    "rho_within": "rho within a system",
}


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    numeric: bool
    cells: list[str]


def shown(value: Any, digits: int = 3) -> str:
    """A cell for people to read."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:z,.{digits}f}"
    if isinstance(value, int):
        return f"{value:,}"
    return squeeze(str(value))


def columns_shown(frame: pl.DataFrame, names: Sequence[str], digits: int, gap: str = "") -> list[Column]:
    """The named columns, or all, but for those with nothing in them. `ci_low` and `ci_high` become one."""
    frame = without_idle_columns(frame)
    columns: list[Column] = []
    for name in names or frame.columns:
        if name not in frame.columns or name == "ci_high":
            continue
        if name == "ci_low":
            places = _DIGITS.get(columns[-1].name, digits)  # as for the figure that the interval belongs to
            ends = frame.select("ci_low", "ci_high").rows()
            cells = [gap if low is None else f"{shown(low, places)} to {shown(high, places)}" for low, high in ends]
        else:
            places = 6 if name == "dollars" and "plan" in frame.columns else _DIGITS.get(name, digits)  # for one item
            cells = [gap if value is None else shown(value, places) for value in frame[name]]
        if name == "p_holm":
            cells = ["<0.001" if cell == "0.000" else cell for cell in cells]
        if any(cells):
            heading = _HEADINGS.get(name, name.replace("_", " "))
            columns.append(Column(name, heading, frame[name].dtype.is_numeric(), cells))
    return columns


def without_idle_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """A ranking without the columns that tell a reader nothing. Any other frame is returned as it is."""
    if "length_controlled" in frame.columns:
        usual = {"unfinished": 0, "linked_set": 1}
        return frame.drop(name for name, value in usual.items() if frame[name].eq(value).all())
    if not {"score", "raw_score", "unscored"} <= set(frame.columns):
        return frame
    idle = []
    if frame.schema.get("signature") == pl.String:
        idle.append("signature")  # it is said once, under the table
    if (frame["raw_score"] - frame["score"]).abs().lt(0.005).all():
        idle.append("raw_score")
    if frame["unscored"].eq(0).all():
        idle.append("unscored")
    return frame.drop(idle)
