"""Passages and messages, each between tags.

Where a text holds such a tag, all the tags of its block get a suffix made from the block's digest, which the text
cannot hold too. So no text can pose as another turn.
"""

import json
import re
import unicodedata
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any

from judges.chat.messages import LoggedMessage
from judges.chat.parts import Attachment, Part, ToolCall, ToolResult
from judges.common.text import digest, well_formed

_TAG = re.compile(r"</?(message|passage|tool_call|tool_result|attachment)")
_UNNOTICED = re.compile(r"[\\\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]+")
_NO_BRACKETS = str.maketrans({"<": r"\u003c", ">": r"\u003e"})


class NotText(ValueError):
    """A value is of a type that cannot be shown."""


def as_skimmed(text: str) -> str:
    """A text without what a judge may overlook in a tag or a heading: spacing, letter case and letter width."""
    return _UNNOTICED.sub("", "".join(unicodedata.normalize("NFKC", text).split())).lower()


def holds_tag(text: str, tag: re.Pattern[str]) -> bool:
    """Whether a text has a tag in any spelling that a judge might take for it."""
    has_a_bracket = "<" in text or "\uff1c" in text or "\ufe64" in text
    return has_a_bracket and bool(tag.search(as_skimmed(text)))


def plain_text(value: Any) -> str:
    if value is None or value == {}:
        return ""
    if isinstance(value, Mapping | list | bool):
        return _as_json(value)
    if isinstance(value, str | int | float | Decimal | date | time | LoggedMessage):
        return str(value)
    raise NotText(f"holds {type(value).__name__}, which is not text")


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=plain_text)


class Tags:
    def __init__(self, value: Any) -> None:
        """`value` is all that will stand between these tags."""
        everything = well_formed(_as_json(value))
        clashes = holds_tag(re.sub(r"\\[nrt]", " ", everything), _TAG)
        self._suffix = f"_{digest(everything)[:8]}" if clashes else ""

    def _element(self, tag: str, text: str, **attributes: Any) -> str:
        quoted = {key: _as_json(str(value)).translate(_NO_BRACKETS) for key, value in attributes.items() if value}
        opening = " ".join([tag + self._suffix, *(f"{key}={value}" for key, value in quoted.items())])
        return f"<{opening}>\n{text}\n</{tag}{self._suffix}>"

    def passages(self, passages: list[Any]) -> str:
        texts = [_passage(passage) for passage in passages]
        if not any(text.strip() for text in texts):
            return ""
        return "\n".join(self._element("passage", text, number=number) for number, text in enumerate(texts, 1))

    def conversation(self, messages: list[LoggedMessage]) -> str:
        return "\n".join(
            self._element("message", self.content(each.parts), role=each.role, name=each.name, answers=each.answers)
            for each in messages
        )

    def content(self, parts: list[Part]) -> str:
        return "\n".join(filter(None, map(self._part, parts)))

    def _part(self, part: Part) -> str:
        if isinstance(part, ToolCall):
            return self._element("tool_call", plain_text(part.arguments), name=part.name, id=part.id)
        if isinstance(part, ToolResult):
            return self._element("tool_result", self.content(part.parts), answers=part.answers, error=part.failed)
        if isinstance(part, Attachment):
            return self._element("attachment", part.text or "(It cannot be shown.)", type=part.type)
        return part if isinstance(part, str) else plain_text(part.value)


def _passage(passage: Any) -> str:
    if isinstance(passage, Mapping):
        return "\n".join(f"{key}: {plain_text(value)}" for key, value in passage.items())
    return plain_text(passage)
