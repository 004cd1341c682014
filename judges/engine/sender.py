"""One request to one judge: within the limits, tried again after passing faults, and logged."""

import asyncio
import random
import time
from dataclasses import dataclass, replace
from typing import Any

import orjson
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from judges.backends.base import Backend, Reply, Request
from judges.backends.faults import Fault, Permanent, Transient
from judges.backends.prices import dollars, price_of
from judges.engine.call import Job
from judges.engine.limits import Budget, Gate, Rate
from judges.spec.judge import Judge
from judges.spec.secrets import redact
from judges.study.records import now

TRIES = {"timeout": 3, "unreachable": 10, "rate_limit": 50, "replica": 20}
OTHER_TRIES = 7
FIRST_CONTACT_TRIES = 4
MAX_PAUSES = 12  # for a rate limit, with no reply between them
FIRST_WAIT = 0.25
LONGEST_WAIT = 15.0
LONGEST_RETRY_AFTER = 900.0
_TEMPLATE_TOKENS = 200  # the most that a chat template is taken to add


@dataclass(frozen=True, slots=True)
class Sent:
    reply: Reply
    milliseconds: float


def _fault(state: RetryCallState) -> Transient:
    fault = state.outcome.exception() if state.outcome else None
    assert isinstance(fault, Transient)
    return fault


def _wait(state: RetryCallState) -> float:
    fault = _fault(state)
    if fault.cause == "rate_limit":
        return 0.0  # the gate does the waiting, for every call at once
    backoff = min(FIRST_WAIT * 2.0 ** (state.attempt_number - 1), LONGEST_WAIT) * random.uniform(0.5, 1)
    return backoff if fault.wait is None else fault.wait


class Sender:
    def __init__(self, judge: Judge, backend: Backend, gate: Gate, budget: Budget | None) -> None:
        self.backend, self.budget = backend, budget
        self.answered = asyncio.Event()  # set by the first reply
        self.halt: Fault | None = None  # once set, no further request goes out
        self.price = price_of(judge)
        self._gate, self._rate = gate, Rate(judge.rpm) if judge.rpm else None
        self._refusals = 0
        self._retrying = AsyncRetrying(
            retry=retry_if_exception_type(Transient), stop=self._spent, wait=_wait, reraise=True
        )

    def _spent(self, state: RetryCallState) -> bool:
        cause = _fault(state).cause
        if cause == "unreachable" and not self.answered.is_set():
            return state.attempt_number >= FIRST_CONTACT_TRIES
        return self.halt is not None or state.attempt_number >= TRIES.get(cause, OTHER_TRIES)

    async def open(self, room: int) -> None:
        await self._retrying.copy()(self.backend.open, room)

    async def send(self, job: Job, key: str, request: Request) -> Sent:
        try:
            return await self._attempt(job, key, request)
        except Transient as fault:
            first = [fault]

        # tenacity costs a fifth of a call's CPU, so it comes in only now, and takes that fault as its first try.
        async def again() -> Sent:
            if first:
                raise first.pop()
            return await self._attempt(job, key, request)

        sent: Sent = await self._retrying.copy()(again)
        return sent

    def _most(self, request: Request) -> float:
        """No tokenizer makes more tokens than there are bytes."""
        size = len(orjson.dumps([request.messages, request.schema])) + _TEMPLATE_TOKENS
        return dollars(self.price, size, request.max_tokens) or 0.0

    async def _attempt(self, job: Job, key: str, request: Request) -> Sent:
        most = self._most(request) if self.price and any(self.price) else 0.0
        cost: float | None = 0.0
        outcome: dict[str, Any] | None = None
        if self.budget:
            await self.budget.reserve(most)
        try:
            async with self._gate:
                if self._rate and not self.halt:
                    await self._rate.wait(self._gate)
                if self.halt:
                    raise self.halt
                # Until a reply says otherwise, a request that went out is taken to cost its most.
                cost, outcome = most if self.price else None, {"fault": "interrupted"}
                start = time.perf_counter()
                try:
                    reply = self._clean(await self.backend.complete(request))
                except Fault as fault:
                    fault.message = redact(fault.message, self.backend.secrets)
                    cost, outcome = cost if fault.billed else 0.0, {"fault": f"{fault.cause}: {fault.message}"}
                    raise self._noted(fault) from None
                self._gate.speed_up()
            self._refusals = 0
            self.answered.set()
            counted = dollars(self.price, reply.input_tokens, reply.output_tokens)
            cost = cost if counted is None else counted
            outcome = {
                "reply": reply.text,
                "reasoning": reply.reasoning,
                "finish": reply.finish,
                "served_model": reply.served,
                "input_tokens": reply.input_tokens,
                "output_tokens": reply.output_tokens,
            }
            return Sent(reply, (time.perf_counter() - start) * 1000)
        finally:
            if self.budget:
                self.budget.settle(most, cost or 0.0)
            if outcome:
                about = {"item_id": key, "fingerprint": job.wanted[key], "timestamp": now(), "cost": cost}
                job.file.add_reply(about | {"messages": request.sent()} | outcome)

    def _clean(self, reply: Reply) -> Reply:
        secrets = self.backend.secrets
        texts = [redact(text, secrets) for text in (reply.text, reply.reasoning, reply.served or "")]
        if texts == [reply.text, reply.reasoning, reply.served or ""]:
            return reply
        return replace(reply, text=texts[0], reasoning=texts[1], served=texts[2] or None)

    def _noted(self, fault: Fault) -> Fault:
        """Slow down for a rate limit, and give up on one that will not lift."""
        if not isinstance(fault, Transient):
            return fault
        if (fault.wait or 0) > LONGEST_RETRY_AFTER:
            return Permanent(
                fault.cause,
                f"the server asks to wait {fault.wait:,.0f} s ({fault.message}). Run the same command then.",
            )
        if fault.cause == "rate_limit":
            self._refusals += self._gate.slow_down(fault.wait)
            if self._refusals > MAX_PAUSES:
                return Permanent(
                    fault.cause,
                    f"the rate limit does not lift ({fault.message}). Set `rpm`, or run the same command later.",
                )
        return fault
