"""Whether a file is an export and nothing more, so that replacing it loses nothing of the user's."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from judges.reading.rows import read_rows
from judges.reading.rows.row import text_lines
from judges.reading.rows.workbook import open_workbook
from judges.reporting.export import SHEET
from judges.spec.errors import InputError
from judges.spec.sizes import MAX_ROW_CHARACTERS
from judges.spec.text import open_text, unpacked_name

# How the columns of every export end, a line each.
_LAST_COLUMNS = re.compile(
    r"\n(panel_)*overall\n(panel_)*votes\n(panel_)*failure\n(.+_(reason|spans)\n)*(panel_)*verdicts\Z"
)


def check_replaceable(path: Path) -> None:
    try:
        is_replaceable = not path.exists() or (path.is_file() and (not path.stat().st_size or _is_export(path)))
    except (InputError, OSError, EOFError, csv.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        is_replaceable = False
    if not is_replaceable:
        raise InputError(
            f"{path} exists, and is no earlier export, or one that was added to. Name another file, or remove that one."
        )


def _is_export(path: Path) -> bool:
    match unpacked_name(path).suffix.lower():
        case ".xlsx":
            return _is_workbook(path)
        case ".parquet":
            return _are_its_columns(pl.scan_parquet(path, glob=False).collect_schema())
        case ".arrow":
            return _are_its_columns(pl.scan_ipc(path, glob=False).collect_schema())
        case ".json" | ".jsonl" | ".ndjson":
            return _is_json(path)
        case suffix:
            return _is_delimited(path, "," if suffix == ".csv" else "\t")


def _are_its_columns(names: Iterable[object]) -> bool:
    return bool(_LAST_COLUMNS.search("\n".join(map(str, names))))


def _is_json(path: Path) -> bool:
    """An object around the rows could hold anything else."""
    with open_text(path) as file:
        is_wrapped = unpacked_name(path).suffix.lower() == ".json" and file.read(1) != "["
    return not is_wrapped and all(_are_its_columns(row.header) for row in read_rows(path, ()))


def _is_delimited(path: Path, separator: str) -> bool:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    with open_text(path) as file:
        rows = csv.reader(text_lines(path, file), delimiter=separator)
        header = next(rows, [])
        names = (name.removeprefix("'") for name in header)
        return _are_its_columns(names) and all(len(row) == len(header) and row[-1].startswith("[") for row in rows)


def _is_workbook(path: Path) -> bool:
    """One that was saved again may have been given notes, colours or charts."""
    with open_workbook(path) as (book, _):
        if book.sheetnames != [SHEET] or book.properties.modified != book.properties.created:
            return False
        return _are_its_columns(next(book[SHEET].iter_rows(values_only=True), ()))
