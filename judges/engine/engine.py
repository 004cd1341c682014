"""The one loop that talks to models: every judge side by side, but for those that must take turns."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from typing import Self

from judges.backends.choose import backend_for
from judges.backends.faults import Permanent
from judges.backends.prices import price_of
from judges.engine.call import Batch, Job
from judges.engine.lane import Lane, Tally
from judges.engine.limits import Budget, Gate
from judges.engine.progress import show_progress
from judges.engine.sender import Sender
from judges.spec.errors import InputError, log, some
from judges.spec.judge import Judge

GRACE_SECONDS = 5.0


class Engine:
    def __init__(self, judges: Mapping[str, Judge], budget: Budget | None = None, ray: str | None = None) -> None:
        """Check what can be checked without a call. Use the engine in `async with`."""
        if budget and (unknown := [label for label, judge in judges.items() if price_of(judge) is None]):
            raise InputError(
                f"--budget needs every price, and that of {some(unknown)} is unknown. In the panel file, give "
                "`price: [input, output]` in dollars per million tokens, or `price: [0, 0]` for a server of your own."
            )
        if ray and not any(judge.route == "embedded" for judge in judges.values()):
            raise InputError("--ray runs embedded judges (local/HUB_ID), and this panel has none.")
        gates: defaultdict[str, Gate] = defaultdict(Gate)
        self._lanes = {}
        for label, judge in judges.items():
            backend = backend_for(judge, ray)
            self._lanes[label] = Lane(label, judge, Sender(judge, backend, gates[backend.endpoint], budget))
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._last_turn: dict[str, Lane] = {}

    @property
    def tallies(self) -> dict[str, Tally]:
        return {label: lane.tally for label, lane in self._lanes.items()}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for lane in reversed(self._lanes.values()):
            await lane.sender.backend.close()

    async def run(self, batch: Batch) -> None:
        """Ask for each key that has no record yet. Failures are stored and tallied, not raised."""
        work: defaultdict[str, list[tuple[Job, list[str]]]] = defaultdict(list)
        for job, keys in batch:
            missing, tally = job.missing(keys), self._lanes[job.judge].tally
            tally.reused += len(keys) - len(missing)
            tally.planned += len(missing)
            if missing and not tally.stopped:
                work[job.judge].append((job, missing))
        if not work:
            return
        progress = asyncio.create_task(show_progress({label: self._lanes[label].tally for label in work}))
        running = asyncio.create_task(self._run(work))
        try:
            await asyncio.shield(running)
        except asyncio.CancelledError:
            # Replies on their way are paid for, so give them a moment.
            log.warning("Stopping. Calls in flight have %g s to finish.", GRACE_SECONDS)
            for lane in self._lanes.values():
                lane.sender.halt = lane.sender.halt or Permanent("interrupted", "interrupted")
            await asyncio.wait([running], timeout=GRACE_SECONDS)
            raise
        except ExceptionGroup as group:  # a full disk, say: one error tells it
            error: Exception = group
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            raise error from None
        finally:
            for task in (running, progress):
                task.cancel()
            await asyncio.gather(running, progress, return_exceptions=True)
            for job, _ in batch:
                job.file.close()

    async def _run(self, work: Mapping[str, Batch]) -> None:
        async with asyncio.TaskGroup() as lanes:
            for label, batch in work.items():
                lanes.create_task(self._take_turn(self._lanes[label], batch))

    async def _take_turn(self, lane: Lane, batch: Batch) -> None:
        await lane.open(batch)
        turn = lane.sender.backend.turn
        if turn is None or lane.tally.stopped:
            await lane.work(batch)
            return
        async with self._turns[turn]:
            if (last := self._last_turn.get(turn, lane)) is not lane:
                await last.sender.backend.rest()
            self._last_turn[turn] = lane
            await lane.work(batch)
