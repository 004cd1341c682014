"""Frames in a terminal."""

import sys
from collections.abc import Sequence

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from judges.reporting.columns import Column, columns_shown
from judges.spec.printable import one_line

_STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "uninformative": "yellow"}
_STYLES |= {"rose": "green", "fell": "bold red", "may have fallen": "yellow"}


def _styled(column: Column) -> list[Text]:
    styles = _STYLES if column.name == "outcome" else {}
    return [Text(one_line(cell), styles.get(cell, "")) for cell in column.cells]


def print_table(
    title: str, frame: pl.DataFrame, names: Sequence[str] = (), digits: int = 2, most: int = 60, gap: str = ""
) -> None:
    if frame.is_empty():
        return
    columns = columns_shown(frame.head(most), names, digits, gap)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for column in columns:
        whole = max(map(len, column.cells)) if column.numeric else None  # a number is never folded
        table.add_column(
            Text(one_line(column.heading)),
            justify="right" if column.numeric else "left",
            overflow="fold",
            min_width=whole,
        )
    for row in zip(*map(_styled, columns), strict=True):
        table.add_row(*row)
    console = Console(width=None if sys.stdout.isatty() else 400, highlight=False)
    console.print(Text(one_line(title), "bold"))
    console.print(table, crop=False)
    if len(frame) > most:
        console.print(f"... and {len(frame) - most:,} more rows")
    console.print()
