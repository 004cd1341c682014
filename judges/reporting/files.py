"""Frames as CSV, Markdown and LaTeX files. In each, users' text stays text."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from judges.reporting.columns import shown
from judges.spec.text import FORMULA
from judges.study.disk import replace_file

_TEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def _cells(frame: pl.DataFrame, digits: int) -> list[list[str]]:
    def cell(column: str, value: Any) -> str:
        return shown(value, 0 if column.startswith("rank") else 6 if column == "p_value" else digits)

    return [frame.columns, *([cell(column, value) for column, value in row.items()] for row in frame.to_dicts())]


def to_csv(frame: pl.DataFrame) -> str:
    return frame.with_columns(pl.col(pl.String).str.replace(f"^({FORMULA})", "'$1")).write_csv()


def to_markdown(frame: pl.DataFrame, digits: int) -> str:
    special = re.compile(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])")
    header, *rows = ([special.sub(r"\\\g<0>", cell) for cell in row] for row in _cells(frame, digits))
    rule = ["---:" if dtype.is_numeric() else "---" for dtype in frame.dtypes]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def to_latex(frame: pl.DataFrame, digits: int) -> str:
    escapes = str.maketrans({c: f"\\{c}" for c in "&%$#_{}"} | _TEX)
    header, *rows = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in _cells(frame, digits))
    columns = "".join("r" if dtype.is_numeric() else "l" for dtype in frame.dtypes)
    return "\n".join(
        [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""]
    )


def write_table(path: Path, frame: pl.DataFrame | None, digits: int = 3) -> None:
    """Write in the format that the suffix names. With nothing to write, remove the earlier, outdated file."""
    if frame is None or not frame.width:
        path.unlink(missing_ok=True)
    elif path.suffix == ".csv":
        replace_file(path, to_csv(frame).encode())
    else:
        filled = frame.select(
            name for name in frame.columns if name != "adjusted_score" or frame[name].is_not_null().any()
        )
        replace_file(path, (to_markdown if path.suffix == ".md" else to_latex)(filled, digits).encode())
