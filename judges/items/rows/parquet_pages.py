"""The sizes that a Parquet file states for its pages. polars unpacks a page whole, and does not tell them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from judges.common.errors import InputError
from judges.common.sizes import MAX_DEPTH, Size

MAX_PAGE_BYTES = 256 << 20
MAX_PAGE_VALUES = 10_000_000  # inside lists

# The numbers of the fields in parquet.thrift.
_SCHEMA, _ROW_GROUPS = 2, 4  # of FileMetaData
_CHILDREN = 5  # of SchemaElement
_COLUMNS, _ROWS = 1, 3  # of RowGroup
_ABOUT = 3  # of ColumnChunk
_VALUES, _UNPACKED, _PACKED, _FIRST_PAGE, _DICTIONARY = 5, 6, 7, 9, 11  # of ColumnMetaData
_PAGE_UNPACKED, _PAGE_PACKED, _DATA, _DATA_V2 = 2, 3, 5, 8  # of PageHeader
_PAGE_VALUES = 1  # of either header of a page of data


def check_pages(path: Path) -> None:
    """Raises LookupError, TypeError or ValueError for a damaged file."""
    with path.open("rb") as file:
        end = file.seek(-8, os.SEEK_END) if path.stat().st_size >= 8 else 0
        start = end - int.from_bytes(file.read(4), "little")
        if start < 0 or file.read(4) != b"PAR1":
            raise ValueError("no footer")
        file.seek(start)
        footer = _struct(file)
        if _depth(footer[_SCHEMA]) > 2 * MAX_DEPTH:  # a list takes two levels of the schema
            Size(depth=MAX_DEPTH + 1).check(path, "row 1")
        first = 1
        for group in footer[_ROW_GROUPS]:
            rows = group[_ROWS]
            for column in group[_COLUMNS]:
                about = column[_ABOUT]
                if _is_too_large(about[_UNPACKED], about[_VALUES] - rows) and any(
                    _is_too_large(size, values - rows) for size, values in _pages(file, about)
                ):
                    raise InputError(
                        f"{path}, rows {first:,} to {first + rows - 1:,}: a page unpacks to over "
                        f"{MAX_PAGE_BYTES >> 20} MB or {MAX_PAGE_VALUES:,} values. Leave out the largest cells, or "
                        "write the file with smaller row groups."
                    )
            first += rows


def _is_too_large(size: int, values: int) -> bool:
    return size > MAX_PAGE_BYTES or values > MAX_PAGE_VALUES


def _depth(schema: list[dict[int, Any]]) -> int:
    """The schema lists a tree from the top, each node with the number of its children."""
    waiting = [0]
    deepest = 0
    for node in schema:
        depth = waiting.pop()
        deepest = max(deepest, depth)
        waiting += [depth + 1] * min(node.get(_CHILDREN, 0), len(schema))
    return deepest


def _pages(file: BinaryIO, about: dict[int, Any]) -> Iterator[tuple[int, int]]:
    """The unpacked size and the number of values of each page of a column."""
    end = file.seek(about.get(_DICTIONARY) or about[_FIRST_PAGE]) + about[_PACKED]
    while file.tell() < end:
        page = _struct(file)
        yield page[_PAGE_UNPACKED], page.get(_DATA, page.get(_DATA_V2, {})).get(_PAGE_VALUES, 0)
        file.seek(abs(page[_PAGE_PACKED]), os.SEEK_CUR)


def _struct(file: BinaryIO) -> dict[int, Any]:
    """A structure in Thrift's compact protocol, by the numbers of its fields. Only whole numbers are kept."""
    fields = {}
    number = 0
    while byte := file.read(1)[0]:
        step, kind = divmod(byte, 16)
        number = number + step if step else _signed(file)
        fields[number] = None if kind in (1, 2) else _value(file, kind)  # true and false have no further byte
    return fields


def _value(file: BinaryIO, kind: int) -> Any:
    match kind:
        case 1 | 2 | 3:  # true, false or a byte
            return file.read(1)[0]
        case 4 | 5 | 6:
            return _signed(file)
        case 7:  # a double
            file.read(8)
        case 8:  # a text
            file.seek(_unsigned(file), os.SEEK_CUR)
        case 9 | 10:  # a list or a set
            length, inner = divmod(file.read(1)[0], 16)
            return [_value(file, inner) for _ in range(_unsigned(file) if length == 15 else length)]
        case 12:
            return _struct(file)
        case _:
            raise ValueError("no Thrift type")
    return None


def _signed(file: BinaryIO) -> int:
    half, is_negative = divmod(_unsigned(file), 2)
    return -half - 1 if is_negative else half


def _unsigned(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        more, bits = divmod(file.read(1)[0], 128)
        value |= bits << shift
        if not more:
            break
    return value
