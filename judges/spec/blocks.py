"""A block, and the text that a judge is shown for its value: a text, a number, a list of passages or a conversation.

Each passage and message stands between tags. Where a text holds such a tag, all the tags of its block get a suffix
made from the block's digest, which the text cannot hold too. So no text can pose as another turn.
"""

import json
import re
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any

from judges.spec.config import Spec, Text
from judges.spec.text import digest, well_formed

_TAG = re.compile(r"<\s*/?\s*(message|passage|tool_call|tool_result|attachment)", re.IGNORECASE)
_NO_BRACKETS = str.maketrans({"<": r"\u003c", ">": r"\u003e"})
# Roles as other formats name them, and messages that have a type in place of a role.
_ROLES = {"human": "user", "function_call_output": "tool"} | dict.fromkeys(
    ("gpt", "ai", "model", "bot", "chatbot", "agent", "function_call", "reasoning"), "assistant"
)
_KINDS_OF_MESSAGE = ("human", "ai", "system", "tool", "function_call", "function_call_output", "reasoning")
_BODIES = ("content", "parts", "value", "text", "output", "refusal")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_UNSEEN_PARTS = ("thinking", "redacted_thinking", "reasoning")  # the user did not see these either


class Block(Spec):
    """A field of an item, and the heading that a judge sees it under."""

    field: Text
    heading: Text
    judged: bool = False
    optional: bool = False


def block_text(block: Block, value: Any) -> str:
    """`value` is made of Python's plain types. Raises ValueError for one that cannot be shown."""
    if isinstance(value, str):
        return well_formed(value)
    if value == [] and not block.judged and not block.optional:
        return "(none)"  # a retriever that found nothing must not take its answer out of the study
    if block.judged and isinstance(value, Mapping) and "choices" in value:
        raise ValueError("is a server's whole response, which names its model. Its text is under choices.0.message")
    value = _without_gaps(value)
    everything = well_formed(_as_json(value))
    tags = _Tags(f"_{digest(everything)[:8]}" if _TAG.search(re.sub(r"\\[nrt]", " ", everything)) else "")
    entries = value if isinstance(value, list) else [value]
    if entries and all(map(is_message, entries)):
        if block.judged:
            return well_formed(_judged_messages(entries, tags))
        return well_formed(tags.conversation(entries))
    if any(map(is_message, entries)):
        number = [is_message(entry) for entry in entries].index(False)
        raise ValueError(f"is a conversation, but its entry {number} is no message with a `role`")
    if isinstance(value, list):
        return well_formed(tags.passages(value))
    return well_formed(_plain_text(value))


def is_message(value: Any) -> bool:
    """As OpenAI, Anthropic, Gemini, LangChain or ShareGPT write one."""
    if not isinstance(value, Mapping):
        return False
    if "role" in value:
        return len(value) == 1 or bool(value.keys() & {*_BODIES, "tool_calls", "function_call"})
    kind = value.get("type")
    return {"from", "value"} <= value.keys() or (isinstance(kind, str) and kind in _KINDS_OF_MESSAGE)


def role_of(message: Mapping[str, Any]) -> str:
    role = str(message.get("role") or message.get("from") or message.get("type"))
    return _ROLES.get(role.lower(), role)


def check_is_reply(message: Mapping[str, Any]) -> None:
    if role_of(message).lower() != "assistant":
        raise ValueError(f"is a message of the role '{role_of(message)}', where the assistant's reply was expected")


def _judged_messages(messages: list[Any], tags: "_Tags") -> str:
    """A reply on its own is shown as its text. With no word in it, it is empty like any other text."""
    if len(messages) > 1:
        return tags.conversation(messages)
    check_is_reply(messages[0])
    return tags.content(messages[0])


def _without_gaps(value: Any) -> Any:
    """A table gives every entry of a list the keys that any of them has. Those nulls are no part of the value."""
    if isinstance(value, Mapping):
        return {key: _without_gaps(part) for key, part in value.items() if part is not None}
    if isinstance(value, list):
        return [_without_gaps(part) for part in value]
    return value


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain_text)


def _plain_text(value: Any) -> str:
    if value is None or value == {}:
        return ""
    if isinstance(value, Mapping | list | bool):
        return _as_json(value)
    if isinstance(value, str | int | float | Decimal | date | time):
        return str(value)
    raise ValueError(f"holds {type(value).__name__}, which is not text")


class _Tags:
    def __init__(self, suffix: str) -> None:
        self._suffix = suffix

    def _element(self, tag: str, text: str, **attributes: Any) -> str:
        quoted = {key: _as_json(str(value)).translate(_NO_BRACKETS) for key, value in attributes.items() if value}
        opening = " ".join([tag + self._suffix, *(f"{key}={value}" for key, value in quoted.items())])
        return f"<{opening}>\n{text}\n</{tag}{self._suffix}>"

    def passages(self, passages: list[Any]) -> str:
        texts = [_passage(passage) for passage in passages]
        if not any(text.strip() for text in texts):
            return ""
        return "\n".join(self._element("passage", text, number=number) for number, text in enumerate(texts, 1))

    def conversation(self, messages: list[Any]) -> str:
        return "\n".join(
            self._element(
                "message", self.content(m), role=role_of(m), name=m.get("name"), answers=m.get("tool_call_id")
            )
            for m in messages
        )

    def content(self, message: Mapping[str, Any]) -> str:
        if message.get("type") in ("function_call", *_UNSEEN_PARTS):
            return self._part(message)
        body = next((message[key] for key in _BODIES if message.get(key) not in (None, "")), "")
        calls = message.get("tool_calls") or ([message["function_call"]] if "function_call" in message else [])
        shown = [self._parts(body), *map(self._tool_call, calls if isinstance(calls, list) else [calls])]
        return "\n".join(filter(None, shown))

    def _parts(self, body: Any) -> str:
        return "\n".join(filter(None, map(self._part, body))) if isinstance(body, list) else _plain_text(body)

    def _part(self, part: Any) -> str:
        if not isinstance(part, Mapping):
            return _plain_text(part)
        kind = part.get("type", "text" if "text" in part else None)
        if kind in _UNSEEN_PARTS or part.get("thought"):
            return ""
        if kind in _TEXT_PARTS:
            return _plain_text(part.get("text", part.get("refusal")))
        if kind in ("tool_use", "tool_call", "function_call"):
            return self._tool_call(part)
        if kind == "tool_result":
            return self._element(
                "tool_result",
                self._parts(part.get("content")),
                answers=part.get("tool_use_id"),
                error=part.get("is_error"),
            )
        if re.search("image|audio|video|file|document|inline", str(kind or list(part))):
            return self._element("attachment", "(It cannot be shown.)", type=kind)
        return _as_json(part)

    def _tool_call(self, call: Any) -> str:
        if not isinstance(call, Mapping):
            return self._element("tool_call", _plain_text(call))
        function = call["function"] if isinstance(call.get("function"), Mapping) else call
        arguments = next((function[key] for key in ("arguments", "input", "args") if key in function), None)
        return self._element("tool_call", _plain_text(arguments), name=function.get("name"), id=call.get("id"))


def _passage(passage: Any) -> str:
    if isinstance(passage, Mapping):
        return "\n".join(f"{key}: {_plain_text(value)}" for key, value in passage.items())
    return _plain_text(passage)
