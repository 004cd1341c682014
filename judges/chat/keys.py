"""The keys of a message or of one of its parts. Each is read, is known to hold no content, or is refused."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

_THINKING = re.compile(r"(redacted_)?(reasoning|thinking|thoughts?)(_\w+)?|tool_plan")
_SORTS = ("channel", "phase", "type", "kind", "message_type", "content_type")
_FLAGS_OF_THOUGHTS = ("thought", "is_thought", "is_thinking", "is_reasoning")
_BOOKKEEPING = re.compile(
    r"_(?!content|text|parts)\w+"
    r"|(\w+_)?(id|ids|uuid|identifier|at|time|timestamp|metadata|usage|tokens|signature|kind|type|version)"
    r"|model|model_name|provider(_name|_details|_url|_options|_specific_fields)?|pricing_provider|canonical_system"
    r"|(finish|native_finish|done|stop)_reason|stop_sequence|stop_details|cache_control|(prompt_)?cache_breakpoint"
    r"|meta|date|created|status|state|phase|index|logprobs|annotations|citations|extras|internal|caller|namespace"
    r"|container|context_management|diagnostics|server_label|toolset_name|server_name|view|ui_visibility|dynamic_ref"
    r"|lc|weight|step|turn|(duration|latency)(_\w+)?|scope|workspace_ref|history_digest|failed_attempts|answered_by|retry"
    r"|language|lang|country|header|hashed_ip|\w+_moderation|rating|label|avatar"
)
_WORD = re.compile(r"[^\W\d_]")
_TIME = re.compile(r"[\d-]{10}T[\d:.+-]+Z?")


@lru_cache(maxsize=1024)
def snake_case(name: str) -> str:
    """Formats spell one name as `toolCall`, `tool-call` and `tool_call`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()


def is_thinking(sort: str) -> bool:
    """For a message's role, channel or type."""
    return sort.lower() in ("think", "analysis") or bool(_THINKING.fullmatch(sort.lower()))


def is_empty(value: Any) -> bool:
    return value is None or value in ("", [], {})


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if is_empty(value) else [value]


class Keys(dict[str, Any]):
    """The keys of one dictionary that are still to be read, by their names in snake case."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._spelled = {snake_case(str(key)): key for key in given}
        self._spelled |= {f"{key} ": key for key in given if self._spelled[snake_case(str(key))] != key}  # unread
        super().__init__({name: given[key] for name, key in self._spelled.items()})

    def take(self, *names: str) -> Any:
        """The value under the first of these names that has one. Another name with another value stays unread."""
        values = [self[name] for name in names if name in self]
        if not values:
            return None
        taken = next((value for value in values if not is_empty(value)), values[0])
        self.drop(*(name for name in names if self.get(name) == taken))
        return taken

    def drop(self, *names: str) -> None:
        for name in names:
            self.pop(name, None)

    def open(self, name: str) -> None:
        """Where a key holds a dictionary, read its keys as if they stood here. Those that do stand here come first."""
        if isinstance(self.get(name), Mapping):
            inner = Keys(self.pop(name))
            self._spelled = inner._spelled | self._spelled
            keys = inner | {key: value for key, value in self.items() if not is_empty(value)}
            self.clear()
            self.update(keys)

    def mark_a_thought(self) -> bool:
        """Whether they say that a whole message is thinking, as `channel: analysis` and `thought: true` do."""
        sorts = [self[name] for name in _SORTS if name in self]
        is_flagged = any(self.get(name) is True for name in _FLAGS_OF_THOUGHTS)
        return is_flagged or any(isinstance(sort, str) and is_thinking(sort) for sort in sorts)

    def check_all_read(self, what: str, numbers_too: bool = False) -> None:
        """Numbers beside a text are bookkeeping. With no text, or from a tool, they may be the content."""
        for name, value in self.items():
            has_content = _has_words(value) or (numbers_too and not is_empty(value) and not isinstance(value, bool))
            if has_content and not _BOOKKEEPING.fullmatch(name) and not _THINKING.fullmatch(name):
                raise ValueError(
                    f"has {what} with the key '{str(self._spelled[name])[:40]}', which is not understood "
                    "(move it into the content to show it, or under `metadata` to leave it out)"
                )


def _has_words(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(_has_words, value.values()))
    if isinstance(value, list):
        return any(map(_has_words, value))
    return isinstance(value, str) and bool(_WORD.search(value)) and not _TIME.fullmatch(value)
