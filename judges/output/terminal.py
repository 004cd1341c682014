"""Frames in a terminal."""

import shutil
from collections.abc import Sequence

import polars as pl
from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table as Grid
from rich.text import Text

from judges.common.errors import one_line, some
from judges.output.table import ShownColumn, Table

WIDTH = 100
_GAP = 2  # between columns
_STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "uninformative": "yellow"}
_STYLES |= {"rose": "green", "fell": "bold red", "may have fallen": "yellow"}


def _styled(column: ShownColumn) -> list[Text]:
    styles = _STYLES if column.name == "outcome" else {}
    return [Text(one_line(cell), styles.get(cell, "")) for cell in column.cells]


def _longest_word(*texts: str) -> int:
    return max((cell_len(word) for text in texts for word in one_line(text).split()), default=1)


def _whole_width(column: ShownColumn) -> int:
    """The width at which no cell is broken, though the heading may be."""
    return max(_longest_word(column.heading), *(cell_len(one_line(cell)) for cell in column.cells))


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _widths(columns: Sequence[ShownColumn], room: int) -> list[int]:
    """Headings are broken first, then texts between their words, and last of all words. A number is never broken."""
    whole = [min(_whole_width(column), room) for column in columns]
    widths = [max(width, cell_len(one_line(column.heading))) for column, width in zip(columns, whole, strict=True)]
    of_words = [_longest_word(column.heading, *column.cells) for column in columns]
    for for_texts in (whole, of_words, [1] * len(columns)):
        least = [whole[n] if column.numeric else for_texts[n] for n, column in enumerate(columns)]
        while _total(widths) > room and (loose := [n for n, width in enumerate(widths) if width > least[n]]):
            widths[max(loose, key=widths.__getitem__)] -= 1
    return widths


def print_table(table: Table, frame: pl.DataFrame, title: str = "", spare: Sequence[str] = ()) -> None:
    """Print the table's main columns. `spare` names further ones, of which as many are shown as there is room for."""
    if frame.is_empty():
        return
    room = min(WIDTH, shutil.get_terminal_size((WIDTH, 0)).columns)
    columns = table.shown_columns(frame.head(table.printed_rows), [*table.main_columns, *spare])
    left_out: list[str] = []
    while columns[-1].name in spare and _total(list(map(_whole_width, columns))) > room:
        left_out.insert(0, columns.pop().name)
    widths = _widths(columns, room)
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for column, width in zip(columns, widths, strict=True):
        justify: JustifyMethod = "right" if column.numeric else "left"
        grid.add_column(Text(one_line(column.heading)), justify=justify, overflow="fold", width=width)
    for row in zip(*map(_styled, columns), strict=True):
        grid.add_row(*row)
    console = Console(width=max(room, _total(widths)), highlight=False)
    console.print(Text(one_line(title or table.title), "bold"))
    console.print(grid)
    if len(frame) > table.printed_rows:
        console.print(f"... and {len(frame) - table.printed_rows:,} more rows")
    if left_out:
        console.print(Text(one_line(f"... and {some(left_out)}, in the study's results/")))
    console.print()
