"""A frame's cells as people read them, in a terminal or on the page."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from judges.common.text import squeeze
from judges.output.table import Column, Table


@dataclass(frozen=True)
class ShownColumn:
    declared: Column
    numeric: bool
    cells: list[str]

    @property
    def name(self) -> str:
        return self.declared.name

    @property
    def heading(self) -> str:
        return self.declared.heading or self.name.replace("_", " ")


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


def shown_columns(table: Table, frame: pl.DataFrame, names: Iterable[str]) -> list[ShownColumn]:
    """The named columns, each once, but for those that are idle or have nothing in them."""
    frame = table.without_idle_columns(frame)
    declared = {column.name: column for column in table.columns}
    columns = []
    digits = table.digits
    for name in dict.fromkeys(names):
        if name not in frame:
            continue
        column = declared[name]
        if not column.high:  # an interval has the digits of the figure before it
            digits = table.digits if column.digits is None else column.digits
        cells = [_cell(column, values, digits) or table.gap for values in frame[column.names].rows()]
        if any(cells):
            columns.append(ShownColumn(column, frame[name].dtype.is_numeric(), cells))
    return columns


def _cell(column: Column, values: tuple[Any, ...], digits: int) -> str:
    """`values` holds one value, or the two ends of an interval."""
    if values[0] is None:
        return ""
    if column.if_zero and not round(values[0], digits):
        return column.if_zero
    return " to ".join(shown(value, digits) for value in values)
