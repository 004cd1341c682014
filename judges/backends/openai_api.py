"""The chat-completions format of OpenAI, which most servers and litellm speak."""

import json
from typing import Any

from judges.backends.base import Finish, Reply, Request, Setting, Token
from judges.spec.judge import Judge
from judges.spec.text import well_formed

NOT_A_REPLY = (LookupError, TypeError, AttributeError, ValueError, RecursionError)

_REASONS: dict[Finish, tuple[str, ...]] = {
    "stop": ("", "stop", "eos", "eos_token", "stop_sequence", "end_turn", "tool_calls", "tool_use", "completed"),
    "length": ("length", "max_tokens", "max_output_tokens", "model_length", "repetition"),
    "filtered": ("content_filter", "safety", "recitation", "blocklist", "prohibited_content"),
}
_FINISHES = {reason: finish for finish, reasons in _REASONS.items() for reason in reasons}
_ABORTED = ("error", "abort", "aborted", "cancelled", "timeout", "insufficient_system_resource")


def body(judge: Judge, request: Request) -> dict[str, Any]:
    dropped = request.dropped
    content: dict[str, Any] = {"model": judge.model, "messages": request.sent()}
    if Setting.TEMPERATURE not in dropped:
        content["temperature"] = judge.temperature
    if Setting.TOKEN_LIMIT not in dropped:
        name = "max_completion_tokens" if Setting.LIMIT_NAME in dropped else "max_tokens"
        content[name] = request.max_tokens
    if request.schema and Setting.JSON_SCHEMA not in dropped:
        named = {"name": "verdict", "strict": True, "schema": request.schema}
        content["response_format"] = {"type": "json_schema", "json_schema": named}
    elif request.schema and Setting.JSON_OBJECT not in dropped:
        content["response_format"] = {"type": "json_object"}
    if judge.reasoning_effort and Setting.REASONING not in dropped:
        content["reasoning_effort"] = judge.reasoning_effort
    if judge.disable_thinking and Setting.REASONING not in dropped:
        content["chat_template_kwargs"] = {"enable_thinking": False}
    if request.probabilities:
        content |= {"logprobs": True, "top_logprobs": request.alternatives}
    return content


def with_extra_body(content: dict[str, Any], judge: Judge) -> dict[str, Any]:
    """The judge's keys replace the request's, but for two that hold several settings: those are added to."""
    for key, value in (judge.extra_body or {}).items():
        joined = key in ("options", "chat_template_kwargs") and key in content and isinstance(value, dict)
        content[key] = content[key] | value if joined else value
    return content


def text_of(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
    return well_formed(content or "")


def counted(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 1 << 40 else None


def tokens_of(entries: Any) -> list[Token]:
    tokens = []
    for entry in entries or ():
        likeliest = [top for top in entry.get("top_logprobs") or () if top["logprob"] is not None]
        tokens.append(Token(str(entry["token"]), [(str(top["token"]), float(top["logprob"])) for top in likeliest]))
    return tokens


def _finish(choice: Any) -> Finish:
    """litellm and OpenRouter fit the provider's reason into OpenAI's few, and keep the provider's own beside it."""
    reason = str(choice.get("finish_reason") or "").lower()
    native = str((choice.get("provider_specific_fields") or choice).get("native_finish_reason") or "").lower()
    if choice.get("error") or reason in _ABORTED or native in _ABORTED:
        raise ValueError("the server gave the reply up")
    if choice["message"].get("refusal"):
        return "refusal"
    finish = _FINISHES.get(reason, "unknown")
    return finish if native in _FINISHES or finish == "filtered" else "unknown"


def _count(usage: Any, name: str) -> int:
    """Zero where the server gives no usable count."""
    return (counted(usage.get(name)) or 0) if isinstance(usage, dict) and name in usage else 0


def _prompt_tokens(usage: Any) -> int:
    """Most servers count the cached tokens among the prompt's. One that does not shows it by its sums."""
    prompt = _count(usage, "prompt_tokens")
    beside = _count(usage, "cache_read_input_tokens") + _count(usage, "cache_creation_input_tokens")
    cached = max(beside, _count(usage.get("prompt_tokens_details"), "cached_tokens"))
    rest = _count(usage, "total_tokens") - prompt - _count(usage, "completion_tokens")
    return prompt + cached if cached > prompt or cached == rest else prompt


def _token_counts(usage: Any) -> tuple[int | None, int | None]:
    """A server that does not count sends zeros."""
    tokens_in, tokens_out = _prompt_tokens(usage), counted(usage.get("completion_tokens"))
    if not tokens_in:
        return None, tokens_out or None
    if tokens_out is None:
        return tokens_in, None
    total = _count(usage, "total_tokens")
    return tokens_in, max(tokens_out, total - tokens_in) or None  # some providers count reasoning in the total alone


def _reasoning_tokens(usage: Any, everything: int | None) -> int:
    """`everything` counts the output tokens, shown or not."""
    named = _count(usage.get("completion_tokens_details"), "reasoning_tokens") or _count(usage, "reasoning_tokens")
    shown = counted(usage.get("completion_tokens"))
    return named or (everything - shown if shown and everything else 0)


def reply(content: Any) -> Reply:
    """Raises one of NOT_A_REPLY for a body of another shape."""
    if content.get("error"):
        raise ValueError("an error in place of a reply")
    choice = content["choices"][0]
    message = choice["message"]
    usage = content.get("usage") or {}
    tokens_in, tokens_out = _token_counts(usage)
    return Reply(
        text=text_of(message.get("refusal") or message.get("content")),
        reasoning=text_of(message.get("reasoning") or message.get("reasoning_content")),
        finish=_finish(choice),
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        served=text_of(content.get("model")) or None,
        tokens=tokens_of((choice.get("logprobs") or {}).get("content")),
        reasoning_tokens=_reasoning_tokens(usage, tokens_out),
    )


def status_inside(body: str) -> int:
    """Gateways such as OpenRouter answer 200, and give the provider's status in the body."""
    try:
        status = int(json.loads(body)["error"]["code"])
    except (*NOT_A_REPLY, OverflowError):
        return 200
    return status if 400 <= status < 600 else 200
