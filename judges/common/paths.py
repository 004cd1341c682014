"""Dotted paths into nested values, such as `retrieved.passages` or `messages.-1`."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from judges.common.sizes import json_size
from judges.common.text import fold

_INDEX = re.compile(r"-?\d+", re.ASCII)
_PRINTED_BY_PYTHON = re.compile(r"\[?[{(\[]'")
_LONGEST_PRINTED = 1_000_000  # characters; Python's parser takes hundreds of bytes for each


def at_path(cells: Mapping[str, Any], path: str) -> Any:
    """The value that a path leads to in a row, or None. A number takes one entry of a list, and a key that of each."""
    value: Any = cells
    for step in path.split("."):
        value = _step(nested(value), step)
    return value


def nested(value: Any) -> Any:
    """A CSV file can hold a nested value only as text: as JSON, or as Python prints it, which pandas writes."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")) or json_size(value).excess:
        return value
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        if _PRINTED_BY_PYTHON.match(value) and len(value) <= _LONGEST_PRINTED:
            with_commas = value.replace("}\n {", "}, {")  # numpy prints none
            return json.loads(json.dumps(ast.literal_eval(with_commas)))
        return json.loads(value)
    return value


def _step(value: Any, step: str) -> Any:
    if isinstance(value, Mapping):
        return next((part for key, part in value.items() if fold(str(key)) == fold(step)), None)
    if not isinstance(value, list):
        return None
    if _INDEX.fullmatch(step):
        return value[int(step)] if -len(value) <= int(step) < len(value) else None
    return [part for entry in value if (part := _step(entry, step)) is not None] or None
