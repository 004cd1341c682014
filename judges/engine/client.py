"""One judge's calls: each is asked until it has a valid answer or a named failure."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from judges.backends.base import Message, Request, Setting
from judges.backends.faults import Fault, Permanent, Refused, Transient
from judges.engine.call import Calls, Remedy, Unreadable, Value
from judges.engine.negotiation import MENDABLE, Negotiation, refusal_note, settings_in, smaller_rooms
from judges.engine.outcome import Answered, Job, Tally
from judges.engine.sender import Caller, Sender, Sent
from judges.spec.causes import Cause
from judges.spec.errors import log

ASKS = 3  # for a valid answer
RATE_LIMIT_ROUNDS = 3  # of tries for one item, while the server takes neutral requests
_ECHO = 2000  # characters of an invalid reply that go back to the judge


class Client:
    """It lasts as long as the engine, and so does what it learns about its server."""

    def __init__(self, label: str, sender: Sender, needs_limit: bool) -> None:
        self.label = label
        self.sender = sender
        self.judge = sender.backend.judge
        self._needs_limit = needs_limit
        self._refused: frozenset[Setting] = frozenset()
        self._rooms: dict[int, int] = {}  # the max_tokens that the server takes, by the one that was wanted
        self._negotiating = asyncio.Lock()
        self._negotiated_at = 0.0
        self._hopeless: Permanent | None = None

    async def ask(self, job: Job[Value], key: str, tally: Tally) -> Answered[Value]:
        """Raises a `Fault` where there is no answer."""
        call = job.calls.make(key)
        caller = Caller(tally, partial(job.sink.attempted, key))
        request = self._request(job.calls, call.messages)
        sends: list[Sent] = []
        while True:
            request, sent = await self._send(job, request, caller)
            sends.append(sent)
            if sent.reply.served:
                tally.served.add(sent.reply.served)
            _check_room(sent, request, job.calls.max_tokens)
            try:
                value = call.read(sent.reply)
            except Unreadable as unreadable:
                if len(sends) == ASKS or unreadable.remedy == Remedy.NONE:
                    raise _given_up(unreadable, request) from None
                request = _amended(request, sent.reply.text, unreadable)
                continue
            refused = request.dropped & settings_in(replace(request, schema=job.calls.schema), self.judge)
            tally.refused |= refused
            return Answered(
                value,
                _total(sent.reply.input_tokens for sent in sends),
                _total(sent.reply.output_tokens for sent in sends),
                round(sum(sent.milliseconds for sent in sends), 1),
                refused - {Setting.MAX_TOKENS},  # the limit's name cannot change an answer
            )

    async def still_refused(self, job: Job[Any], settings: frozenset[Setting], tally: Tally) -> frozenset[Setting]:
        """Which of these settings the server refuses now. That costs nothing if it has not changed."""
        neutral = self._request(job.calls, job.calls.neutral)
        refused = set(settings)
        for setting in sorted(settings):
            request = replace(neutral, dropped=neutral.dropped | (refused - {setting}))
            if await self._trial(job, tally, request) is None:
                refused.remove(setting)
        return frozenset(refused)

    def _request(self, calls: Calls[Any], messages: list[Message]) -> Request:
        """The request for some messages, by what is known of the server now."""
        dropped = self._refused if self.judge.use_strict_schema else self._refused | {Setting.JSON_SCHEMA}
        room = calls.max_tokens
        if room <= self.sender.backend.thinking_tokens:
            room += self.sender.backend.thinking_tokens
        probabilities = self.judge.probabilities and calls.schema is not None
        room = self._rooms.get(calls.max_tokens, room)
        return Request(messages, calls.schema, room, dropped, calls.uncached, probabilities)

    async def _send(self, job: Job[Any], request: Request, caller: Caller) -> tuple[Request, Sent]:
        """Send a request, and look into a refusal. Returns the request that was taken in the end, and its reply."""
        rounds = 0
        while True:
            known = self._knowledge()
            try:
                return request, await self.sender.send(request, caller)
            except Transient as fault:
                rounds += 1
                if fault.cause != Cause.RATE_LIMIT or caller.tally.stopped:
                    raise
                await self._negotiate(job, caller.tally, known)
                if rounds == RATE_LIMIT_ROUNDS:
                    raise Refused(
                        fault.cause, f"the server takes other requests, and not this: {fault.message}"
                    ) from None
            except Refused as refusal:
                await self._negotiate(job, caller.tally, known)
                current = self._request(job.calls, request.messages)
                if self._knowledge() == known and request.dropped == current.dropped:
                    return await self._send_with_less_room(request, refusal, caller)
                request = replace(current, schema=request.schema)

    async def _send_with_less_room(self, request: Request, refusal: Refused, caller: Caller) -> tuple[Request, Sent]:
        """The server takes a neutral request, so the item is at fault. It may fit beside a shorter reply."""
        if refusal.cause in MENDABLE and Setting.TOKEN_LIMIT not in request.dropped:
            for room in smaller_rooms(request.max_tokens):
                smaller = replace(request, max_tokens=room)
                with suppress(Refused):
                    return smaller, await self.sender.send(smaller, caller)
        raise refusal

    def _knowledge(self) -> tuple[frozenset[Setting], dict[int, int]]:
        return self._refused, dict(self._rooms)

    async def _negotiate(self, job: Job[Any], tally: Tally, known: object) -> None:
        """Learn whether the judge is at fault. Calls that were refused together share one experiment."""
        refused_at = time.perf_counter()
        async with self._negotiating:
            if self._knowledge() != known:
                return
            if self._negotiated_at < refused_at:
                started_at = time.perf_counter()
                try:
                    await self._learn(job, tally)
                except Permanent as fault:
                    if fault is tally.stopped:  # that is this command's own end, and says nothing of the server
                        raise
                    self._hopeless, self._negotiated_at = fault, time.perf_counter()
                else:
                    self._hopeless, self._negotiated_at = None, started_at
            if self._hopeless:
                raise self._hopeless

    async def _learn(self, job: Job[Any], tally: Tally) -> None:
        wanted = self._request(job.calls, job.calls.neutral)
        negotiation = Negotiation(wanted, self.judge, partial(self._trial, job, tally), self._needs_limit)
        taken = await negotiation.settle()
        for setting in sorted(taken.dropped - wanted.dropped):
            log.warning("%s: %s", self.label, refusal_note(setting))
        self._refused |= taken.dropped - wanted.dropped
        if taken.max_tokens != wanted.max_tokens:
            self._rooms[job.calls.max_tokens] = taken.max_tokens
            said = f"The server refused {wanted.max_tokens:,} tokens for a reply, so this judge asks for"
            log.warning("%s: %s %s.", self.label, said, f"{taken.max_tokens:,}")

    async def _trial(self, job: Job[Any], tally: Tally, request: Request) -> Refused | None:
        try:
            await self.sender.send(request, Caller(tally, partial(job.sink.attempted, None), neutral=True))
        except Refused as refusal:
            return refusal
        return None


def _check_room(sent: Sent, request: Request, wanted_room: int) -> None:
    """A reply that was cut short of the room that the judge should have had is no answer of the judge's."""
    if sent.reply.finish == "length" and request.max_tokens < wanted_room:
        fix = "Give the model a larger context, or set `scores_only`."
        raise Fault(Cause.CONTEXT, f"the server left room for {request.max_tokens:,} tokens, and cut the reply. {fix}")


def _total(counts: Iterable[int | None]) -> int | None:
    total = 0
    for tokens in counts:
        if tokens is None:
            return None
        total += tokens
    return total


def _given_up(unreadable: Unreadable, request: Request) -> Fault:
    message = unreadable.problem
    if unreadable.cause == Cause.MAX_TOKENS:
        message += f" ({request.max_tokens:,}). Raise `max_tokens`, or set `scores_only`."
    return Fault(unreadable.cause, message)


def _amended(request: Request, text: str, unreadable: Unreadable) -> Request:
    """The next request. It always differs from the last, since a judge at temperature 0 would repeat itself."""
    if unreadable.remedy == Remedy.NO_SCHEMA and request.schema:
        return replace(request, schema=None)
    if unreadable.remedy == Remedy.MORE_ROOM:
        return replace(request, max_tokens=request.max_tokens * 2)
    echo = {"role": "assistant", "content": text.strip()[:_ECHO] or "(nothing)"}
    correction = f"That reply cannot be used: {unreadable.problem}. Answer again, with only the JSON object."
    return replace(request, messages=[*request.messages, echo, {"role": "user", "content": correction}])
