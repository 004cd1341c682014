"""Frames as CSV, Markdown and LaTeX files. In each, users' text stays text."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

import orjson
import polars as pl

from judges.common.errors import one_line
from judges.common.text import FORMULA
from judges.output import latex
from judges.output.table import ShownColumn, Table, shown

EXCEL_CELL = 32_767  # characters

Files = dict[PurePosixPath, bytes | None]  # by their paths in a study; None removes a file


def _all_columns(frame: pl.DataFrame, digits: int) -> list[ShownColumn]:
    """Each column under its own name, even an empty one. The paper's tables hold ranks as floats."""
    columns = []
    for name, cells in frame.to_dict().items():
        places = 0 if name.startswith("rank") else 6 if name == "p_value" else digits
        columns.append(ShownColumn(name, name, cells.dtype.is_numeric(), [shown(cell, places) for cell in cells]))
    return columns


def to_csv(frame: pl.DataFrame) -> str:
    guarded = frame.with_columns(pl.col(pl.String).str.replace(f"^({FORMULA})", "'$1"))
    return guarded.rename(lambda name: re.sub(f"^({FORMULA})", r"'\1", name)).write_csv()


def json_bytes(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def to_markdown(frame: pl.DataFrame, digits: int) -> str:
    columns = [
        [markdown_text(each.name), "---:" if each.numeric else "---", *map(markdown_text, each.cells)]
        for each in _all_columns(frame, digits)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in zip(*columns, strict=True))


def table_bytes(frame: pl.DataFrame | None, suffix: str = ".csv", digits: int = 3) -> bytes | None:
    """The file's content in the format that the suffix names. With no table it is None, which removes an old file."""
    if frame is None or not frame.width:
        return None
    if suffix == ".csv":
        return to_csv(frame).encode()
    return (to_markdown(frame, digits) if suffix == ".md" else latex.of_columns(_all_columns(frame, digits))).encode()


def csv_files(tables: Iterable[Table], task: str, frames: Mapping[str, pl.DataFrame]) -> Files:
    """The CSV file of each table. `task` may be a benchmark."""
    return {table.path(task): table_bytes(frames.get(table.name)) for table in tables}
