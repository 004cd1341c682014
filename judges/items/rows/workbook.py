"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from judges.common.errors import InputError, count, log, some
from judges.common.sizes import MAX_ROW_CHARACTERS, MAX_ROW_VALUES
from judges.common.text import fold
from judges.items.kept_rows import notes_of_values
from judges.items.problems import Invalid, pass_over
from judges.items.rows.grid import Line, find_header, named_rows
from judges.items.rows.row import InputRow, Number, Percentage, as_cell

MAX_SHEET_BYTES = 2 << 30
MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_TEXTS = 2_000_000
_ENTRY = re.compile(rb"<(?:\w+:)?(row|si)[\s/>]")  # a row of a sheet, or one of the texts that the sheets share
_XML = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_UNCOMPUTED = Invalid(
    "is a formula with no saved value",
    "The program that wrote this workbook did not compute its formulas. Open it in a spreadsheet and save it again. "
    "If these are texts that start with '=', save them as CSV or JSONL.",
)


class _Archive(zipfile.ZipFile):
    """A workbook, each part of which is measured before it is first parsed."""

    _measured: frozenset[object] = frozenset()

    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:
        if name not in self._measured:
            self._measured |= {name}
            with super().open(name) as part:
                if excess := _excess(part):
                    raise InputError(f"{self.filename} has {excess}. Remove what is too large, or save it as JSONL.")
        return super().open(name, *arguments, **options)


def _excess(part: IO[bytes]) -> str:
    """The limit that a part of a workbook is over, if any."""
    size = tags = rows = texts = 0  # the first two, since the last entry began
    while chunk := part.read(1 << 18):
        entries = _ENTRY.findall(chunk)
        rows += entries.count(b"row")
        texts += entries.count(b"si")
        size, tags = (0, 0) if entries else (size + len(chunk), tags + chunk.count(b"<"))
        if size > MAX_ROW_CHARACTERS or tags > MAX_ROW_VALUES:
            return f"a row, a text or a list of styles of over {MAX_ROW_CHARACTERS:,} bytes or {MAX_ROW_VALUES:,} tags"
        if rows > MAX_SHEET_ROWS or texts > MAX_SHEET_TEXTS:
            return f"over {MAX_SHEET_ROWS:,} rows or {MAX_SHEET_TEXTS:,} texts"
    return ""


@contextmanager
def open_workbook(path: Path) -> Iterator[tuple[Any, zipfile.ZipFile]]:
    from openpyxl.reader.excel import ExcelReader  # slow to import, and the other formats do not need it

    try:
        with _Archive(path) as archive, path.open("rb") as file:
            if sum(part.file_size for part in archive.infolist()) > MAX_SHEET_BYTES:
                raise InputError(f"{path} unpacks to over {MAX_SHEET_BYTES >> 30} GB. Save it as CSV.")
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            reader.archive = archive
            reader.read()
            yield reader.wb, archive
    except (zipfile.BadZipFile, KeyError, IndexError, ValueError, SyntaxError):
        raise InputError(f"{path} is not an Excel workbook, or it is damaged or encrypted. Save it again.") from None


def read_workbook(path: Path, expected: set[str]) -> Iterator[InputRow]:
    with open_workbook(path) as (book, archive):
        sheet, position = _find_table(path, book.worksheets, expected)
        lines = _lines(path, archive, sheet)
        titles = list(islice(lines, position))
        header = next(lines, Line("", []))
        for row in named_rows(path, titles, header.cells, lines, expected):
            yield replace(row, types=notes_of_values({name: row.cells.get(fold(str(name))) for name in row.header}))


def _find_table(path: Path, sheets: list[Any], expected: set[str]) -> tuple[Any, int]:
    """The sheet whose header has the most expected names, and how many rows are above that header."""
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state a wrong size, at which the reading would stop
    headers = {sheet: find_header(sheet.iter_rows(values_only=True), expected) for sheet in sheets}
    tables = [sheet for sheet in sheets if headers[sheet].known]
    candidates = [sheet for sheet in tables if sheet.sheet_state == "visible"] or tables or sheets[:1]
    most = max(headers[sheet].known for sheet in candidates)
    best = [sheet for sheet in candidates if headers[sheet].known == most]
    columns = {sheet: {fold(str(cell)) for cell in headers[sheet].cells if cell is not None} for sheet in candidates}
    # A sheet that lacks some of the columns, and has no others, holds more rows of the same table.
    best += [s for s in candidates if 1 < headers[s].known < most and columns[s] <= columns[best[0]]]
    if len(best) > 1:
        titles = some([sheet.title for sheet in best])
        raise InputError(f"{path} has such a table on several sheets ({titles}). Save each as its own file.")
    others = [sheet.title for sheet in tables if sheet is not best[0]]
    pass_over(path, others, "sheet", f"beside '{best[0].title}'")
    return best[0], headers[best[0]].position


def _markup(path: Path, archive: zipfile.ZipFile, sheet: Any) -> tuple[dict[int, Any], dict[int, Any]]:
    """What openpyxl does not tell when it reads a row at a time, by row and then by column.

    That is the formulas that were not computed, and the last row of each merged cell. Hidden rows get a warning.
    """
    from openpyxl.utils.cell import coordinate_to_tuple

    # XlsxWriter, and so pandas and polars, saves 0 for each formula and asks the spreadsheet to compute them all.
    zero_is_placeholder = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    uncomputed: dict[int, dict[int, Invalid]] = {}
    merged: dict[int, dict[int, int]] = {}
    hidden = []
    with archive.open(sheet._worksheet_path) as file:
        for _, element in iterparse(file):
            if element.tag == f"{_XML}c" and element.find(f"{_XML}f") is not None and "r" in element.attrib:
                saved = element.findtext(f"{_XML}v")
                is_empty_text = element.get("t") in ("str", "inlineStr")
                if (not saved and not is_empty_text) or (saved == "0" and zero_is_placeholder):
                    row, column = coordinate_to_tuple(element.attrib["r"])
                    uncomputed.setdefault(row, {})[column] = _UNCOMPUTED
            elif element.tag == f"{_XML}row":
                if element.get("hidden") in ("1", "true"):
                    hidden.append(f"row {element.get('r')}")
                element.clear()
            elif element.tag == f"{_XML}mergeCell":
                corners = [coordinate_to_tuple(corner) for corner in element.attrib["ref"].split(":")]
                row, column = corners[0]
                merged.setdefault(row, {})[column] = corners[-1][0]
    if hidden:
        rows = f"{count(len(hidden), 'hidden row')} ({some(hidden, 3)})"
        log.warning("%s has %s, read like the others. To leave them out, delete them.", path, rows)
    return uncomputed, merged


def _lines(path: Path, archive: zipfile.ZipFile, sheet: Any) -> Iterator[Line]:
    """A cell that is merged downwards belongs to every row that it covers."""
    from openpyxl.utils.escape import unescape

    uncomputed, merged = _markup(path, archive, sheet)
    covering: dict[int, tuple[int, Any]] = {}  # by column: the last row that a merged cell covers, and its value
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > MAX_SHEET_ROWS:
            raise InputError(f"{path} has over {MAX_SHEET_ROWS:,} rows. Save it as CSV or JSONL.")
        values: dict[int, Any] = {}
        for column, cell in enumerate(cells, 1):
            if cell.value is None or (cell.data_type == "e" and cell.value == "#N/A"):
                continue
            if cell.data_type == "e":
                values[column] = Invalid(f"holds the spreadsheet's error {cell.value}")
            elif isinstance(cell.value, str):
                values[column] = unescape(cell.value).replace("\r\n", "\n")
            else:
                values[column] = as_cell(cell.value)
                if cell.number_format.endswith("%") and isinstance(values[column], Number):
                    values[column] = Percentage(values[column])
        values |= uncomputed.get(number, {})
        if values:
            values |= {column: value for column, (last_row, value) in covering.items() if number <= last_row}
        for column, last_row in merged.get(number, {}).items():
            covering[column] = (last_row, values.get(column))
        yield Line(f"row {number}", [values.get(column) for column in range(1, max(values, default=0) + 1)])
