"""A row and its cells, whatever the format that they came from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, TextIO

from judges.common.errors import InputError
from judges.common.sizes import MAX_ROW_CHARACTERS, Size
from judges.common.text import fold
from judges.common.text_files import not_text
from judges.items.problems import Invalid

MAX_BLANK_LINES = 1_100_000  # one after another; a spreadsheet may save all its 1,048,576 rows


class Number(str):
    """A value stored as a number, kept as it was typed so that an id such as 1e5 stays itself."""

    __slots__ = ()


class Percentage(Number):
    """A spreadsheet's number that is shown a hundred times as large. It is a fault only in a column that is used."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class InputRow:
    place: str
    cells: dict[str, Any]  # by folded name; one with no value to read, as a spreadsheet's #REF!, is an `Invalid`
    fault: str | None = None  # why the row cannot be read
    header: Iterable[Any] = ()  # the column names, as the file spells them
    cause: str = ""  # what is wrong with the file, if many rows like this one prove invalid
    unnamed: Sequence[tuple[int, Any]] = ()  # the cells of a table that have no heading, each with its place from 1
    copy: int = 0  # how many earlier segments of parallel files have this one's context
    types: Mapping[str, Any] | None = None  # the notes of `arrow_types`, by column

    def spelled(self) -> dict[str, str]:
        """Each column's name as the file spells it, by its folded name."""
        return {fold(str(name)): str(name).strip() for name in self.header}

    def entry(self) -> dict[str, Any]:
        """The cells as Python values, under the names that the file gives its columns."""
        named = [(str(name), self.cells[fold(str(name))]) for name in self.header if fold(str(name)) in self.cells]
        for place, cell in self.unnamed:
            named.insert(place - 1, (f"column {place}", cell))
        return {name: plain(cell) for name, cell in named}

    def of_shard(self, name: str) -> "InputRow":
        return replace(self, place=f"{name}, {self.place}")

    def check(self) -> None:
        if self.fault:
            raise Invalid(self.fault, self.cause)


def keyed_row(place: str, values: dict[str, Any], types: Mapping[str, Any] | None = None) -> InputRow:
    cells = {fold(key): cell for key, cell in values.items()}
    if len(cells) == len(values):
        return InputRow(place, cells, header=values, types=types)
    names = [fold(key) for key in values]
    alike = " and ".join(f"'{key}'" for key in values if names.count(fold(key)) > 1)
    cause = f"Letter case and spacing do not tell columns apart. Rename one of {alike}."
    return InputRow(place, cells, f"has keys that differ only in case or spacing ({alike})", values, cause)


def as_cell(value: Any) -> Any:
    """A value from a typed source, as the text formats would give it. Every kind of missing value is None."""
    if value is None or isinstance(value, str | bool):
        return value
    if hasattr(value, "tolist"):  # numpy's numbers and arrays
        value = value.tolist()
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if isinstance(value, bytes):  # some writers of Parquet do not mark text as text
        with suppress(UnicodeError):
            return value.decode()
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, float | Decimal) and value != value:
        return None
    if isinstance(value, float) and value.is_integer():  # one gap turns a column of whole numbers into floats
        return Number(int(value))
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        return Number(value)
    return value


def plain(cell: Any) -> Any:
    """A cell as a value of Python's own types, at every depth. The readers keep numbers as they were typed."""
    if type(cell) is str:
        return cell
    if isinstance(cell, Mapping):
        return {key: plain(part) for key, part in cell.items()}
    cell = as_cell(cell)
    if isinstance(cell, Number):
        return int(cell) if cell.lstrip("-").isdigit() else float(cell)
    if isinstance(cell, list):
        return [plain(part) for part in cell]
    return None if isinstance(cell, Invalid) else cell


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def text_lines(path: Path, file: TextIO) -> Iterator[str]:
    """The lines of a file, from its start. One that is too long is refused before it fills the memory."""
    file.seek(0)
    number = blank = 0
    while line := file.readline(MAX_ROW_CHARACTERS + 1):
        number += 1
        if len(line) > MAX_ROW_CHARACTERS:
            Size(len(line)).check(path, f"line {number}")
        blank = 0 if line.strip(' \t\r\n,;|"') else blank + 1
        if blank > MAX_BLANK_LINES:
            raise InputError(f"{path}, line {number}: over {MAX_BLANK_LINES:,} blank lines in a row. Remove them.")
        if number == 1 and "\0" in line:  # UTF-16 with no byte order mark decodes as UTF-8, with these between letters
            raise not_text(path, number, file.encoding.removesuffix("-sig"))
        yield line.removeprefix("\ufeff") if number == 1 else line
