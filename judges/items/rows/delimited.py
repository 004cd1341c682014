"""CSV and TSV files, with any of the usual separators."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, repeat
from pathlib import Path
from typing import TextIO

from judges.common.errors import InputError, count, log, some
from judges.common.sizes import MAX_ROW_CHARACTERS, MAX_ROW_VALUES, Size
from judges.common.text import unguard_cell
from judges.common.text_files import open_text, unpacked_name
from judges.items.rows.grid import TITLE_ROWS, Line, find_header, named_rows
from judges.items.rows.row import InputRow, is_blank, text_lines

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_SAVE_AGAIN = "Save the file with a spreadsheet or a CSV library, or as JSONL."
_BROKEN_LINES = "Many lines have fewer cells than the header, so texts with line breaks probably lack quotes."


def read_delimited(path: Path, expected: set[str], header: Sequence[str] | None, encoding: str) -> Iterator[InputRow]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    with open_text(path, encoding) as file:
        table = _Delimited(path, file, expected, header)
        try:
            yield from named_rows(path, table.titles, table.header, table.checked_lines(), expected)
        except csv.Error as error:
            raise InputError(
                f'{path}, line {table.line}: {error}. Close the quotes, and write a quote inside a text as "".'
            ) from None


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


class _Delimited:
    def __init__(self, path: Path, file: TextIO, expected: set[str], header: Sequence[str] | None) -> None:
        """Take the separator that gives the best header. A file of one column has the separator of its extension."""
        self._path, self._file = path, file
        top = [line[:MAX_ROW_VALUES] for line in islice(text_lines(path, file), TITLE_ROWS)]
        usual = "," if unpacked_name(path).suffix.lower() == ".csv" else "\t"
        tables = {separator: map(_split, top, repeat(separator)) for separator in (usual, *_SEPARATORS)}
        if header is None:
            headers = {separator: find_header(rows, expected) for separator, rows in tables.items()}
            self._separator, best = max(headers.items(), key=lambda pair: pair[1].fit)
            header = list(map(unguard_cell, best.cells))  # an export guards a name such as =total
            top = top[: best.position + 1]
        else:
            fitting = {separator: sum(len(row) == len(header) for row in rows) for separator, rows in tables.items()}
            self._separator, top = max(fitting, key=fitting.__getitem__), []
        self.header = header
        self.titles = [
            Line(f"line {number}", _split(text, self._separator))
            for number, text in enumerate(top[:-1], 1)
            if not text.startswith("sep=")  # Excel's own note of the separator
        ]
        self._start = len(top)  # how many lines come before the first row
        # `a, "b"` is how people type a table. Elsewhere a leading space belongs to the text.
        self._spaced = bool(top) and f"{self._separator} " in top[-1]
        self.line = 0  # where the row starts that is being read

    def _rows(self, quoted: bool) -> Iterator[tuple[list[str], list[str]]]:
        """Each row's cells, and the lines that it takes up. Raises csv.Error for quotes that are not closed."""
        taken: list[str] = []

        def noted_lines() -> Iterator[str]:
            for line in islice(text_lines(self._path, self._file), self._start, None):
                if not taken:
                    characters = parts = 0
                characters += len(line)
                parts += 1 + line.count(self._separator)
                if characters > MAX_ROW_CHARACTERS or parts > MAX_ROW_VALUES:
                    Size(characters, parts).check(self._path, f"line {self.line}")
                taken.append(line.removesuffix("\n"))
                yield line

        self.line = self._start + 1
        quote = '"' if quoted else None
        for cells in csv.reader(
            noted_lines(), delimiter=self._separator, quotechar=quote, skipinitialspace=self._spaced, strict=True
        ):
            yield cells, taken
            self.line += len(taken)
            taken = []

    def _tsv_is_quoted(self) -> bool:
        """Spreadsheets quote a TSV file as they do CSV. `paste` and most corpora leave quotation marks as they are."""
        self._file.seek(0)
        if not any('"' in part for part in iter(lambda: self._file.read(1 << 20), "")):
            return False
        needing = []  # the lines where quotes protect a tab or a line break
        joining = {}  # where quotes would join what seem to be separate cells or rows
        seen: set[tuple[int, str]] = set()  # the quoting in each column of the other lines
        try:
            for cells, lines in self._rows(quoted=True):
                plain = [line.split("\t") for line in lines if line]
                if len(lines) == 1 and sum(map(len, plain)) == len(cells):
                    seen.update(enumerate(map(_quoting, lines[0].split("\t"))))
                elif _are_whole_rows(plain, len(cells), len(self.header)):
                    joining[self.line] = self._goes_on_in_rows(lines)
                else:
                    needing.append(self.line)
        except csv.Error:
            if not needing:
                return False
            raise InputError(
                f"{self._path}: the text on line {needing[0]} is quoted as a spreadsheet quotes it, but the quotation "
                f"marks on line {self.line} seem to belong to the text, so it is unclear where rows end. Save as JSONL."
            ) from None
        if needing:
            self._refuse_joined([f"line {number}" for number, goes_on in joining.items() if goes_on])
            return True
        # No spreadsheet leaves a quotation mark bare, or quotes only some of a column's plain texts.
        is_mixed = any(kind == "bare" or (kind == "needless" and (column, "none") in seen) for column, kind in seen)
        return not is_mixed and not joining

    def checked_lines(self) -> Iterator[Line]:
        """Each row, with a fault where its cells cannot be matched to the header."""
        quoted = self._separator != "\t" or self._tsv_is_quoted()
        width = len(self.header)
        named = max((position for position, name in enumerate(self.header, 1) if not is_blank(name)), default=0)
        lengths = Counter(len(cells) for cells, _ in islice(self._rows(quoted), TITLE_ROWS))
        usual_length = max(lengths, key=lambda length: (lengths[length], -length), default=width)
        cut_apart = f"Texts or numbers that hold a {_SEPARATORS[self._separator]} are not between quotes. {_SAVE_AGAIN}"
        short, spanning = [], []
        cut: tuple[int, int] | None = None  # the line of a short row that ends in a text, and how many cells it lacks
        every_line_is_a_row = width > 1 or self._separator == "\t"
        for cells, lines in self._rows(quoted):
            place = f"line {self.line}"
            if all(map(is_blank, cells)):
                continue
            if len(lines) > 1 and self._goes_on_in_rows(lines):
                spanning.append(place)
            if cut and len(cells) == cut[1] + 1 < named:
                raise InputError(
                    f"{self._path}: lines {cut[0]} to {self.line} have fewer cells than the header, and seem to be one "
                    "row. Put a text with line breaks between quotes, or give each row a separator for every column."
                )
            if len(cells) > 1 or not cut:
                cut = (self.line, named - len(cells)) if len(cells) < named and " " in cells[-1].strip() else None
            if every_line_is_a_row:
                every_line_is_a_row = all(line.count(self._separator) == width - 1 for line in lines)
            # A text cut at ", " can push an empty last cell out of the table, and leave nothing else to show for it.
            is_pushed = len(cells) > max(width, usual_length) and any(cell.startswith(" ") for cell in cells)
            if is_pushed or not all(map(is_blank, cells[width:])):
                yield Line(place, cells, f"has {len(cells)} cells for {named} columns; quote the texts", cut_apart)
            elif len(cells) < named:
                short.append(place)
                yield Line(place, cells, cause=f"{_BROKEN_LINES} {_SAVE_AGAIN}")
            else:
                yield Line(place, cells)
        if short:
            fewer = f"{count(len(short), 'row')} with fewer cells than the header ({some(short, 3)})"
            log.warning("%s has %s. The last cells are read as empty.", self._path, fewer)
        if every_line_is_a_row:
            self._refuse_joined(spanning)

    def _goes_on_in_rows(self, lines: list[str]) -> bool:
        """Whether the lines after the first look like rows. In prose a space follows a comma, and a tab indents."""
        later = [line.split(self._separator) for line in lines[1:]]
        is_prose = not self._spaced and any(cell.startswith(" ") for cells in later for cell in cells[1:])
        return not is_prose and not any(is_blank(cells[0]) for cells in later)

    def _refuse_joined(self, places: Sequence[str]) -> None:
        if places:
            raise InputError(
                f"{self._path}: a quotation that opens on {some(places, 3)} may be one text, or may span several rows "
                'or cells. Write a quotation mark as "" inside a quoted text, or save the file as JSONL.'
            )


def _quoting(cell: str) -> str:
    """A TSV cell's quotation marks: "none", "bare" inside an unquoted text, a "needless" pair, or "" if unclear."""
    text = cell.strip()
    if text.startswith('"'):
        inner = text[1:-1]
        return "needless" if inner and inner == inner.strip() and not any(mark in inner for mark in '",;') else ""
    if '"' in text:
        return "bare"
    return "none" if " " in text else ""  # writers leave numbers and NA unquoted


def _are_whole_rows(lines: list[list[str]], quoted_width: int, width: int) -> bool:
    """Whether each line of a row with `quoted_width` cells is a row itself, when quotation marks are taken as text."""
    if width > 1 and all(len(cells) == width for cells in lines):
        return True
    fewest = max(2, min(width, quoted_width))
    # A line that starts with a tab is indented text.
    return width > 1 and len(lines) > 1 and all(len(cells) >= fewest and cells[0] for cells in lines)
