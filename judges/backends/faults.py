"""What can go wrong in a call, sorted by what to do about it."""

import math
import re
import time
from collections.abc import Sequence
from email.utils import parsedate_to_datetime

from judges.backends.base import Request
from judges.spec.judge import Judge
from judges.spec.text import squeeze, well_formed

# Features that a server may refuse, in the order they are given up: the words that blame each, and what is done.
STEPS = {
    "json_schema": (r"response.format|schema|\bformat\b|json.mode|structured", "asks for JSON without a schema"),
    "json_object": (r"response.format|json.(object|mode)|\bformat\b", "asks in plain text"),
    "system": (r"system|developer|roles must", "puts the rubric in the user's message"),
    "temperature": (r"temperature", "leaves the temperature to the server"),
    "reasoning": (r"reasoning|think", "leaves reasoning to the server"),
    "max_tokens": (r"max_tokens", "sends max_completion_tokens in place of max_tokens"),
    "token_limit": (r"max_tokens|max_completion_tokens|max_output", "sends no limit on the reply's length"),
}
_SPENT = (
    r"insufficient.(quota|credit|balance|funds)|credit balance|(out of|no|more|spent) credit|credits? (\w+"
    r" )?(spent|exhausted)|hard.limit"
)
_CONTEXT = r"context.(length|size|window)|exceed.{0,30}context|(prompt|input) is too long|too many tokens"


class Fault(Exception):
    """This call failed, and asking again would not help."""

    def __init__(self, cause: str, message: str, billed: bool = False) -> None:
        super().__init__(cause, message, billed)
        self.cause = cause
        self.message = message
        self.billed = billed  # whether the provider may charge for it all the same


class Transient(Fault):
    """Worth another try, after `wait` seconds if the server said so."""

    wait: float | None = None

    def after(self, seconds: float | None) -> "Transient":
        self.wait = seconds
        return self


class Permanent(Fault):
    """Every call of this judge would fail alike."""


class Refused(Fault):
    """The server would not take the request. It might without one of the `blamed` features."""

    blamed: Sequence[str] = ()

    def blaming(self, features: Sequence[str]) -> "Refused":
        self.blamed = features
        return self


def retry_after(header: str | None) -> float | None:
    """Seconds from a Retry-After header, which holds seconds or a date."""
    try:
        seconds = float(header or "")
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header or "").timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None


def too_long(request: Request, context: int | None, said: str) -> Fault:
    characters = sum(len(message["content"]) for message in request.messages)
    limit = f"the context of {context:,} tokens" if context else "the context"
    return Fault(
        "context",
        f"the prompt ({characters:,} characters, about {characters // 4:,} tokens) does not fit {limit}: {said}. "
        "Give the model a larger context (`context_size` for Ollama), or shorten the text.",
    )


def classify(
    judge: Judge, request: Request, status: int, body: str, wait: float | None, context: int | None = None
) -> Fault:
    """The fault behind an HTTP status. `body` must already be free of keys."""
    said = f"HTTP {status}: {squeeze(well_formed(body[:600]))}"

    def says(pattern: str) -> bool:
        return re.search(pattern, body[:4000], re.IGNORECASE) is not None

    if status == 402 or says(_SPENT) or (says("exceeded your current quota") and wait is None and not says("retry")):
        return Permanent("credit", f"the account is out of credit ({said}). Add credit, then run the same command.")
    if status == 429:
        return Transient("rate_limit", said).after(wait)
    if status < 500 and says(r"content.?(filter|policy|management)|moderation"):
        return Fault("filtered", f"the provider's filter blocked the text ({said})")
    if status in (401, 403, 407) or says(
        r"api.?key.{0,20}(not valid|invalid|missing|must be set)|(invalid|incorrect|missing).{0,20}api.?key"
    ):
        fix = "Set the provider's key variable" if judge.route == "hosted" else "Set JUDGES_API_KEY"
        return Permanent("key", f"the key is missing or rejected ({said}). {fix}, or `api_key` in the panel file.")
    if (
        status in (404, 405)
        or 300 <= status < 400
        or says(r"model.not.found|not a valid model|(unknown|invalid) model")
    ):
        fix = f"Run `ollama pull {judge.model}`, or check" if context else "Check"
        return Permanent(
            "model", f"no such model or address ({said}). {fix} the model's name and base_url (most end in /v1)."
        )
    if status == 413 or says(_CONTEXT):
        fault = too_long(request, context, said)
        if not says(r"max_(completion_)?tokens|in the completion|output tokens"):
            return fault
        # The prompt may fit if no room is claimed for the reply.
        return Refused(fault.cause, fault.message).blaming(["token_limit"])
    if status in (400, 422, 501):
        if request.probabilities and says("logprobs"):
            return Permanent(
                "probabilities", f"the server gives no token probabilities ({said}). Remove `probabilities: true`."
            )
        return Refused("refused", said).blaming([feature for feature, (words, _) in STEPS.items() if says(words)])
    return Transient("server", said, billed=status in (200, 408, 504, 524)).after(wait)
