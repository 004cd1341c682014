"""One judge's calls: each is asked until it has a valid answer or a named failure."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from judges.backends.base import Request
from judges.backends.faults import STEPS, Fault, Permanent, Refused, Transient
from judges.engine.call import Batch, Call, Job, Unreadable
from judges.engine.sender import Sender
from judges.spec.errors import log
from judges.spec.judge import DEFAULT_MAX_TOKENS, Judge
from judges.study.records import now

ASKS = 3  # for a valid answer
FAILURES_IN_A_ROW = 20
SOLO_SECONDS = 1.0
_ECHO = 2000  # characters of an invalid reply that go back to the judge


@dataclass
class Tally:
    """What one command did for one judge."""

    planned: int = 0
    reused: int = 0
    answered: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)  # a message for each cause
    stopped: Fault | None = None
    served: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def failed(self) -> int:
        return self.failures.total()


class Lane:
    def __init__(self, label: str, judge: Judge, sender: Sender) -> None:
        self.label, self.judge, self.sender = label, judge, sender
        self.tally = Tally()
        self._dropped = frozenset(() if judge.use_strict_schema else ("json_schema",))
        self._streak = self._refused = 0

    def stop(self, fault: Fault) -> None:
        if self.sender.halt is None:
            self.sender.halt = self.tally.stopped = Permanent(fault.cause, fault.message)
            log.error("%s stopped: %s", self.label, fault.message)

    async def open(self, batch: Batch) -> None:
        # Two bytes a token leaves room for scripts that tokenize badly.
        room = max(job.longest for job, _ in batch) // 2 + (self.judge.max_tokens or DEFAULT_MAX_TOKENS)
        try:
            await self.sender.open(room)
        except Fault as fault:
            self.stop(fault)

    async def work(self, batch: Batch) -> None:
        queue = ((job, key) for job, keys in batch for key in keys)
        async with asyncio.TaskGroup() as workers:
            first = workers.create_task(self._drain(queue))
            # The first call goes alone for a moment, so that a wrong key costs one call and not a full set.
            answered = workers.create_task(self.sender.answered.wait())
            await asyncio.wait([first, answered], timeout=SOLO_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            answered.cancel()
            for _ in range(
                min(self.judge.concurrency or self.sender.backend.slots, sum(len(keys) for _, keys in batch)) - 1
            ):
                workers.create_task(self._drain(queue))

    async def _drain(self, queue: Iterator[tuple[Job, str]]) -> None:
        while self.sender.halt is None and (entry := next(queue, None)):
            job, key = entry
            try:
                fields = await self._ask(job, key, job.call(key))
            except Permanent as fault:
                self.stop(fault)
            except Fault as fault:
                self._failed(job, key, fault)
            else:
                about = {"item_id": key, "judge_model": self.label, "task": job.task}
                job.file.add(about | fields | {"timestamp": now(), "error": None, "fingerprint": job.wanted[key]})
                job.done.add(key)
                self.tally.answered += 1
                self._streak = 0

    def _failed(self, job: Job, key: str, fault: Fault) -> None:
        about = {"item_id": key, "judge_model": self.label, "task": job.task, "fingerprint": job.wanted[key]}
        job.file.add_failure(about | {"cause": fault.cause, "message": fault.message, "timestamp": now()})
        self.tally.failures[fault.cause] += 1
        self.tally.examples.setdefault(fault.cause, fault.message)
        # Bad replies to some items say nothing of the rest, unless this judge has never given a good one.
        self._streak += isinstance(fault, Transient) or (not job.done and fault.cause not in ("context", "filtered"))
        if fault.cause == "unreachable":
            self.stop(fault)
        elif self._streak >= FAILURES_IN_A_ROW:
            self.stop(Fault(fault.cause, f"{self._streak} calls in a row failed. The last: {fault.message}"))

    async def _ask(self, job: Job, key: str, call: Call) -> dict[str, Any]:
        limit = call.max_tokens or self.judge.max_tokens or DEFAULT_MAX_TOKENS
        request = Request(
            call.messages,
            call.schema,
            limit,
            self._dropped,
            call.uncached,
            self.judge.probabilities and bool(call.schema),
        )
        replies, milliseconds = [], 0.0
        while True:
            try:
                sent = await self.sender.send(job, key, request)
            except Refused as refusal:
                request = replace(request, dropped=self._step_down(request, refusal))
                continue
            reply = sent.reply
            replies.append(reply)
            milliseconds += sent.milliseconds
            self._learn(request, reply.served)
            try:
                return call.read(reply) | {
                    "input_tokens": _total([r.input_tokens for r in replies]),
                    "output_tokens": _total([r.output_tokens for r in replies]),
                    "latency_ms": round(milliseconds, 1),
                }
            except Unreadable as bad:
                if len(replies) == ASKS or bad.remedy == "none":
                    fix = f" ({request.max_tokens:,}). Raise `max_tokens`, or set `scores_only`." * (
                        bad.cause == "max_tokens"
                    )
                    raise Fault(bad.cause, bad.problem + fix) from None
                request = _amended(request, reply.text, bad)

    def _step_down(self, request: Request, refusal: Refused) -> frozenset[str]:
        """Give up the feature that the server blames. If it blames none and has never answered, try each in turn."""
        dropped = request.dropped | self._dropped
        if dropped != request.dropped:  # another call has found the way meanwhile
            return dropped
        unused = set() if request.schema else {"json_schema", "json_object"}
        if self.sender.budget:
            unused.add("token_limit")  # with no limit, no cost is bounded
        blind = () if self.sender.answered.is_set() or refusal.cause == "context" else STEPS
        step = next((f for f in (*refusal.blamed, *blind) if f not in dropped and f not in unused), None)
        if step is not None:
            return dropped | {step}
        self._refused += 1
        if blind and self._refused >= 3:
            raise Permanent(
                refusal.cause,
                f"the server refuses even the plainest request ({refusal.message}). Check the model's name and"
                " settings.",
            )
        raise refusal

    def _learn(self, request: Request, served: str | None) -> None:
        if served:
            self.tally.served.add(served)
        if not request.dropped <= self._dropped:
            for feature, (_, instead) in STEPS.items():
                if feature in request.dropped - self._dropped:
                    self.tally.notes.append(f"The server refused {feature}, so this judge {instead}.")
                    log.warning("%s: %s", self.label, self.tally.notes[-1])
            self._dropped |= request.dropped


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(n or 0 for n in counts)


def _amended(request: Request, text: str, bad: Unreadable) -> Request:
    """The next request. It always differs from the last, since a judge at temperature 0 would repeat itself."""
    if bad.remedy == "no_schema" and request.schema:
        return replace(request, schema=None)
    if bad.remedy == "more_room":
        return replace(request, max_tokens=request.max_tokens * 2)
    correction = f"That reply cannot be used: {bad.problem}. Answer again, with only the JSON object."
    echo = text.strip()[:_ECHO] or "(nothing)"
    return replace(
        request,
        messages=[*request.messages, {"role": "assistant", "content": echo}, {"role": "user", "content": correction}],
    )
