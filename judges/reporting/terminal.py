"""Frames and sentences for a terminal."""

import sys
from collections.abc import Sequence

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from judges.reporting.files import shown
from judges.spec.text import printable

_STYLES = {
    "pass": "green",
    "fail": "bold red",
    "inconclusive": "yellow",
    "uninformative": "yellow",
    "not_testable": "dim",
}
_DIGITS = {"dollars": 4, "dollars_at_most": 4, "seconds": 1, "worth": 0, "error_rate": 4}


def print_table(
    title: str, frame: pl.DataFrame, columns: Sequence[str] = (), digits: int = 2, most: int = 60, gap: str = ""
) -> None:
    """Print the named columns, but for those with nothing in them. `ci_low` and `ci_high` become one."""
    if frame.is_empty():
        return
    names = [c for c in columns or frame.columns if c in frame.columns and c != "ci_high"]
    names = [c for c in names if gap or any(value not in (None, "") for value in frame[c])]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for name in names:
        numeric = frame[name].dtype.is_numeric()
        heading = "95% interval" if name == "ci_low" else printable(name).replace("_", " ")
        table.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
    for row in frame.head(most).to_dicts():
        cells = {name: gap if row[name] is None else shown(row[name], _DIGITS.get(name, digits)) for name in names}
        if cells.get("ci_low"):
            cells["ci_low"] += f" to {shown(row['ci_high'], _DIGITS.get(names[names.index('ci_low') - 1], digits))}"
        table.add_row(
            *(Text(printable(cell), _STYLES.get(cell, "") if name == "outcome" else "") for name, cell in cells.items())
        )
    console = Console(width=None if sys.stdout.isatty() else 400, highlight=False)
    console.print(Text(printable(title), "bold"), table, sep="\n")
    if len(frame) > most:
        console.print(f"... and {len(frame) - most:,} more rows")
    console.print()
