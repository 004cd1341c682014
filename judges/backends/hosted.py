"""Hosted providers, through litellm."""

import asyncio
import logging
import os
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

import aiohttp

from judges.backends import openai_api
from judges.backends.base import Backend, Price, Reply, Request
from judges.backends.faults import Fault, Permanent, Refused, Transient
from judges.backends.http_errors import Advice, HttpError, classify, retry_after
from judges.backends.prices import listed_price
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.secrets import environment_secrets, redact


@cache
def litellm() -> Any:
    """Imported on first use, since that takes seconds. It is set to download nothing, and to read no .env."""
    for name in ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES"):
        os.environ[f"LITELLM_LOCAL_{name}"] = "True"
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


class Hosted(Backend):
    _open: ClassVar[set["Hosted"]] = set()  # litellm has one pool of connections, which the last of these closes

    def __init__(self, judge: Judge) -> None:
        super().__init__(judge)
        self._key = judge.key()
        self.endpoint = judge.model.split("/")[0]
        self.secrets = [self._key or "", *judge.secrets(), *environment_secrets()]

    @classmethod
    def serves(cls, judge: Judge) -> bool:
        return True

    @classmethod
    def listed_price(cls, judge: Judge) -> Price | None:
        return listed_price(judge.model)

    async def open(self, room: int) -> None:
        if self in self._open:
            return
        await asyncio.to_thread(litellm)
        if "/" in self.judge.model and self.endpoint not in litellm().provider_list:
            raise Permanent(
                Cause.MODEL,
                f"litellm knows no provider '{self.endpoint}'. Write PROVIDER/NAME (openai, anthropic, openrouter,"
                " ...), local/HUB_ID, ollama/NAME, or give a base_url.",
            )
        self.thinking_tokens = self._thinking_budget()
        self._open.add(self)

    def _thinking_budget(self) -> int:
        """For Anthropic's models, litellm turns `reasoning_effort` into a number of tokens."""
        if not self.judge.reasoning_effort or self.judge.disable_thinking:
            return 0
        try:
            model, provider, *_ = litellm().get_llm_provider(self.judge.model)
            sent = litellm().get_optional_params(
                model=model, custom_llm_provider=provider, reasoning_effort=self.judge.reasoning_effort
            )
        except litellm().BadRequestError:  # the first call is refused in the same way, and says why
            return 0
        return int(sent.get("thinking", {}).get("budget_tokens", 0))

    async def complete(self, request: Request) -> Reply:
        timeout = self.judge.timeout
        body = openai_api.body(self.judge, request)
        if body.pop("chat_template_kwargs", None):
            body["reasoning_effort"] = "none"
        if self.judge.extra_body:
            body["extra_body"] = deepcopy(self.judge.extra_body)
        if request.uncached:
            body["cache"] = {"no-cache": True}
        try:
            async with asyncio.timeout(timeout + 5):
                response = await litellm().acompletion(
                    **body, api_key=self._key, timeout=timeout, num_retries=0, max_retries=0
                )
        except Exception as error:  # litellm's errors share no base class of its own
            raise self._fault(error, request) from None
        try:
            reply = openai_api.reply(response.model_dump(warnings=False))
        except openai_api.NOT_A_REPLY:
            raise Transient(Cause.SERVER, "the provider sent no reply", billed=True) from None
        # litellm also calls it "length" when Anthropic pauses a turn or runs out of context.
        if reply.finish == "length" and 2 * (reply.output_tokens or request.max_tokens) < request.max_tokens:
            return replace(reply, finish="unknown")
        return reply

    def _fault(self, error: Exception, request: Request) -> Fault:
        """litellm calls a missing key, a failed connection and a broken one all a 500. Their causes tell them apart."""
        said = redact(str(error), self.secrets)
        causes: list[BaseException] = [error]
        while (earlier := causes[-1].__cause__ or causes[-1].__context__) and earlier not in causes:
            causes.append(earlier)
        # litellm keeps the headers of the provider's answer here. They are not on every error's `response`.
        headers = getattr(error, "litellm_response_headers", None) or {}
        if isinstance(error, TimeoutError | litellm().Timeout) and not headers:
            return Transient(Cause.TIMEOUT, f"no reply in {self.judge.timeout:g} s. Raise `timeout`.", billed=True)
        if any(isinstance(cause, aiohttp.ClientConnectorError) for cause in causes):
            return Transient(Cause.UNREACHABLE, f"cannot reach {self.endpoint} ({said[:300]}). Check the network.")
        if any(isinstance(cause, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError) for cause in causes):
            return Transient(Cause.CONNECTION, f"the connection broke ({said[:300]})", billed=True)
        unset = litellm().validate_environment(self.judge.model, api_key=self._key)["missing_keys"]
        variables = " and ".join(unset) or "the provider's key variable"
        advice = Advice(key=f"Set {variables}, or give the judge an `api_key`.", model="Check the model's name.")
        if any(variable in said for variable in unset):
            return Refused(Cause.KEY, f"the key is missing. {advice.key}")
        status = int(getattr(error, "status_code", None) or 500)
        return classify(HttpError(status, said, retry_after(headers.get("retry-after"))), request, advice)

    async def close(self) -> None:
        if self in self._open:
            self._open.remove(self)
            if not self._open:
                await litellm().close_litellm_async_clients()
