"""Hosted providers, through litellm. It is slow to import, so that happens only when it is used."""

import asyncio
import logging
import os
from collections.abc import Sequence
from functools import cache
from typing import Any

from judges.backends import openai_api
from judges.backends.base import Backend, Message, Reply, Request
from judges.backends.faults import Permanent, Transient, classify, retry_after
from judges.spec.judge import Judge
from judges.spec.secrets import environment_secrets, redact


@cache
def _litellm() -> Any:
    # Use the lists that ship with it, download nothing, and read no .env of its own.
    for name in ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES"):
        os.environ[f"LITELLM_LOCAL_{name}"] = "True"
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


def count_tokens(messages: Sequence[Message]) -> int:
    """By the general-purpose tokenizer that ships with litellm."""
    return int(_litellm().token_counter(model="", messages=list(messages)))


class Hosted(Backend):
    def __init__(self, judge: Judge) -> None:
        self._judge, self._key = judge, judge.key()
        self.endpoint = judge.model.split("/")[0]
        self.secrets = [self._key or "", *environment_secrets()]
        self._used = False

    async def open(self, room: int) -> None:
        litellm = await asyncio.to_thread(_litellm)
        self._used = True
        if "/" in self._judge.model and self.endpoint not in litellm.provider_list:
            raise Permanent(
                "model",
                f"litellm knows no provider '{self.endpoint}'. Write PROVIDER/NAME (openai, anthropic, openrouter,"
                " ...), local/HUB_ID, ollama/NAME, or give a base_url.",
            )

    async def complete(self, request: Request) -> Reply:
        body = openai_api.body(self._judge, request)
        if body.pop("chat_template_kwargs", None):
            body["reasoning_effort"] = "none"
        if request.uncached:
            body["cache"] = {"no-cache": True}
        try:
            async with asyncio.timeout(self._judge.timeout + 5):
                response = await _litellm().acompletion(
                    **body, api_key=self._key, timeout=self._judge.timeout, num_retries=0, max_retries=0
                )
        except (TimeoutError, _litellm().Timeout):
            raise Transient(
                "timeout", f"no reply in {self._judge.timeout:g} s. Raise `timeout`.", billed=True
            ) from None
        except Exception as error:  # litellm's errors share no base class of its own
            headers = getattr(error, "litellm_response_headers", None) or getattr(
                getattr(error, "response", None), "headers", {}
            )
            said, wait = redact(str(error), self.secrets), retry_after(headers.get("retry-after"))
            fault = classify(self._judge, request, int(getattr(error, "status_code", None) or 500), said, wait)
            fault.billed |= isinstance(fault, Transient) and fault.cause == "server"  # it may be a broken connection
            raise fault from None
        try:
            return openai_api.reply(response.model_dump(warnings=False))
        except (LookupError, TypeError, AttributeError, ValueError):
            raise Transient("server", "the provider sent no reply", billed=True) from None

    async def close(self) -> None:
        if self._used:
            await _litellm().close_litellm_async_clients()
