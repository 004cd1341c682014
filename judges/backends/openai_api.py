"""The chat-completions format of OpenAI, which most servers and litellm speak."""

from typing import Any

from judges.backends.base import TOP_LOGPROBS, Finish, Reply, Request, Token
from judges.spec.judge import Judge
from judges.spec.text import well_formed

_FINISH: dict[Any, Finish] = {"length": "length", "max_tokens": "length", "content_filter": "filtered"}


def body(judge: Judge, request: Request) -> dict[str, Any]:
    dropped = request.dropped
    content: dict[str, Any] = {"model": judge.model, "messages": request.sent()}
    if "temperature" not in dropped:
        content["temperature"] = judge.temperature
    if "token_limit" not in dropped:
        content["max_completion_tokens" if "max_tokens" in dropped else "max_tokens"] = request.max_tokens
    if request.schema and "json_schema" not in dropped:
        named = {"name": "verdict", "strict": True, "schema": request.schema}
        content["response_format"] = {"type": "json_schema", "json_schema": named}
    elif request.schema and "json_object" not in dropped:
        content["response_format"] = {"type": "json_object"}
    if judge.reasoning_effort and "reasoning" not in dropped:
        content["reasoning_effort"] = judge.reasoning_effort
    if judge.disable_thinking and "reasoning" not in dropped:
        content["chat_template_kwargs"] = {"enable_thinking": False}
    if request.probabilities:
        content |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
    return content


def text_of(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
    return well_formed(content or "")


def counted(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 1 << 40 else None


def tokens_of(entries: Any) -> list[Token]:
    return [
        Token(
            str(entry["token"]),
            [
                (str(top["token"]), float(top["logprob"]))
                for top in entry.get("top_logprobs") or ()
                if top["logprob"] is not None
            ],
        )
        for entry in entries or ()
    ]


def reply(content: Any) -> Reply:
    """Raises LookupError, TypeError, AttributeError or ValueError for a body of another shape."""
    choice = content["choices"][0]
    if content.get("error") or choice.get("error") or choice.get("finish_reason") == "error":
        raise ValueError("an error in place of a reply")
    message, usage = choice["message"], content.get("usage") or {}
    tokens_in, tokens_out = counted(usage.get("prompt_tokens")) or None, counted(usage.get("completion_tokens"))
    if tokens_in and tokens_out is not None:  # some providers count reasoning in the total alone
        tokens_out = max(tokens_out, (counted(usage.get("total_tokens")) or 0) - tokens_in)
    return Reply(
        text=text_of(message.get("refusal") or message.get("content")),
        reasoning=text_of(message.get("reasoning") or message.get("reasoning_content")),
        finish="refusal" if message.get("refusal") else _FINISH.get(choice.get("finish_reason"), "stop"),
        input_tokens=tokens_in,
        output_tokens=tokens_out if tokens_in else tokens_out or None,
        served=text_of(content.get("model")) or None,
        tokens=tokens_of((choice.get("logprobs") or {}).get("content")),
    )
