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
from judges.items.rows.row import Number, Row, keyed_row, text_lines

MAX_JSON_BYTES = 512 << 20
MAX_JSON_VALUES = 5_000_000
_BLANK = re.compile(r"[\s\ufeff]*")
_DOCUMENT_START = re.compile(r"\s*(\[|\{\s*\n)")
_NOT_JSONL = "This is not JSONL. Write one whole JSON object on each line, with double quotes, as json.dumps does."


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise ValueError(f"the key '{key}' is given twice")
    return found


def _constant(word: str) -> Number | None:
    return None if word == "NaN" else Number(word)


_DECODER = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=_constant, object_pairs_hook=_unique_keys, strict=False
)


def read_json(path: Path, expected: set[str], encoding: str) -> Iterator[Row]:
    with open_text(path, encoding) as file:
        if unpacked_name(path).suffix.lower() == ".json" or _DOCUMENT_START.match(file.read(1 << 16)):
            yield from _read_document(path, file, expected)
        else:
            yield from _read_lines(path, file)


def _row(place: str, value: Any) -> Row:
    if isinstance(value, dict):
        return keyed_row(place, value)
    return Row(place, {}, "is not a JSON object", cause="Each row must be a JSON object, with a key for each column.")


def _read_lines(path: Path, file: TextIO) -> Iterator[Row]:
    for number, line in enumerate(text_lines(path, file), 1):
        text = line.strip().lstrip("\ufeff").removesuffix(",")
        if not text:
            continue
        if len(text) > MAX_ROW_VALUES:  # a shorter line takes little memory, and is measured once it is parsed
            json_size(text).check(path, f"line {number}")
        try:
            yield _row(f"line {number}", _DECODER.decode(text))
        except json.JSONDecodeError as error:
            yield Row(f"line {number}", {}, f"is not valid JSON ({error.msg})", cause=_NOT_JSONL)
        except ValueError as error:
            yield Row(f"line {number}", {}, f"is not valid JSON ({error})")


def _read_document(path: Path, file: TextIO, expected: set[str]) -> Iterator[Row]:
    """A list of objects, one object that holds the table, or objects one after another."""
    _check_size(path, file)
    file.seek(0)
    values = _decode_all(path, file.read())
    if len(values) == 1 and isinstance(values[0], dict):
        values = [_unwrap(values[0], expected)]
    entries = []
    for value in values:
        entries += value if isinstance(value, list) else [value]
    for number, entry in enumerate(entries, 1):
        yield _row(f"entry {number}", entry)


def _check_size(path: Path, file: TextIO) -> None:
    """A document is parsed whole, so it is measured first."""
    file.seek(0)
    for values, longest in json_so_far(iter(lambda: file.read(1 << 20), "")):
        Size(longest).check(path, "in one text")
        if values > MAX_JSON_VALUES or file.buffer.tell() > MAX_JSON_BYTES:
            raise InputError(
                f"{path} holds over {MAX_JSON_VALUES:,} values or {MAX_JSON_BYTES >> 20} MB. Save it as JSONL, which "
                "is read a line at a time."
            )


def _decode_all(path: Path, text: str) -> list[Any]:
    values = []
    end = 0
    try:
        while (blank := _BLANK.match(text, end)) and blank.end() < len(text):
            value, end = _DECODER.raw_decode(text, blank.end())
            values.append(value)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}. Correct it there.") from None
    return values


def _unwrap(document: dict[str, Any], expected: set[str]) -> list[Any]:
    """The rows of a file that is one object: a list inside it, a table by columns, or else the object itself."""

    def known(value: dict[str, Any]) -> int:
        return len(expected.intersection(map(fold, value)))

    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1 and known(lists[0][0]) >= known(document):
        return lists[0]
    if known(document) and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return [{name: column[index] for name, column in document.items()} for index in values[0]]  # pandas' default
    return [document]
