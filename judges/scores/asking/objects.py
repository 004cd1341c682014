"""The JSON objects in a reply, found in one pass. No pattern here backtracks, so time grows with the length."""

import json
import re
from dataclasses import dataclass
from typing import Any

import orjson

from judges.chat.thinking import split_thinking
from judges.common.text import fold

_STRINGS = r""""(?:[^"\\]++|\\.)*+(?:"|\\?\Z)|(?<![\w'])'(?:[^'\\]++|\\.)*+(?:'|\\?\Z)"""
_OUTSIDE = re.compile(r"""\{\s*+(?=["']|\Z|\w++\s*+:)""")
_INSIDE = re.compile(rf"{_STRINGS}|[{{}}]", re.DOTALL)
_LOOSE = re.compile(rf"{_STRINGS}|,(?=\s*+[}}\]])|(?<!\w)[^\W\d]\w*+(?=\s*+:)|(?<![\w.])\d++\s*+/\s*+\d++", re.DOTALL)


class Conflict(ValueError):
    """An object gives one key two values."""


@dataclass(frozen=True, slots=True)
class ScannedReply:
    text: str
    start: int  # where any thinking ends
    objects: list[str]  # the whole ones after that
    unfinished: bool  # the text ends inside an object or a thought
    ends_in_an_object: bool  # but for the end of a code fence
    is_one_object: bool  # and nothing else, but for a code fence


def _is_bare_object(text: str) -> bool:
    try:
        return text.startswith("{") and bool(orjson.loads(text))
    except orjson.JSONDecodeError:
        return False


def scan(text: str) -> ScannedReply:
    if _is_bare_object(text):  # as most replies are; the search below takes ten times as long
        return ScannedReply(text, 0, [text.rstrip()], unfinished=False, ends_in_an_object=True, is_one_object=True)
    split = split_thinking(text)
    objects: list[str] = []
    position = opened = closed = split.start
    depth = 0
    while match := (_INSIDE if depth else _OUTSIDE).search(text, position, split.end):
        position, first = match.end(), text[match.start()]
        if first == "{":
            if not depth:
                opened = match.start()
            depth += 1
        elif first == "}":
            depth -= 1
            if not depth:
                objects.append(text[opened:position])
                closed = position
    at_the_end = bool(objects) and not text[closed : split.end].strip().strip("`").strip()
    alone = len(objects) == 1 and at_the_end and text[:opened].strip().strip("`") in ("", "json")
    return ScannedReply(text, split.start, objects, split.unfinished or depth > 0, at_the_end, alone)


def _folded(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(fold(key), value) is not value and repr(found[fold(key)]) != repr(value):
            raise Conflict(f"'{key[:40]}' is given twice")
    return found


def _tightened(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] == "'":
        return json.dumps(token[1:-1].replace("\\'", "'"))
    if token == ",":
        return ""
    return token if token[0] == '"' else json.dumps(token)


_DECODER = json.JSONDecoder(object_pairs_hook=_folded, strict=False)


def parse_object(source: str) -> dict[str, Any]:
    """An object with folded keys. Trailing commas, single quotes, bare keys and a bare 7/10 are allowed.

    Raises ValueError for anything else.
    """
    try:
        try:
            return dict(_DECODER.decode(source))
        except json.JSONDecodeError:
            return dict(_DECODER.decode(_LOOSE.sub(_tightened, source)))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
