"""Finding the messages in a value: a conversation, one message, a reply's parts or a server's whole response."""

import re
from collections.abc import Mapping
from typing import Any

from judges.spec.chat_keys import Keys, snake_case
from judges.spec.chat_messages import ASSISTANT, is_message, is_surely_a_message
from judges.spec.chat_parts import THOUGHTS, is_content, is_list_of_parts, kind_of
from judges.spec.paths import nested

_ENDINGS = {"finish_reason", "stop_reason", "done_reason"}
_OF_A_SERVER = (*_ENDINGS, "done", "usage", "usage_metadata", "model", "model_version", "object")
_OF_CALLS = ("tool_use", "tool_call", "function_call")
# How a log starts that was cut short, or that was saved as the printed form of a library's objects.
_PRINTED_LOG = re.compile(
    r"""\s*+(?:\[\s*+\{(?s:.*?)["'](?:role|from|type)["']\s*+:\s*+["'](?:user|human|system|assistant)["']"""
    r"|\[?(?:\w*Message\w*|ChatCompletion|Model(?:Request|Response)|\w*Response)\((?:id|content|role|parts|model)="
    r"""|content=["'\[].*? additional_kwargs=\{|model='[^']*+' created_at=)"""
)


def chat_entries(value: Any, is_reply: bool) -> list[Any] | None:
    """The entries for `read_messages`, or None for a value that is no chat log. A text may hold one as JSON.

    Raises ValueError for a log in a form that is not understood, since its JSON would show thinking and models' names.
    """
    is_text = isinstance(value, str)
    value = without_gaps(nested(value))
    if isinstance(value, str):
        if _PRINTED_LOG.match(value):
            raise ValueError("starts like a chat log, but is not whole JSON of a size that can be read")
        return None
    is_one = is_surely_a_message if is_text else is_message
    if isinstance(value, Mapping):
        if (entries := _of_a_response(Keys(value))) is not None:
            return entries
        if is_one(value):
            return [value]
    elif isinstance(value, list) and value:
        if is_reply and is_message(value) and value[0] in ("ai", ASSISTANT):
            return [value]
        if all(map(is_message, value)) and (not is_text or any(map(is_one, value)) or isinstance(value[0], list)):
            return value
        if is_reply and _are_parts(value, is_text):
            return [_reply(value)]
        if any(isinstance(entry, Mapping) and is_one(entry) for entry in value):
            return value  # `read_messages` names the entry that is no message
    if (path := _path_to_a_log(value)) is not None:
        raise ValueError(f"holds a chat log in a form that is not understood{f' (see its {path})' if path else ''}")
    return None


def without_gaps(value: Any) -> Any:
    """A table gives every entry of a list the keys that any of them has. Those nulls are no part of the value."""
    if isinstance(value, Mapping):
        return {key: without_gaps(part) for key, part in value.items() if part is not None}
    if isinstance(value, list):
        return [without_gaps(part) for part in value]
    return value


def _reply(content: Any) -> dict[str, Any]:
    return {"role": ASSISTANT, "content": content}


def _are_parts(entries: list[Any], is_text: bool) -> bool:
    if any(isinstance(entry, Mapping) and "role" in entry for entry in entries):
        return False
    if is_text:
        return is_list_of_parts(entries)
    return any(is_content(entry) or kind_of(entry) in _OF_CALLS for entry in entries)


def _of_a_response(keys: Keys) -> list[Any] | None:
    """The messages in a server's response, or in one of its choices."""
    if "role" in keys:
        return None
    is_of_a_server = any(name in keys for name in _OF_A_SERVER)
    for name in ("choices", "candidates"):  # OpenAI's chat and inspect-ai; Gemini
        choices = keys.get(name)
        if not isinstance(choices, list):
            continue
        found = [_of_a_choice(Keys(choice)) if isinstance(choice, Mapping) else None for choice in choices]
        if not any(found) and not (is_of_a_server and all(isinstance(choice, Mapping) for choice in choices)):
            continue
        if len(found) != 1 or not found[0]:
            raise ValueError(f"is a server's whole response, which needs exactly one reply under '{name}'")
        if keys.get("automatic_function_calling_history"):
            raise ValueError("is a server's whole response, whose automatic_function_calling_history is not read")
        return found[0]
    output = keys.get("output")
    if isinstance(output, list) and (keys.get("object") == "response" or any(map(is_surely_a_message, output))):
        return output  # OpenAI's Responses
    if isinstance(output, Mapping) and is_surely_a_message(output.get("message")):
        return [output["message"]]  # Bedrock
    if isinstance(keys.get("response"), str) and "done" in keys and "model" in keys:
        return [_reply(keys.get("response"))]  # Ollama's /api/generate
    return _of_a_choice(keys) if is_of_a_server and "type" not in keys else None


def _of_a_choice(keys: Keys) -> list[Any] | None:
    for message in (keys.get("message"), keys.get("content")):
        if isinstance(message, Mapping) and message.keys() & {"role", "content", "parts"}:
            return [{"role": ASSISTANT, **message}]
    if isinstance(keys.get("text"), str) and "finish_reason" in keys:
        return [_reply(keys.get("text"))]
    return None


def _path_to_a_log(value: Any) -> str | None:
    """Where a message, a model's thinking or a server's response lies inside other data."""
    if isinstance(value, Mapping):
        names = {snake_case(str(key)) for key in value}
        is_a_response = bool(names & _ENDINGS) or ("model" in names and isinstance(value.get("usage"), Mapping))
        if is_a_response or is_surely_a_message(value) or (kind_of(value) in THOUGHTS and is_content(value)):
            return ""
    elif not isinstance(value, list):
        return None
    for step, part in value.items() if isinstance(value, Mapping) else enumerate(value):
        if (path := _path_to_a_log(part)) is not None:
            return f"{step}.{path}" if path else str(step)
    return None
