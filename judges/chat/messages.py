"""Chat messages, in the forms that providers and frameworks log them, as what a user saw and what tools did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from judges.chat.keys import Keys, as_list, is_empty, is_thinking
from judges.chat.parts import (
    CALL_ITEMS,
    RESULT_ITEMS,
    Attachment,
    Part,
    ToolCall,
    ToolResult,
    is_list_of_parts,
    kind_of,
    read_call,
    read_error,
    read_output,
    read_parts,
)
from judges.chat.thinking import split_thinking, without_thinking
from judges.common.paths import nested
from judges.common.text import squeeze

ASSISTANT = "assistant"
_ROLES = {"human": "user"} | dict.fromkeys(
    ("gpt", "chatgpt", "ai", "model", "bot", "chatbot", "agent", "function_call"), ASSISTANT
)
_OF_TOOLS = ("tool", "function", "observation", "ipython", "function_response", "tool_response", "tool-response")
# Any other role may be a model's, such as an agent's name.
_OF_OTHERS = (*_OF_TOOLS, "user", "customer", "prompter", "system", "developer")
_KNOWN_ROLES = {*_ROLES, *_OF_OTHERS, ASSISTANT}
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function", "chat")
_BODIES = ("content", "value", "text", "output", "message")
_CALL_LISTS = ("tool_calls", "function_call", "tool_invocations", "invalid_tool_calls")
_CONTENT_KEYS = {*_BODIES, *_CALL_LISTS, "parts", "refusal", "audio", "toolCalls", "toolInvocations"}
_ONLY_IN_MESSAGES = {"content", "parts", "blocks", "items", "summary", "call_id", *_CALL_LISTS}
_ITEMS = CALL_ITEMS | RESULT_ITEMS | {"reasoning"}


@dataclass(frozen=True)
class LoggedMessage:
    role: str
    parts: list[Part]
    name: Any = None
    answers: Any = None  # the id of the call whose result it is

    @property
    def is_reply(self) -> bool:
        return self.role.lower() == ASSISTANT

    def without(self, text: str) -> "LoggedMessage | None":
        """The rest of a message whose last words, or all of them, are this text. Else None."""
        wanted, words = "".join(text.split()), ""
        for at in reversed(range(len(self.parts))):
            words = _letters(self.parts[at : at + 1]) + words
            if words and words == wanted:
                return replace(self, parts=self.parts[:at] + _without_words(self.parts[at:]))
        return None


def _letters(parts: list[Part]) -> str:
    return "".join("".join(squeeze(part).split()) for part in parts if isinstance(part, str))


def _without_words(parts: list[Part]) -> list[Part]:
    return [part for part in parts if not isinstance(part, str)]


def is_message(value: Any) -> bool:
    return isinstance(value, LoggedMessage) or _role_as_given(value) is not None


def is_surely_a_message(value: Any) -> bool:
    """Other data may have a `role` or a `type` too, such as an employee's or an event's."""
    role = str(_role_as_given(value)).lower()
    if not isinstance(value, Mapping) or role not in _KNOWN_ROLES:
        return False
    keys = _unwrapped(value).keys()
    is_a_speaker = role not in ("agent", "developer", "customer") and bool(keys & {"role", "from"})
    return bool(keys & _ONLY_IN_MESSAGES or (is_a_speaker and keys & _CONTENT_KEYS))


def is_surely_a_reply(value: Any) -> bool:
    role = str(_role_as_given(value)).lower()
    return _ROLES.get(role, role) == ASSISTANT and is_surely_a_message(value)


def _role_as_given(value: Any) -> str | None:
    """None for what is no message."""
    if isinstance(value, list):  # LangChain's short form
        is_a_pair = len(value) == 2 and value[0] in ("human", "user", "ai", ASSISTANT, "system")
        return value[0] if is_a_pair else None
    if not isinstance(value, Mapping):
        return None
    value = _unwrapped(value)
    has_content = bool(value.keys() & _CONTENT_KEYS)
    if "role" in value:
        is_known = has_content or len(value) == 1 or value["role"] in (ASSISTANT, "model")
        return str(value["role"]) if is_known else None
    if {"from", "value"} <= value.keys():  # ShareGPT
        return str(value["from"])
    kind = kind_of(value)
    if kind in _ITEMS and "type" in value:
        return "tool" if kind in RESULT_ITEMS else ASSISTANT
    if kind in ("request", "response") and "parts" in value:  # pydantic-ai
        return "user" if kind == "request" else ASSISTANT
    if list(value) == ["parts"] and all(map(kind_of, as_list(value["parts"]))):  # Gemini's role is optional
        return "user"
    langchain_type = str(value.get("type")).lower().removesuffix("chunk").removesuffix("message")
    return langchain_type if langchain_type in _LANGCHAIN_TYPES and has_content else None


def _unwrapped(value: Mapping[str, Any]) -> Mapping[str, Any]:
    """LangChain stores a message inside a note of its class."""
    if isinstance(value.get("data"), Mapping) and "content" in value["data"] and "type" in value:
        return {**value["data"], **value, "data": None}
    if value.get("lc") and isinstance(value.get("kwargs"), Mapping) and as_list(value.get("id")):
        return {**value["kwargs"], **value, "kwargs": None, "type": as_list(value["id"])[-1]}
    return value


def read_messages(entries: Sequence[Any]) -> list[LoggedMessage]:
    """Raises ValueError for what is not understood. An entry that holds only thinking gives no message."""
    messages: list[LoggedMessage] = []
    instructions = None
    for number, entry in enumerate(entries):
        role = _role_as_given(entry)
        if isinstance(entry, LoggedMessage):
            messages.append(entry)
        elif role is None:
            raise ValueError(f"is a conversation, but its entry {number} is no message of a known form")
        elif isinstance(entry, list):
            messages += _read_message(role, Keys({"content": entry[1]}))
        elif kind_of(entry) in _ITEMS and "role" not in entry:
            messages += [LoggedMessage(role, parts)] if (parts := read_parts(entry)) else []
        elif kind_of(entry) == "request":
            keys = Keys(entry)
            if keys.get("instructions") not in (None, instructions):  # each request repeats them
                instructions = keys.get("instructions")
                messages.append(LoggedMessage("system", read_parts(instructions)))
            messages += map(_read_request_part, as_list(keys.take("parts")))
            keys.drop("instructions")
            keys.check_all_read("a message")
        else:
            messages += _read_message(role, Keys(_unwrapped(entry)))
    return messages


def _read_request_part(part: Any) -> LoggedMessage:
    """A request of pydantic-ai holds what the system, the user and the tools said."""
    role = {"system_prompt": "system", "user_prompt": "user"}.get(kind_of(part))
    if not role:
        return LoggedMessage("tool", read_parts([part]))
    keys = Keys(part)
    parts = read_parts(keys.take("content"))
    keys.check_all_read("a part")
    return LoggedMessage(role, parts)


def _read_message(role: str, keys: Keys) -> list[LoggedMessage]:
    role = _ROLES.get(role.lower(), role)
    if role.lower() not in _OF_OTHERS and (is_thinking(role) or keys.mark_a_thought()):
        return []
    keys.open("additional_kwargs")
    keys.drop("role", "from", "channel", "source", "artifact", "parsed", "tool_call_chunks", "chunk_position")
    answers, tool = keys.take("tool_call_id"), keys.take("tool_name", "function")
    name = keys.take("name") or (None if answers else tool)
    body, listed_parts = keys.take(*_BODIES), keys.take("parts")
    if role.lower() == ASSISTANT and is_list_of_parts(nested(body)):  # a database may hold them as JSON text
        body = nested(body)
    read = read_output if role.lower() in _OF_TOOLS else read_parts
    in_body, parts = read(None if body == "" else body), read(listed_parts)
    if role.lower() not in _OF_OTHERS:
        in_body, parts = _as_seen(in_body), _as_seen(parts)
    is_repeated = parts and _letters(in_body) in _letters(parts)  # Vercel repeats the words of `parts` as `content`
    parts = (_without_words(in_body) if is_repeated else in_body) + parts
    parts += read_parts(keys.take("refusal") or None)
    parts += _calls_beside(parts, keys) + _attachments_beside(keys)
    if role.lower() in _OF_TOOLS and (keys.get("error") or keys.get("status") == "error" or keys.get("is_error")):
        parts = [ToolResult(parts + read_error(keys.take("error")), failed=True)]
    keys.check_all_read("a message", numbers_too=not parts or role.lower() in _OF_TOOLS)
    was_all_thinking = not parts and role.lower() == ASSISTANT and not (is_empty(body) and is_empty(listed_parts))
    return [] if was_all_thinking else [LoggedMessage(role, parts, name, answers)]


def _as_seen(parts: list[Part]) -> list[Part]:
    seen: list[Part] = []
    thought = ""  # one that began in an earlier part, and has not ended
    for part in parts:
        if isinstance(part, str):
            text = thought + part
            part, thought = without_thinking(text), text if split_thinking(text).unfinished else ""
        seen.append(part)
    return [part for part in seen if part != ""]


def _calls_beside(parts: list[Part], keys: Keys) -> list[Part]:
    """LangChain and Vercel list calls that the content or another list may hold too."""
    found: list[Part] = []
    for name in filter(keys.__contains__, _CALL_LISTS):
        calls = [part for part in parts + found if isinstance(part, ToolCall)]
        ids, tools = {str(call.id) for call in calls}, {str(call.name) for call in calls}
        for entry in as_list(keys.take(name)):
            read = read_call(entry)
            call = read[0]
            assert isinstance(call, ToolCall)
            if not (str(call.id) in ids if call.id else str(call.name) in tools):
                found += read
    return found


def _attachments_beside(keys: Keys) -> list[Part]:
    """Those that a message lists under keys of their own. A recording is shown as its transcript, if it has one."""
    audio = keys.take("audio")
    parts = read_parts(audio.get("transcript")) if isinstance(audio, Mapping) else []
    files = keys.take("attachments", "experimental_attachments")
    for kind, given in (("audio", None if parts else audio), ("image", keys.take("images")), ("file", files)):
        parts += [Attachment(kind) for entry in as_list(given) if not is_empty(entry)]
    return parts
