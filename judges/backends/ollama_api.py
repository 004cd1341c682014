"""Ollama's own format, which alone can set the context size and forbid cutting a prompt."""

import ipaddress
import os
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from judges.backends.base import Reply, Request, Setting
from judges.backends.openai_api import counted, text_of, tokens_of
from judges.common.errors import InputError
from judges.spec.judge import Judge

PORT = 11434
CLOUD = "ollama.com"
_THINK: dict[str, str | bool] = {"none": False, "minimal": "low", "xhigh": "high"}  # efforts that Ollama refuses
# A model's own penalties, and Ollama's before 0.32.10, would push a score away from the digits before it.
_NO_PENALTIES = {"repeat_penalty": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}


def default_address() -> str:
    """OLLAMA_HOST as Ollama's own client reads it: the scheme, the host or the port may be missing."""
    given = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'")
    if given == CLOUD:
        return f"https://{CLOUD}"
    scheme, _, rest = given.rpartition("://")
    with suppress(ValueError):
        rest = f"[{ipaddress.IPv6Address(rest.rstrip('/'))}]"
    try:
        parts = urlsplit(f"{scheme or 'http'}://{rest}")
        port = parts.port
    except ValueError:
        raise InputError("OLLAMA_HOST is not an address. Write it as HOST:PORT.") from None
    host = parts.hostname
    if host is None or host in ("0.0.0.0", "::"):
        host = "127.0.0.1"
    elif ":" in host:
        host = f"[{host}]"
    if port or not scheme:  # with a scheme and no port, the scheme's own port is meant
        host = f"{host}:{port or PORT}"
    user, at, _ = parts.netloc.rpartition("@")
    return parts._replace(netloc=user + at + host, path=parts.path.rstrip("/")).geturl()


def body(judge: Judge, request: Request, context: int) -> dict[str, Any]:
    options: dict[str, float] = {"num_ctx": context, "num_predict": request.max_tokens, **_NO_PENALTIES}
    if Setting.TEMPERATURE not in request.dropped:
        options["temperature"] = judge.temperature
    content: dict[str, Any] = {"model": judge.model, "messages": request.sent(), "options": options}
    content |= {"stream": False, "truncate": False, "shift": False}
    if request.schema and not {Setting.JSON_SCHEMA, Setting.JSON_OBJECT} <= request.dropped:
        content["format"] = "json" if Setting.JSON_SCHEMA in request.dropped else request.schema
    effort = "none" if judge.disable_thinking else judge.reasoning_effort
    if effort and Setting.REASONING not in request.dropped:
        content["think"] = _THINK.get(effort.lower(), effort)
    if request.probabilities:
        content |= {"logprobs": True, "top_logprobs": request.alternatives}
    return content


def reply(content: Any) -> Reply:
    """Raises one of NOT_A_REPLY for a body of another shape."""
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
