"""From an HTTP error to a fault.

The words of an error only name its likely cause. An item's error never stops a judge or changes its settings: the
engine decides that from a neutral request.
"""

import math
import re
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from judges.backends.base import Request
from judges.backends.faults import Fault, Refused, Transient, too_long
from judges.common.text import squeeze, well_formed
from judges.spec.causes import Cause

_CREDIT = (
    r"insufficient.(quota|credit|balance|funds)|credit balance|(out of|no|more|spent) credit"
    r"|credits? (\w+ )?(spent|exhausted)|hard.limit|(api usage|spend(ing)?|billing).(limit|cap)"
)
_TOO_LARGE = r"request.too.large|too large for"
_FILTERED = r"content.?(filter|policy|management)|moderation|invalid_prompt|usage polic"
_KEY = (
    r"api.?key.{0,20}(not valid|invalid|missing|must be set|not set|required)"
    r"|(invalid|incorrect|missing).{0,20}api.?key|(missing|locate|default) credentials"
)
_MODEL = r"model.not.found|not a valid model|(unknown|invalid) model"
_CONTEXT = (
    r"context.(length|size|window|limit)|exceed.{0,30}context|(prompt|input) is too long|too many tokens"
    r"|max_new_tokens|input token count|maximum prompt length"
)
_UNSUPPORTED = r"requested parameters|not support|unsupported|that supports?|must alternate"
_BAD_REQUEST = (400, 413, 422)
_WORTH_ANOTHER_TRY = (408, 409)
_MAY_BE_BILLED = (200, 504, 524)  # the model may have worked, and its reply was lost


@dataclass(frozen=True)
class HttpError:
    status: int
    body: str  # already free of keys
    wait: float | None = None


@dataclass(frozen=True)
class Advice:
    """How a backend's user mends each kind of fault."""

    key: str
    model: str = "Check the model's name and base_url (most end in /v1)."
    context: int | None = None  # the size, where the backend sets it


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


def classify(error: HttpError, request: Request, advice: Advice) -> Fault:
    said = f"HTTP {error.status}: {squeeze(well_formed(error.body[:600]))}"
    cause = _likely_cause(error, request)
    if cause in (Cause.RATE_LIMIT, Cause.SERVER):
        return Transient(cause, said, billed=error.status in _MAY_BE_BILLED, wait=error.wait)
    messages = {
        Cause.CREDIT: f"the account is out of credit, or at its spending limit ({said}). Add credit, then go on.",
        Cause.TOO_LARGE: f"the request is over the whole rate limit ({said}). Shorten the text, or lower `max_tokens`.",
        Cause.FILTERED: f"the provider's filter blocked the text ({said})",
        Cause.PROXY: f"a proxy wants a login ({said}). Put it in the proxy's address.",
        Cause.KEY: f"the key is missing or rejected ({said}). {advice.key}",
        Cause.MODEL: f"no such model or address ({said}). {advice.model}",
        Cause.CONTEXT: too_long(request, advice.context, said),
    }
    # A bad request may be mended whatever its words, unless they are about the account or the text's content.
    bad_request = error.status in _BAD_REQUEST and cause not in (Cause.CREDIT, Cause.KEY, Cause.FILTERED)
    mendable = bad_request or cause in (Cause.REFUSED, Cause.CONTEXT)
    return Refused(cause, messages.get(cause, said), said, mendable)


def _likely_cause(error: HttpError, request: Request) -> Cause:
    status = error.status

    def says(pattern: str) -> bool:
        """Servers echo the prompt in their errors, so words that the prompt holds show nothing."""
        matches = re.finditer(pattern, error.body[:4000], re.IGNORECASE)
        return any(_letters(match[0]) not in _letters(request.text) for match in matches)

    quota_spent = says("exceeded your current quota") and error.wait is None and not says("retry")
    if status == 402 or says(_CREDIT) or quota_spent:
        return Cause.CREDIT
    if status == 429:
        return Cause.TOO_LARGE if says(_TOO_LARGE) else Cause.RATE_LIMIT
    if status == 413:
        return Cause.TOO_LARGE if says("per min|rate.limit") else Cause.CONTEXT
    if status < 500 and says(_FILTERED):
        return Cause.FILTERED
    if status == 407:
        return Cause.PROXY
    if status in (401, 403) or says(_KEY):
        return Cause.KEY
    if status in (404, 500) and says(_UNSUPPORTED):  # as OpenRouter and llama-server refuse a setting
        return Cause.REFUSED
    if status in (404, 405) or 300 <= status < 400 or says(_MODEL):
        return Cause.MODEL
    if says(_CONTEXT):
        return Cause.CONTEXT
    if status == 501 or (400 <= status < 500 and status not in _WORTH_ANOTHER_TRY):
        return Cause.REFUSED
    return Cause.SERVER


def _letters(text: str) -> str:
    """Text without the spacing, case and JSON escapes that an echo may change."""
    return re.sub(r"\\[nrt]|\\u[0-9a-f]{4}|[^a-z0-9]", "", text.lower())
