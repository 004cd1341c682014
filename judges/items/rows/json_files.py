"""JSON and JSONL files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from judges.common.errors import InputError
from judges.common.sizes import MAX_ROW_VALUES, Size, json_size, json_so_far
from judges.common.text import fold
from judges.common.text_files import open_text, unpacked_name
from judges.items.rows.row import InputRow, Number, keyed_row, text_lines

MAX_JSON_BYTES = 512 << 20
MAX_JSON_VALUES = 5_000_000
_NEXT_VALUE = re.compile(r"[^\s\ufeff]")
_DOCUMENT_START = re.compile(r"\s*(\[|\{\s*\n)")
_CONSTANTS = {"NaN": None, "Infinity": Number("Infinity"), "-Infinity": Number("-Infinity")}
_NOT_JSONL = "This is not JSONL. Write one whole JSON object on each line, with double quotes, as json.dumps does."


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise ValueError(f"the key '{key}' is given twice")
    return found


_DECODER = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=_CONSTANTS.get, object_pairs_hook=_unique_keys, strict=False
)


def read_json(path: Path, expected: set[str], encoding: str) -> Iterator[InputRow]:
    with open_text(path, encoding) as file:
        if unpacked_name(path).suffix.lower() == ".json" or _DOCUMENT_START.match(file.read(1 << 16)):
            for number, entry in enumerate(_entries(path, file, expected), 1):
                yield _row(f"entry {number}", entry)
        else:
            yield from _read_lines(path, file)


def _row(place: str, value: Any) -> InputRow:
    if isinstance(value, dict):
        return keyed_row(place, value)
    return InputRow(
        place, {}, "is not a JSON object", cause="Each row must be a JSON object, with a key for each column."
    )


def _read_lines(path: Path, file: TextIO) -> Iterator[InputRow]:
    for number, line in enumerate(text_lines(path, file), 1):
        text = line.strip().lstrip("\ufeff").removesuffix(",")
        if not text:
            continue
        if len(text) > MAX_ROW_VALUES:  # a shorter line takes little memory, and is measured once it is parsed
            json_size(text).check(path, f"line {number}")
        try:
            yield _row(f"line {number}", _DECODER.decode(text))
        except json.JSONDecodeError as error:
            yield InputRow(f"line {number}", {}, f"is not valid JSON ({error.msg})", cause=_NOT_JSONL)
        except ValueError as error:
            yield InputRow(f"line {number}", {}, f"is not valid JSON ({error})")


def _entries(path: Path, file: TextIO, expected: set[str]) -> list[Any]:
    """Those of a list, of one object that holds the table, or of objects one after another."""
    file.seek(0)
    for count, longest in json_so_far(iter(lambda: file.read(1 << 20), "")):  # it is parsed whole, so measure it first
        Size(longest).check(path, "in one text")
        if count > MAX_JSON_VALUES or file.buffer.tell() > MAX_JSON_BYTES:
            raise InputError(
                f"{path} holds over {MAX_JSON_VALUES:,} values or {MAX_JSON_BYTES >> 20} MB. Save it as JSONL, which "
                "is read a line at a time."
            )
    file.seek(0)
    text, end, values = file.read(), 0, []
    try:
        while start := _NEXT_VALUE.search(text, end):
            value, end = _DECODER.raw_decode(text, start.start())
            values.append(value)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}. Correct it there.") from None
    if len(values) == 1 and isinstance(values[0], dict):
        return _unwrap(values[0], expected)
    return [entry for value in values for entry in (value if isinstance(value, list) else [value])]


def _unwrap(document: dict[str, Any], expected: set[str]) -> list[Any]:
    """The rows of a file that is one object: a list inside it, a table by columns, or else the object itself."""
    known = len(expected.intersection(map(fold, document)))
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1 and len(expected.intersection(map(fold, lists[0][0]))) >= known:
        return lists[0]
    if known and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return [{name: column[index] for name, column in document.items()} for index in values[0]]  # pandas' default
    return [document]
