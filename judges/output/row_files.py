"""Users' rows as a file, in any of the formats that are read. In a spreadsheet, their text stays text."""

import codecs
import csv
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import orjson
import polars as pl
import xlsxwriter

from judges.common.errors import InputError
from judges.common.text import FORMULA
from judges.common.text_files import unpacked_name
from judges.items.shards import DELIMITED, JSON
from judges.output.files import EXCEL_CELL
from judges.output.table import Row

_TEXT_FORMATS = (*JSON, *DELIMITED)
_OTHER_FORMATS = (".parquet", ".arrow", ".xlsx")
_FORMULA = re.compile(FORMULA)
_SIGNED_NUMBER = re.compile(r"-\d+(\.\d+)?", re.ASCII)
_GZIP = 16 + zlib.MAX_WBITS  # asks zlib for the format of gzip
EXCEL_ROWS = 1_048_575  # below the headings
EXCEL_COLUMNS = 16_384
_EXCEL_WHOLE = 10**15  # Excel keeps 15 digits
_DATE, _DATE_AND_TIME = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"


def check_format(path: Path) -> None:
    if unpacked_name(path).suffix.lower() not in _TEXT_FORMATS and path.suffix.lower() not in _OTHER_FORMATS:
        raise InputError(
            f"{path}: this kind of file is not written. End the name in .jsonl, .json, .csv or .tsv (each may be .gz), "
            "or in .parquet, .arrow or .xlsx."
        )


def file_parts(path: Path, rows: Iterable[Row], frame: pl.DataFrame, as_given: bool = False) -> Iterator[bytes]:
    """The file's content, bit by bit. `frame` holds the same rows, with one type for each column.

    With `as_given`, the rows come from a file of this format, and a CSV file's cells are not changed for Excel.
    """
    parts = _parts(unpacked_name(path).suffix.lower(), rows, frame, as_given)
    if path.suffix.lower() != ".gz":
        yield from parts
        return
    packer = zlib.compressobj(wbits=_GZIP)
    yield from map(packer.compress, parts)
    yield packer.flush()


def _parts(suffix: str, rows: Iterable[Row], frame: pl.DataFrame, as_given: bool) -> Iterable[bytes]:
    if suffix in (".parquet", ".arrow"):
        return [_columnar(frame, suffix)]
    dates = (pl.Date, pl.Datetime) if suffix == ".xlsx" else ()
    if typed := [column for column in frame if pl.Decimal in _leaves(column.dtype) or column.dtype in dates]:
        exact = pl.DataFrame(typed).iter_rows(named=True)
        rows = ({name: own.get(name, cell) for name, cell in row.items()} for row, own in zip(rows, exact, strict=True))
    if suffix == ".xlsx":
        return [_workbook(list(rows), frame.columns)]
    if as_given and suffix in JSON:
        return _as_read(rows, is_a_list=suffix == ".json")
    if suffix == ".json":
        return [orjson.dumps(list(rows), _for_json, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)]
    if suffix in (".jsonl", ".ndjson"):
        return (orjson.dumps(row, _for_json, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    return _delimited(rows, frame.columns, "," if suffix == ".csv" else "\t", as_given)


def _as_read(rows: Iterable[Row], is_a_list: bool) -> Iterable[bytes]:
    """Unlike orjson, this writes whole numbers of any size, and keeps half of a surrogate pair as its escape."""
    values = [list(rows)] if is_a_list else rows
    return (f"{json.dumps(value, ensure_ascii=False)}\n".encode(errors="backslashreplace") for value in values)


def _leaves(kind: Any) -> set[Any]:
    """The innermost types of a column. `Struct` is one only for a dictionary with no key."""
    if isinstance(kind, pl.Struct) and kind.fields:
        return set().union(*(_leaves(field.dtype) for field in kind.fields))
    return _leaves(kind.inner) if isinstance(kind, pl.List | pl.Array) else {kind.base_type()}


def _for_json(value: Any) -> Any:
    return orjson.Fragment(f"{value:f}") if isinstance(value, Decimal) else str(value)


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, date | time):
        return value.isoformat()
    return value if isinstance(value, str) else orjson.dumps(value, _for_json).decode()


def _guarded(value: Any) -> str:
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else _text(value)


def _delimited(rows: Iterable[Row], columns: list[str], separator: str, as_given: bool) -> Iterator[bytes]:
    if not as_given:
        yield codecs.BOM_UTF8  # without it, Excel misreads UTF-8
    for cells in chain([columns], (map(row.get, columns) for row in rows)):
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow(map(_text if as_given else _guarded, cells))
        yield line.getvalue().encode()


def _columnar(frame: pl.DataFrame, suffix: str) -> bytes:
    """Parquet holds neither values of mixed types, nor a dictionary with no key, so such columns become JSON."""
    mixed = [column for column in frame if _leaves(column.dtype) & {pl.Object, pl.Struct}]
    frame = frame.with_columns(
        pl.Series(column.name, [None if value is None else _text(value) for value in column.to_list()], pl.String)
        for column in mixed
    )
    content = io.BytesIO()
    if suffix == ".parquet":
        frame.write_parquet(content, row_group_size=2_000)  # a group is encoded whole
    else:
        frame.write_ipc(content)
    return content.getvalue()


def _workbook(rows: Sequence[Row], columns: list[str]) -> bytes:
    for noun, needed, most in (("rows", len(rows), EXCEL_ROWS), ("columns", len(columns), EXCEL_COLUMNS)):
        if needed > most:
            raise InputError(f"An Excel sheet holds {most:,} {noun}, and there are {needed:,}. Export to .csv.")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Items")
        sheet.freeze_panes(1, 0)
        heading = book.add_format({"bold": True, "bottom": 1})
        styles = {shown: book.add_format({"num_format": shown}) for shown in (_DATE, _DATE_AND_TIME)}
        for column, name in enumerate(columns):
            cells = [row.get(name) for row in rows]
            if any(isinstance(value, date) for value in cells):
                sheet.set_column(column, column, len(_DATE_AND_TIME))  # a narrower one would show ####
            sheet.write_string(0, column, _cell_text(name, name, 0), heading)
            for number, value in enumerate(cells, 1):
                if shown := _date_format(value):
                    sheet.write_datetime(number, column, value, styles[shown])
                elif isinstance(value, float) or (isinstance(value, int) and abs(value) < _EXCEL_WHOLE):
                    sheet.write(number, column, value)  # true and false stay what they are
                elif isinstance(value, Decimal) and Decimal(f"{value:.15g}") == value:
                    sheet.write_number(number, column, float(value))
                elif value is not None:
                    sheet.write_string(number, column, _cell_text(value, name, number))
    return content.getvalue()


def _date_format(value: Any) -> str | None:
    """None unless this is a date that Excel can hold: one after 1900, with no zone and in whole milliseconds."""
    if not isinstance(value, date) or value.year <= 1900:
        return None
    if not isinstance(value, datetime):
        return _DATE
    if value.tzinfo or value.microsecond % 1000:
        return None
    return _DATE if value.time() == time() else _DATE_AND_TIME


def _cell_text(value: Any, name: str, row: int) -> str:
    text = _text(value)
    if len(text.encode("utf-16-le")) > 2 * EXCEL_CELL:  # Excel counts an emoji twice
        place = f"'{name[:40]}' of row {row:,}" if row else f"The name of the column '{name[:40]}'"
        raise InputError(
            f"{place} is longer than the {EXCEL_CELL:,} characters of an Excel cell. Export to .csv or .jsonl."
        )
    return text
