"""The sizes that an Arrow file states for its batches. polars unpacks a batch whole, and does not tell them."""

import mmap
import struct
from pathlib import Path

from judges.common.sizes import MAX_ROW_CHARACTERS, Size

_MESSAGE = b"\xff\xff\xff\xff"
_RECORD_BATCH = 3
_BYTES_PER_CHARACTER = 4  # at most

# The places of the fields in File.fbs and Message.fbs.
_BATCHES = 3  # of Footer
_KIND, _HEADER, _BODY_LENGTH = 1, 2, 3  # of Message
_ROWS, _BUFFERS, _COMPRESSION = 0, 2, 3  # of RecordBatch


def is_a_stream(path: Path) -> bool:
    """Hugging Face saves Arrow's stream format, which has no mark at its start."""
    with path.open("rb") as file:
        return file.read(len(b"ARROW1")) != b"ARROW1"


def check_batches(path: Path) -> None:
    """Refuse a batch that is too large for its rows to fit. Raises ValueError or struct.error for a damaged file."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = 0 if is_a_stream(path) else _first_batch(data)
        first = 1
        while data[start : start + 4] == _MESSAGE and (length := _number(data, start + 4, "I")):
            message = _follow(data, start + 8)
            body = start + 8 + length
            size = _scalar(data, message, _BODY_LENGTH, "Q")
            start = body + size
            if _scalar(data, message, _KIND, "B") != _RECORD_BATCH:
                continue
            batch = _follow(data, _field(data, message, _HEADER))
            rows = _scalar(data, batch, _ROWS, "Q")
            if _field(data, batch, _COMPRESSION):
                size = _unpacked(data, batch, body)
            if size > (rows + 1) * _BYTES_PER_CHARACTER * MAX_ROW_CHARACTERS:
                Size(size).check(path, f"row {first}" if rows == 1 else f"one of {rows} rows from row {first}")
            first += rows


def _first_batch(data: mmap.mmap) -> int:
    """The file format ends in a footer, the footer's length and a mark. The stream format is only its messages."""
    end = len(data) - len(b"ARROW1") - 4
    footer = _follow(data, end - _number(data, end, "I"))
    if not (field := _field(data, footer, _BATCHES)):
        return len(data)
    blocks = _follow(data, field)
    return _number(data, blocks + 4, "Q") if _number(data, blocks, "I") else len(data)


def _unpacked(data: mmap.mmap, batch: int, body: int) -> int:
    """Each compressed buffer starts with its unpacked size, or with -1 if it was left as it is."""
    at = _follow(data, _field(data, batch, _BUFFERS))
    buffers = struct.iter_unpack("<QQ", data[at + 4 : at + 4 + 16 * _number(data, at, "I")])
    return sum(max(_number(data, body + offset, "q"), length) for offset, length in buffers if length)


def _field(data: mmap.mmap, table: int, place: int) -> int:
    """Where a field of a FlatBuffers table lies, or 0 if it is left out."""
    index = table - _number(data, table, "i")
    entry = 4 + 2 * place
    offset = _number(data, index + entry, "H") if entry < _number(data, index, "H") else 0
    return table + offset if offset else 0


def _scalar(data: mmap.mmap, table: int, place: int, kind: str) -> int:
    at = _field(data, table, place)
    return _number(data, at, kind) if at else 0


def _follow(data: mmap.mmap, at: int) -> int:
    return at + _number(data, at, "I")


def _number(data: mmap.mmap, at: int, kind: str) -> int:
    return int(struct.unpack_from(f"<{kind}", data, at)[0])
