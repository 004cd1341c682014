"""The parts of a chat message, in the forms that providers and frameworks give them. Any other part is refused."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from judges.chat.keys import Keys, as_list, snake_case


@dataclass(frozen=True)
class Data:
    """What a tool gave back, where that is no text."""

    value: Any


@dataclass(frozen=True)
class ToolCall:
    name: Any
    id: Any
    arguments: Any


@dataclass(frozen=True)
class ToolResult:
    parts: list["Part"]
    answers: Any = None  # the id of its call, or else its tool's name
    failed: bool = False


@dataclass(frozen=True)
class Attachment:
    type: Any
    text: str = ""  # empty for one that cannot be shown


Part = str | Data | ToolCall | ToolResult | Attachment

TEXTS = {"text", "input_text", "output_text", "refusal", "text_content"}
THOUGHTS = {"thinking", "redacted_thinking", "reasoning", "redacted_reasoning", "reasoning_content", "reasoning_text"}
# OpenAI's Responses API lists these beside the messages.
CALL_ITEMS = {
    *("function_call", "custom_tool_call", "mcp_call"),
    *("web_search_call", "file_search_call", "code_interpreter_call"),
}
RESULT_ITEMS = {"function_call_output", "custom_tool_call_output"}
_CALLS = CALL_ITEMS | {
    *("function", "custom", "tool_call", "tool_use", "tool_invocation", "dynamic_tool", "invalid_tool_call"),
    *("server_tool_call", "server_tool_use", "mcp_tool_use", "builtin_tool_call", "executable_code"),
}
_RESULTS = RESULT_ITEMS | {
    *("tool_result", "tool_call_response", "function_response", "tool_return", "retry_prompt", "builtin_tool_return"),
    *("server_tool_result", "server_tool_call_response", "mcp_tool_result", "code_execution_result"),
    *("web_search_tool_result", "web_fetch_tool_result", "code_execution_tool_result", "tool_search_tool_result"),
    *("bash_code_execution_tool_result", "text_editor_code_execution_tool_result"),
}
_MEDIA = ("image", "audio", "video", "file", "document")
_ATTACHMENTS = {
    *(form.format(medium) for medium in _MEDIA for form in ("{}", "{}_url", "{}_data", "input_{}", "output_{}")),
    *("inline_data", "image_file", "uploaded_file", "container_upload", "blob", "binary", "uri", "media", "text_plain"),
}
_SOURCES = {"source", "source_url", "source_document", "search_result"}
_MARKERS = {"step_start", "cache_point"}
_WRAPPED_TEXTS = {"citations_content", "guard_content"}
_KNOWN = TEXTS | THOUGHTS | _CALLS | _RESULTS | _ATTACHMENTS | _SOURCES | _MARKERS | _WRAPPED_TEXTS
_PAYLOADS = ("source", "data", "base64", "image", "image_url", "file_id", "file_data", "audio", "video")
_OF_THOUGHTS = {"thinking", "reasoning", "text", "content", "summary", "data", "encrypted_content"}
_FAILURES = ("error", "failed", "denied", "output-error", "output-denied", "OUTCOME_FAILED")


def kind_of(part: Any) -> str:
    """What a part says it is, or "". Gemini and Bedrock say it with the key that holds the part."""
    if not isinstance(part, Mapping):
        return ""
    if part.get("thought") is True:
        return "thinking"
    named = part.get("part_kind") or part.get("type") or part.get("kind")
    if isinstance(named, str):
        is_named_for_its_tool = named.startswith("tool-") and "state" in part  # as Vercel's are
        return "dynamic_tool" if is_named_for_its_tool else snake_case(named)
    known = [name for name in map(snake_case, map(str, part)) if name in _KNOWN]
    return min(known, key=THOUGHTS.__contains__, default="")


def is_content(part: Any) -> bool:
    """Whether a value that might as well be plain data is a message's text, thinking or attachment."""
    kind = kind_of(part)
    is_typed = bool(kind) and ("type" in part or "part_kind" in part)
    if kind in TEXTS:
        return list(part) == ["text"] or (is_typed and ("text" in part or "content" in part))
    if kind in THOUGHTS:
        return (
            (is_typed and bool(part.keys() & _OF_THOUGHTS)) or part.get("thought") is True or "reasoningContent" in part
        )
    if kind in _ATTACHMENTS:
        holder = part if is_typed else Keys(part).get(kind)
        return isinstance(holder, Mapping) and any(key in holder for key in _PAYLOADS)
    return False


def is_list_of_parts(value: Any) -> bool:
    """For a value that was read from a text. A model may have typed a list of calls or of `text` keys as its reply."""
    return isinstance(value, list) and any(is_content(entry) and list(entry) != ["text"] for entry in value)


def read_parts(body: Any) -> list[Part]:
    return [part for entry in as_list(body) for part in _read_part(entry)]


def _read_part(given: Any) -> list[Part]:
    if isinstance(given, list):
        raise ValueError("has a list where a part of a message was expected")
    if not isinstance(given, Mapping):
        return [given] if isinstance(given, str) else [Data(given)]
    kind, keys = kind_of(given), Keys(given)
    if kind in THOUGHTS or kind in _MARKERS:
        return []
    if kind in _ATTACHMENTS:
        return [Attachment(given.get("type"), _text_of_attachment(keys))]
    if kind in _CALLS:
        return read_call(given)
    keys.open(kind)
    parts: list[Part]
    if kind in TEXTS:
        parts = read_parts(keys.take("text", "content", "refusal", "value"))
    elif kind in _WRAPPED_TEXTS:
        keys.open("text")
        keys.drop("qualifiers")
        parts = read_parts(keys.take("text", "content"))
    elif kind in _SOURCES:
        lines = [keys.take("title"), keys.take("url", "source", "filename"), *read_parts(keys.take("content"))]
        parts = [Attachment(kind, "\n".join(line for line in lines if isinstance(line, str)))]
    elif kind in _RESULTS:
        return [_read_result(keys, kind)]
    else:
        told = f"of the type '{given.get('type', kind)}'" if kind else f"with the keys {', '.join(map(str, given))}"
        raise ValueError(f"has a part {told[:80]}, which is not understood")
    keys.check_all_read("a part")
    return parts


def _text_of_attachment(keys: Keys) -> str:
    """The words of an attachment, where a log holds them as plain text."""
    keys.open("document")
    source = keys.get("source")
    text = keys.take("text", "caption", "transcript")
    if isinstance(source, Mapping):
        text = source.get("data") if source.get("type") == "text" else source.get("text", source.get("content"))
    return "\n".join(part for part in read_parts(text) if isinstance(part, str))


def read_call(given: Any) -> list[Part]:
    """A call, and its result where one entry holds both."""
    if not isinstance(given, Mapping):
        return [ToolCall(None, None, given)]
    kind, keys = kind_of(given), Keys(given)
    for wrapper in ("function", "custom", "function_call", "tool_use", "tool_invocation", "executable_code"):
        keys.open(wrapper)
    name = keys.take("name", "tool_name", "function") or str(given.get("type", kind)).removeprefix("tool-")
    call_id = keys.take("call_id", "tool_call_id", "tool_use_id", "id")
    arguments = keys.take("arguments", "input", "args", "parameters", "action", "queries", "code", "server_tool_call")
    parts: list[Part] = [ToolCall(name, call_id, keys.take("raw_input") if arguments is None else arguments)]
    output, error = keys.take("result", "results", "output", "outputs"), keys.take("error", "error_text", "parse_error")
    failed = bool(error) or keys.get("state") in _FAILURES
    if output is not None or failed:
        parts.append(ToolResult(read_output(output) + read_error(error), call_id or name, failed))
    keys.drop("title", "approval", "context", "raw_input")
    keys.check_all_read("a tool's call")
    return parts


def _read_result(keys: Keys, kind: str) -> ToolResult:
    name = keys.take("name", "tool_name")
    answers = keys.take("tool_use_id", "tool_call_id", "call_id", "id") or name
    output = keys.take("content", "output", "result", "response", "server_tool_call_response")
    failed = bool(keys.take("is_error")) or keys.take("status", "outcome") in _FAILURES or kind == "retry_prompt"
    if isinstance(output, Mapping) and set(output) == {"type", "value"} and kind == "tool_result":  # Vercel's
        failed, output = failed or str(output["type"]).startswith("error"), output["value"]
    keys.drop("input", "args")  # its call has them
    keys.check_all_read("a tool's result", numbers_too=True)
    return ToolResult(read_output(output), answers, failed)


def read_output(output: Any) -> list[Part]:
    """What a tool gave back. It may be any data, which is shown whole."""
    if output is None:
        return []
    if not isinstance(output, list):
        return [output] if isinstance(output, str) else [Data(output)]
    return [part for entry in output for part in _read_entry_of_output(entry)]


def read_error(error: Any) -> list[Part]:
    if isinstance(error, Mapping) and set(error) == {"type", "message"}:
        return [f"{error['type']}: {error['message']}"]
    return read_output(error or None)


def _read_entry_of_output(entry: Any) -> list[Part]:
    if not isinstance(entry, Mapping):
        return [entry] if isinstance(entry, str) else [Data(entry)]
    if list(entry) == ["json"]:  # Bedrock's
        return [Data(entry["json"])]
    kind = kind_of(entry)
    if kind in _RESULTS or (is_content(entry) and kind not in THOUGHTS):
        return _read_part(entry)
    return [Data({key: value for key, value in entry.items() if key != "encrypted_content"})]
