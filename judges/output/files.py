"""Frames as CSV, Markdown and LaTeX files. In each, users' text stays text."""

import re
from typing import Any

import polars as pl

from judges.output import latex
from judges.output.columns import shown, without_idle_columns
from judges.spec.printable import one_line
from judges.spec.text import FORMULA

EXCEL_CELL = 32_767  # characters


def _cells(frame: pl.DataFrame, digits: int) -> list[list[str]]:
    def cell(column: str, value: Any) -> str:
        if column.startswith("rank"):
            return shown(value, 0)
        return shown(value, 6 if column == "p_value" else digits)

    return [frame.columns, *([cell(column, value) for column, value in row.items()] for row in frame.to_dicts())]


def to_csv(frame: pl.DataFrame) -> str:
    guarded = frame.with_columns(pl.col(pl.String).str.replace(f"^({FORMULA})", "'$1"))
    return guarded.rename(lambda name: re.sub(f"^({FORMULA})", r"'\1", name)).write_csv()


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def to_markdown(frame: pl.DataFrame, digits: int) -> str:
    header, *rows = (list(map(markdown_text, row)) for row in _cells(frame, digits))
    rule = ["---:" if dtype.is_numeric() else "---" for dtype in frame.dtypes]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def to_latex(frame: pl.DataFrame, digits: int) -> str:
    _, *rows = _cells(frame, digits)
    numeric = [dtype.is_numeric() for dtype in frame.dtypes]
    cells = [
        [latex.number(c) if is_number else latex.escaped(c) for c, is_number in zip(row, numeric, strict=True)]
        for row in rows
    ]
    alignment = "".join("r" if is_number else "l" for is_number in numeric)
    return latex.tabular(alignment, list(map(latex.heading, frame.columns)), cells)


def table_bytes(frame: pl.DataFrame | None, suffix: str = ".csv", digits: int = 3) -> bytes | None:
    """The file's content in the format that the suffix names. With no table it is None, which removes an old file."""
    if frame is None or not frame.width:
        return None
    if suffix == ".csv":
        return to_csv(frame).encode()
    frame = without_idle_columns(frame)
    if suffix == ".md":
        return to_markdown(frame, digits).encode()
    return to_latex(frame, digits).encode()
