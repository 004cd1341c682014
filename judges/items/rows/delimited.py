"""CSV and TSV files, with any of the usual separators."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple, TextIO

from judges.common.errors import InputError, count, log, some
from judges.common.sizes import MAX_ROW_CHARACTERS, MAX_ROW_VALUES, Size
from judges.common.text import unguard_cell
from judges.common.text_files import open_text, unpacked_name
from judges.items.rows.grid import TITLE_ROWS, Line, find_header, named_rows
from judges.items.rows.row import Row, is_blank, text_lines

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_BROKEN_LINES = (
    "Many lines have fewer cells than the header, so texts with line breaks are probably not between quotes. "
    "Save the file with a spreadsheet or a CSV library, or as JSONL."
)


class Quoting(Enum):
    """What one cell of a TSV file shows about its quotation marks."""

    NONE = auto()  # a text with none
    BARE = auto()  # one inside a text that is not quoted
    NEEDLESS = auto()  # a pair around a text that does not need them
    UNCLEAR = auto()


class _BadQuotes(InputError):
    """Quotation marks cannot be read as quoting."""


class _Parsed(NamedTuple):
    """A row's cells, and the lines of the file that it took up."""

    number: int  # of its first line
    cells: list[str]
    lines: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Sequence[str]
    start: int  # how many lines come before the first row
    spaced: bool = False  # `a, "b"` is how people type a table; elsewhere a leading space belongs to the text


def read_delimited(path: Path, expected: set[str], header: Sequence[str] | None, encoding: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    with open_text(path, encoding) as file:
        top = _top(path, file)
        if not top:
            return
        layout = _find_layout(path, top, expected, header)
        quoted = layout.separator != "\t" or _tsv_is_quoted(path, file, layout)
        titles = []
        for number, text in enumerate(top[: max(layout.start - 1, 0)], 1):
            if not text.startswith("sep="):  # Excel's own note of the separator
                titles.append(Line(f"line {number}", _split(text, layout.separator)))
        yield from named_rows(path, titles, layout.header, _checked_lines(path, file, layout, quoted), expected)


def _top(path: Path, file: TextIO) -> list[str]:
    """The lines that may be the header. Each is split in several ways, so a very long one is cut."""
    return [line[:MAX_ROW_VALUES] for line in islice(text_lines(path, file), TITLE_ROWS)]


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _find_layout(path: Path, top: list[str], expected: set[str], header: Sequence[str] | None) -> Layout:
    """Take the separator that gives the best header. A file of one column has the separator of its extension."""
    usual = "," if unpacked_name(path).suffix.lower() == ".csv" else "\t"
    tables = {separator: map(_split, top, repeat(separator)) for separator in (usual, *_SEPARATORS)}
    if header is not None:
        fitting = {separator: sum(len(row) == len(header) for row in rows) for separator, rows in tables.items()}
        return Layout(max(fitting, key=lambda separator: fitting[separator]), header, start=0)
    headers = {separator: find_header(rows, expected) for separator, rows in tables.items()}
    best = max(headers, key=lambda separator: headers[separator].fit)
    position = headers[best].position
    names = list(map(unguard_cell, _split(top[position], best)))  # an export guards a name such as =total
    return Layout(best, names, start=position + 1, spaced=f"{best} " in top[position])


def _parsed_rows(path: Path, file: TextIO, layout: Layout, quoted: bool) -> Iterator[_Parsed]:
    taken: list[str] = []

    def noted_lines() -> Iterator[str]:
        characters = parts = 0
        for line in islice(text_lines(path, file), layout.start, None):
            if not taken:
                characters = parts = 0
            characters += len(line)
            parts += 1 + line.count(layout.separator)
            if characters > MAX_ROW_CHARACTERS or parts > MAX_ROW_VALUES:
                Size(characters, parts).check(path, f"line {number}")
            taken.append(line.removesuffix("\n"))
            yield line

    reader = csv.reader(
        noted_lines(),
        delimiter=layout.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=layout.spaced,
        strict=True,
    )
    number = layout.start + 1
    try:
        for cells in reader:
            yield _Parsed(number, cells, taken.copy())
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        raise _BadQuotes(
            f'{path}, line {number}: {error}. Close the quotes, and write a quote inside a text as "".'
        ) from None


def _tsv_is_quoted(path: Path, file: TextIO, layout: Layout) -> bool:
    """Spreadsheets quote a TSV file as they do CSV. `paste` and most corpora leave quotation marks as they are."""
    file.seek(0)
    if not any('"' in part for part in iter(lambda: file.read(1 << 20), "")):
        return False
    needing = []  # the lines where quotes protect a tab or a line break
    joining = []  # where quotes would join what seem to be separate cells or rows
    seen: set[tuple[int, Quoting]] = set()  # in each column of the other lines
    next_line = layout.start + 1
    try:
        for row in _parsed_rows(path, file, layout, quoted=True):
            next_line = row.number + len(row.lines)
            plain = [line.split("\t") for line in row.lines if line]
            if len(row.lines) == 1 and sum(map(len, plain)) == len(row.cells):
                seen.update(enumerate(map(_quoting, row.lines[0].split("\t"))))
            elif _joins_cells(row, plain, len(layout.header)):
                joining.append(row)
            else:
                needing.append(row.number)
    except _BadQuotes:
        if needing:
            raise InputError(
                f"{path}: the text on line {needing[0]} is quoted as a spreadsheet quotes it, but the quotation marks "
                f"on line {next_line} seem to belong to the text, so it is unclear where rows end. Save it as JSONL."
            ) from None
        return False
    if needing:
        _refuse_joined_lines(path, [each.number for each in joining if _goes_on_in_rows(each.lines, layout)])
        return True
    # No spreadsheet leaves a quotation mark bare, or quotes only some of a column's plain texts.
    for column, quoting in seen:
        if quoting is Quoting.BARE or (quoting is Quoting.NEEDLESS and (column, Quoting.NONE) in seen):
            return False
    return not joining


def _quoting(cell: str) -> Quoting:
    if not cell.lstrip().startswith('"'):
        if '"' in cell:
            return Quoting.BARE
        return Quoting.NONE if " " in cell.strip() else Quoting.UNCLEAR  # writers leave numbers and NA unquoted
    inner = cell.strip()[1:-1]
    if not inner or inner != inner.strip() or any(mark in inner for mark in '",;'):
        return Quoting.UNCLEAR
    return Quoting.NEEDLESS


def _joins_cells(row: _Parsed, plain: list[list[str]], width: int) -> bool:
    """Whether each of these lines is a whole row, when quotation marks are taken as text."""
    if width == 1:
        return False
    if len(plain) == 1:
        return len(plain[0]) == width
    if all(len(cells) == width for cells in plain):
        return True
    fewest = max(2, min(width, len(row.cells)))
    return all(len(cells) >= fewest and cells[0] for cells in plain)  # a line that starts with a tab is indented text


def _checked_lines(path: Path, file: TextIO, layout: Layout, quoted: bool) -> Iterator[Line]:
    """Each row, with a fault where its cells cannot be matched to the header."""
    width = len(layout.header)
    named = max((position + 1 for position, name in enumerate(layout.header) if not is_blank(name)), default=0)
    lengths = Counter(len(row.cells) for row in islice(_parsed_rows(path, file, layout, quoted), TITLE_ROWS))
    usual_length = max(lengths, key=lambda length: (lengths[length], -length), default=width)
    unquoted = (
        f"Texts or numbers that hold a {_SEPARATORS[layout.separator]} are not between quotes, so they are cut apart. "
        "Save the file with a spreadsheet or a CSV library, or as JSONL."
    )
    short, spanning = [], []
    cut: tuple[int, int] | None = None  # the line of a short row that ends in a text, and how many cells it lacks
    every_line_is_a_row = width > 1 or layout.separator == "\t"
    for number, cells, lines in _parsed_rows(path, file, layout, quoted):
        place = f"line {number}"
        if all(map(is_blank, cells)):
            continue
        if len(lines) > 1 and _goes_on_in_rows(lines, layout):
            spanning.append(number)
        if cut and len(cells) == cut[1] + 1 < named:
            raise InputError(
                f"{path}: lines {cut[0]} to {number} have fewer cells than the header, and seem to be one row. Put a "
                "text with line breaks between quotes, or give each short row a separator for every column."
            )
        if len(cells) > 1 or not cut:
            cut = (number, named - len(cells)) if len(cells) < named and " " in cells[-1].strip() else None
        if every_line_is_a_row:
            every_line_is_a_row = all(line.count(layout.separator) == width - 1 for line in lines)
        # A text cut at ", " can push an empty last cell out of the table, and leave nothing else to show for it.
        is_pushed = len(cells) > max(width, usual_length) and any(cell.startswith(" ") for cell in cells)
        if is_pushed or not all(map(is_blank, cells[width:])):
            yield Line(
                place, cells, f"has {len(cells)} cells for {named} columns; put quotes around the texts", unquoted
            )
        elif len(cells) < named:
            short.append(place)
            yield Line(place, cells, cause=_BROKEN_LINES)
        else:
            yield Line(place, cells)
    if short:
        log.warning(
            "%s has %s with fewer cells than the header (%s). The last cells are read as empty.",
            path,
            count(len(short), "row"),
            some(short, 3),
        )
    if every_line_is_a_row:
        _refuse_joined_lines(path, spanning)


def _goes_on_in_rows(lines: list[str], layout: Layout) -> bool:
    """Whether the lines after the first look like rows. In prose a space follows a comma, and a tab indents a line."""
    later = [line.split(layout.separator) for line in lines[1:]]
    is_prose = not layout.spaced and any(cell.startswith(" ") for cells in later for cell in cells[1:])
    return not is_prose and not any(is_blank(cells[0]) for cells in later)


def _refuse_joined_lines(path: Path, numbers: Sequence[int]) -> None:
    if numbers:
        raise InputError(
            f"{path}: a quotation that opens on {some([f'line {number}' for number in numbers], 3)} may be one text, "
            'or may span several rows or cells. Write a quotation mark as "" inside a quoted text, or save the file '
            "as JSONL."
        )
