"""Ollama's own format, which alone can set the context size and forbid cutting a prompt."""

import os
from typing import Any
from urllib.parse import urlsplit

from judges.backends.base import TOP_LOGPROBS, Reply, Request
from judges.backends.openai_api import counted, text_of, tokens_of
from judges.spec.errors import InputError
from judges.spec.judge import Judge

PORT = 11434


def default_address() -> str:
    """OLLAMA_HOST as Ollama's own client reads it: the scheme, the host or the port may be missing."""
    given = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'")
    try:
        parts = urlsplit(given if "://" in given else f"http://{given}")
        host = parts.hostname if parts.hostname not in (None, "0.0.0.0", "::") else "127.0.0.1"
        port = parts.port or (None if "://" in given else PORT)
    except ValueError:
        raise InputError("OLLAMA_HOST is not an address. Write it as HOST:PORT.") from None
    user, at, _ = parts.netloc.rpartition("@")
    netloc = user + at + (f"[{host}]" if ":" in str(host) else str(host)) + (f":{port}" if port else "")
    return parts._replace(netloc=netloc, path=parts.path.rstrip("/")).geturl()


def body(judge: Judge, request: Request, context: int) -> dict[str, Any]:
    options: dict[str, float] = {"num_ctx": context, "num_predict": request.max_tokens}
    if "temperature" not in request.dropped:
        options["temperature"] = judge.temperature
    content: dict[str, Any] = {"model": judge.model, "messages": request.sent(), "options": options}
    content |= {"stream": False, "truncate": False, "shift": False}
    if request.schema and not {"json_schema", "json_object"} <= request.dropped:
        content["format"] = "json" if "json_schema" in request.dropped else request.schema
    if (judge.disable_thinking or judge.reasoning_effort) and "reasoning" not in request.dropped:
        content["think"] = False if judge.disable_thinking else judge.reasoning_effort
    if request.probabilities:
        content |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
    return content


def reply(content: Any) -> Reply:
    """Raises LookupError, TypeError, AttributeError or ValueError for a body of another shape."""
    message = content["message"]
    return Reply(
        text=text_of(message.get("content")),
        reasoning=text_of(message.get("thinking")),
        # Ollama gives up on a reply that repeats one token, and then leaves `done` false.
        finish="length" if content.get("done_reason") == "length" or content.get("done") is False else "stop",
        input_tokens=counted(content.get("prompt_eval_count")),
        output_tokens=counted(content.get("eval_count")),
        served=text_of(content.get("model")) or None,
        tokens=tokens_of(content.get("logprobs")),
    )
