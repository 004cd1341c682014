"""Users' tables, in any of the formats they come in, as a stream of rows."""

import csv
import json
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from judges.reading.frames import Rows, dictionaries, is_path
from judges.spec.errors import InputError, some
from judges.spec.text import fold, open_text

MAX_ROW_CHARACTERS = 16_000_000
MAX_JSON_BYTES = 512 << 20
MAX_SHEET_BYTES = 2 << 30
TITLE_ROWS = 30
FORMATS = ".jsonl, .json, .csv, .tsv, .parquet or .xlsx"


class Number(str):
    """A value stored as a number, kept as it was typed so that an id such as 1e5 stays itself."""


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    cells: dict[str, Any]  # by folded column name
    fault: str | None = None  # why the row cannot be read
    header: Iterable[Any] = ()

    def spelled(self) -> dict[str, str]:
        """Each column's name as the file spells it."""
        return {fold(str(name)): str(name).strip() for name in self.header}


def read_rows(source: Rows, expected: Collection[str], header: Sequence[str] | None = None) -> Iterator[Row]:
    """The rows of a file, or of a table in memory.

    The `expected` column names find the header, the separator and the sheet. `header` names the columns of a table
    that has no header of its own.
    """
    if not is_path(source):
        yield from _in_memory(dictionaries(source))
        return
    path = Path(source)
    if not path.is_file():
        raise InputError(f"{path} is a folder; name a file in it." if path.is_dir() else f"{path}: no such file.")
    wanted = {fold(name) for name in expected}
    try:
        match path.suffix.lower():
            case ".jsonl" | ".ndjson" | ".json":
                with open_text(path) as file:
                    yield from _json(path, file)
            case ".csv" | ".tsv" | ".tab" | ".txt":
                with open_text(path) as file:
                    yield from _delimited(path, file, wanted, header)
            case ".xlsx" | ".xlsm":
                yield from _workbook(path, wanted)
            case ".parquet" | ".arrow":
                yield from _columnar(path)
            case _:
                raise InputError(f"{path}: this kind of file is not read. Save it as {FORMATS}.")
    except UnicodeError:
        raise InputError(f"{path} mixes encodings, or is cut off in a character. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path} is nested hundreds of levels deep. Give one flat object per item.") from None


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARACTERS), ""), 1):
        if len(line) == MAX_ROW_CHARACTERS:
            raise InputError(f"{path}, line {number}: over {MAX_ROW_CHARACTERS:,} characters. Give one item a line.")
        yield line


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (twice := [key for key, value in pairs if found[key] != value]):
        raise ValueError(f"the key '{twice[0]}' is given twice")
    return found


_DECODER = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=lambda _: None, object_pairs_hook=_unique_keys, strict=False
)
_BLANK = re.compile(r"[\s\ufeff]*")


def _object(place: str, value: Any) -> Row:
    if not isinstance(value, dict):
        return Row(place, {}, "is not a JSON object")
    cells = {fold(key): cell for key, cell in value.items()}
    return Row(
        place, cells, None if len(cells) == len(value) else "has two keys that differ only in case or spacing", value
    )


def _json(path: Path, file: TextIO) -> Iterator[Row]:
    start = file.read(1 << 16).lstrip()
    file.seek(0)
    if path.suffix.lower() == ".json" or re.match(r"\[|\{\s*\n", start):
        yield from _document(path, file)
        return
    for number, line in enumerate(_lines(path, file), 1):
        if line := line.strip().lstrip("\ufeff").removesuffix(","):
            try:
                yield _object(f"line {number}", _DECODER.decode(line))
            except ValueError as error:
                yield Row(f"line {number}", {}, f"is not valid JSON ({getattr(error, 'msg', error)})")


def _document(path: Path, file: TextIO) -> Iterator[Row]:
    """A list of objects, an object that wraps such a list, or objects one after another."""
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"{path} is over {MAX_JSON_BYTES >> 20} MB. Save it as JSONL, which has no limit.")
    text, values, end = file.read(), [], 0
    try:
        while (blank := _BLANK.match(text, end)) and blank.end() < len(text):
            value, end = _DECODER.raw_decode(text, blank.end())
            values.append(value)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}. Correct it there.") from None
    if len(values) == 1 and isinstance(values[0], dict):
        lists = [v for v in values[0].values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        values = lists if len(lists) == 1 else values
    entries = chain.from_iterable(value if isinstance(value, list) else [value] for value in values)
    yield from (_object(f"entry {number}", entry) for number, entry in enumerate(entries, 1))


def _blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _find_header(rows: Iterable[Sequence[Any]], wanted: set[str]) -> tuple[int, int, int]:
    """How many expected names the best of the first rows has, how wide it is, and minus its index."""
    fits = []
    for index, row in enumerate(islice(rows, TITLE_ROWS)):
        names = [fold(cell) for cell in row if isinstance(cell, str) and 0 < len(cell) < 200]
        known = len(wanted.intersection(names))
        fits.append((known, len(names) if known else min(len(names), 2), -index))
    return max(fits, default=(0, 0, 0))


def _table(path: Path, rows: Iterator[tuple[str, Sequence[Any]]], header: Sequence[Any]) -> Iterator[Row]:
    names = ["" if _blank(cell) else fold(str(cell)) for cell in header]
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise InputError(f"{path} has more than one column named {some(twice)}. Rename or remove the others.")
    width = max((i + 1 for i, name in enumerate(names) if name), default=0)
    for place, cells in rows:
        if all(map(_blank, cells)) or list(cells) == list(header):
            continue
        if not all(map(_blank, cells[len(names) :])):
            yield Row(place, {}, f"has {len(cells)} cells for {width} columns; put quotes around the texts")
        else:
            padded = chain(cells, [None] * len(names))
            yield Row(place, {name: cell for name, cell in zip(names, padded, strict=False) if name}, header=header)


def _delimited(path: Path, file: TextIO, wanted: set[str], header: Sequence[str] | None) -> Iterator[Row]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    top = list(islice(_lines(path, file), TITLE_ROWS))
    split = {s: [next(csv.reader([line], delimiter=s, skipinitialspace=True)) for line in top] for s in ",;\t|"}
    if header is not None:
        skip, separator = 0, max(split, key=lambda s: sum(len(cells) == len(header or ()) for cells in split[s]))
    else:
        separator = max(split, key=lambda s: _find_header(split[s], wanted))
        skip = 1 - _find_header(split[separator], wanted)[2]
        header = split[separator][skip - 1] if top else []
    # `a, "b"` is how people type a table; elsewhere a leading space belongs to the text.
    spaced = bool(top) and skip > 0 and f"{separator} " in top[skip - 1]

    def parse(quoted: bool) -> Iterator[tuple[str, Sequence[Any]]]:
        file.seek(0)
        lines = islice(_lines(path, file), skip, None)
        quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        reader = csv.reader(lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=spaced)
        line = skip + 1
        try:
            for cells in reader:
                yield f"line {line}", cells
                line = skip + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f'{path}, line {line}: {error}. Close the quotes, and write a quote inside a text as "".'
            ) from None

    quoted = True
    if separator == "\t":  # tab-separated corpora often leave quotation marks as they are
        try:
            quoted = all(len(cells) <= len(header) or _blank(cells[-1]) for _, cells in parse(quoted=True))
        except InputError:
            quoted = False
    yield from _table(path, parse(quoted), header)


def _typed(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    return None if value != value else Number(int(value) if float(value).is_integer() else value)


def _in_memory(entries: Iterable[Any]) -> Iterator[Row]:
    """Rows are counted from 0, as Python counts them."""
    for number, entry in enumerate(entries):
        if isinstance(entry, Mapping):
            yield _object(f"row {number}", {str(name): _typed(value) for name, value in entry.items()})
        else:
            yield Row(f"row {number}", {}, "is not a dictionary")


def _workbook(path: Path, wanted: set[str]) -> Iterator[Row]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_SHEET_BYTES:
                raise InputError(f"{path} unpacks to over {MAX_SHEET_BYTES >> 30} GB. Save it as CSV.")
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise InputError(f"{path} is not an Excel workbook, or it is damaged or encrypted. Save it again.") from None
    try:
        fits = {sheet: _find_header(sheet.iter_rows(values_only=True), wanted) for sheet in book.worksheets}
        best = [sheet for sheet, fit in fits.items() if fit[0] == max(fits.values())[0]]
        if len(best) > 1 and fits[best[0]][0]:
            titles = some([sheet.title for sheet in best])
            raise InputError(f"{path} has such a table on several sheets ({titles}). Save each as its own file.")
        rows = (
            (f"row {number}", [unescape(c).replace("\r\n", "\n") if isinstance(c, str) else _typed(c) for c in cells])
            for number, cells in enumerate(best[0].iter_rows(values_only=True), 1)
        )
        _, header = next(islice(rows, -fits[best[0]][2], None), ("", []))
        yield from _table(path, rows, header)
    finally:
        book.close()


def _columnar(path: Path) -> Iterator[Row]:
    import polars as pl

    try:
        table = (
            pl.scan_parquet(path, glob=False) if path.suffix.lower() == ".parquet" else pl.read_ipc_stream(path).lazy()
        )
        entries = (entry for batch in table.collect_batches(chunk_size=2000) for entry in batch.iter_rows(named=True))
        for number, entry in enumerate(entries, 1):
            yield _object(f"row {number}", {name: _typed(value) for name, value in entry.items()})
    except pl.exceptions.PolarsError:
        raise InputError(f"{path} is not a whole {path.suffix[1:]} file. Export it again.") from None
