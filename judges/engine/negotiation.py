"""Learning by experiment what a server refuses. Every request here is neutral: it holds no item."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from judges.backends.base import FEW_LOGPROBS, Request, Setting
from judges.backends.faults import Permanent, Refused
from judges.engine.sender import Caller, Sender
from judges.spec.causes import Cause
from judges.spec.judge import Judge

LEAST_ROOM = 128
CONFIRMATIONS = 4  # a setting is given up only after this many more refusals, since a refusal may be a fluke

INSTEAD = {
    Setting.JSON_SCHEMA: "asks for JSON without a schema",
    Setting.JSON_OBJECT: "asks in plain text",
    Setting.SYSTEM: "puts the rubric in the user's message",
    Setting.TEMPERATURE: "leaves the temperature to the server",
    Setting.REASONING: "leaves reasoning to the server",
    Setting.LIMIT_NAME: "sends max_completion_tokens in place of max_tokens",
    Setting.TOKEN_LIMIT: "sends no limit on the reply's length",
    Setting.ALTERNATIVES: f"asks for {FEW_LOGPROBS} alternatives to each token",
}
# An error's words decide only which experiment comes first.
_HINTS = {
    Setting.ALTERNATIVES: "logprobs|top_n",
    Setting.TEMPERATURE: "temperature",
    Setting.SYSTEM: "system|developer|role",
    Setting.JSON_SCHEMA: "format|schema|json|structured",
    Setting.JSON_OBJECT: "format|json",
}
_ABOUT_ROOM = "token|context|budget"
# Where a server takes either of two settings and not both, the earlier one is kept.
_MOST_VALUED_FIRST = (
    Setting.REASONING,
    Setting.JSON_OBJECT,
    Setting.JSON_SCHEMA,
    Setting.SYSTEM,
    Setting.TEMPERATURE,
    Setting.ALTERNATIVES,
    Setting.LIMIT_NAME,
)


def refusal_note(setting: Setting) -> str:
    return f"The server refused {setting}, so this judge {INSTEAD[setting]}."


def smaller_rooms(max_tokens: int) -> Iterator[int]:
    while (max_tokens := max_tokens // 2) >= LEAST_ROOM:
        yield max_tokens


def settings_in(request: Request, judge: Judge) -> set[Setting]:
    """The settings that a request of this kind has, before any is dropped."""
    used = {Setting.TEMPERATURE, Setting.LIMIT_NAME, Setting.TOKEN_LIMIT}
    if request.schema:
        used.add(Setting.JSON_OBJECT)
    if request.schema and judge.use_strict_schema:
        used.add(Setting.JSON_SCHEMA)
    if request.messages[0]["role"] == "system":
        used.add(Setting.SYSTEM)
    if judge.reasoning_effort or judge.disable_thinking:
        used.add(Setting.REASONING)
    if request.probabilities:
        used.add(Setting.ALTERNATIVES)
    return used


def _without(request: Request, *settings: Setting) -> Request:
    return replace(request, dropped=request.dropped.union(settings))


def _with(request: Request, setting: Setting) -> Request:
    return replace(request, dropped=request.dropped - {setting})


class Negotiation:
    """Finds the request nearest to `wanted` that a server takes."""

    def __init__(self, wanted: Request, sender: Sender, caller: Caller) -> None:
        self._wanted = wanted
        self._send = partial(sender.send, caller=caller)
        self._judge = caller.job.calls.judge
        self._droppable = settings_in(wanted, self._judge) - wanted.dropped
        if sender.budget:  # the limit on the reply's length bounds its cost
            self._droppable.discard(Setting.TOKEN_LIMIT)

    async def settle(self) -> Request:
        """The request that the server takes. Raises `Permanent` if it takes none."""
        try:
            await self._send(self._wanted)
            return self._wanted
        except Refused as refused:
            refusal = refused
        if refusal.mendable:
            for request in self._variations(refusal.message):
                if await self._takes(request, tries=1):
                    return self._acceptable(await self._best_room(await self._restore(request)), refusal)
            if self._wanted.probabilities:
                plainest = replace(_without(self._wanted, *self._droppable), probabilities=False)
                if await self._takes(plainest, tries=1):
                    said = f"the server gives no token probabilities ({refusal.said}). Remove `probabilities: true`."
                    raise Permanent(Cause.PROBABILITIES, said)
        raise _hopeless(refusal)

    def _acceptable(self, taken: Request, refusal: Refused) -> Request:
        """Only a default may be given up, and no setting that the judge's entry asks for."""
        judge = self._judge
        asked_for = (
            # Where a judge must not think, each of its replies is checked, so the server need not be told.
            (Setting.REASONING, "`reasoning_effort`", judge.reasoning_effort and not judge.must_not_think),
            (Setting.TEMPERATURE, "`temperature`", judge.temperature),
            (Setting.TOKEN_LIMIT, "`max_tokens`", judge.max_tokens),
        )
        if names := " and ".join(name for setting, name, is_set in asked_for if is_set and setting in taken.dropped):
            said = f"the server refuses {names} ({refusal.said}). Change or remove that in the judge's entry."
            raise Permanent(Cause.REFUSED, said)
        return taken

    async def _takes(self, request: Request, tries: int = CONFIRMATIONS) -> bool:
        for _ in range(tries):
            with suppress(Refused):
                await self._send(request)
                return True
        return False

    def _variations(self, error: str) -> Iterator[Request]:
        """First one change at a time, the least harmful first. Then all of them at once."""
        wanted = self._wanted
        least_room = min(smaller_rooms(wanted.max_tokens), default=wanted.max_tokens)
        changes = []
        for setting, words in _HINTS.items():
            if setting == Setting.JSON_OBJECT and setting in self._droppable:
                changes.append((words, _without(wanted, Setting.JSON_SCHEMA, setting)))
            elif setting in self._droppable:
                changes.append((words, _without(wanted, setting)))
        changes.append((_ABOUT_ROOM, replace(wanted, max_tokens=least_room)))
        changes.append((_ABOUT_ROOM, replace(wanted, max_tokens=2 * wanted.max_tokens)))  # room for thinking
        # The limit's other name comes after its size: a server that does not know that name takes it as no limit.
        if Setting.LIMIT_NAME in self._droppable:
            changes.append((_ABOUT_ROOM, _without(wanted, Setting.LIMIT_NAME)))
        changes.sort(key=lambda change: not re.search(change[0], error, re.IGNORECASE))
        yield from (request for _, request in changes)
        plainest = _without(wanted, *self._droppable)
        yield plainest
        if Setting.TOKEN_LIMIT not in plainest.dropped:
            yield replace(_with(plainest, Setting.LIMIT_NAME), max_tokens=least_room)

    async def _restore(self, request: Request) -> Request:
        """Put back each setting that the server takes after all."""
        for setting in _MOST_VALUED_FIRST:
            if setting in request.dropped - self._wanted.dropped and await self._takes(_with(request, setting)):
                request = _with(request, setting)
        return request

    async def _best_room(self, request: Request) -> Request:
        """Where the limit on the reply was changed or dropped, find the limit nearest to the wanted one."""
        wanted = self._wanted.max_tokens
        unlimited = Setting.TOKEN_LIMIT in request.dropped - self._wanted.dropped
        if request.max_tokens == wanted and not unlimited:
            return request
        namings = [_with(request, Setting.TOKEN_LIMIT)]
        if unlimited:  # while there was no limit, its name was not put to the test
            namings.append(_without(namings[0], Setting.LIMIT_NAME))
        for named in namings:
            for room in (wanted, *smaller_rooms(wanted), 2 * wanted):
                candidate = replace(named, max_tokens=room)
                if candidate == request or await self._takes(candidate, CONFIRMATIONS if room == wanted else 1):
                    return candidate
        return request


def _hopeless(refusal: Refused) -> Permanent:
    if refusal.cause == Cause.REFUSED:
        fix = "Check the model's name and settings, and the account."
        return Permanent(refusal.cause, f"the server refuses even the plainest request ({refusal.message}). {fix}")
    if refusal.cause in (Cause.CONTEXT, Cause.FILTERED, Cause.TOO_LARGE):
        return Permanent(refusal.cause, f"even with no item in it, {refusal.message}")
    return Permanent(refusal.cause, refusal.message)
