"""What holds a call back: an endpoint's rate limit, a judge's own rate, and the budget."""

import asyncio
import math
import time

from asyncio_throttle.throttler import Throttler

from judges.backends.faults import Permanent


class Gate:
    """Shared by the calls to one endpoint. After a 429 they all wait, then return a few at a time."""

    def __init__(self) -> None:
        self._open_at = 0.0
        self._window = math.inf
        self._active = 0
        self._pauses = 0
        self._freed = asyncio.Event()

    async def wait_out_pause(self) -> None:
        while (wait := self._open_at - time.monotonic()) > 0:
            await asyncio.sleep(wait)

    async def __aenter__(self) -> None:
        await self.wait_out_pause()
        while self._active + 1 > self._window:
            self._freed.clear()
            await self._freed.wait()
            await self.wait_out_pause()
        self._active += 1

    async def __aexit__(self, *_: object) -> None:
        self._active -= 1
        self._freed.set()

    def slow_down(self, seconds: float | None) -> bool:
        """Pause. Returns whether this is a new pause: calls that were in flight together count as one refusal."""
        now = time.monotonic()
        if new := now >= self._open_at:
            self._window = max(1, min(self._window, self._active) / 2)
            self._pauses += 1
        wait = min(0.25 * 2 ** min(self._pauses, 10), 30) if seconds is None else max(seconds, 0.05)
        self._open_at = max(self._open_at, now + wait)
        return new

    def speed_up(self) -> None:
        self._window += 0.5
        self._pauses = 0


class Rate:
    """Requests spread evenly over the minute, since providers also enforce a limit over its parts."""

    def __init__(self, rpm: float) -> None:
        burst = max(1, int(rpm // 1200))
        period = 60 * burst / rpm
        self._throttler = Throttler(burst, period, retry_interval=min(period / 50, 0.1))
        self._queue = asyncio.Lock()

    async def wait(self, gate: Gate) -> None:
        async with self._queue:
            await self._throttler.acquire()  # type: ignore[no-untyped-call]
            await gate.wait_out_pause()


class Budget:
    """Each attempt first sets aside the most that it could cost, so calls in flight cannot pass the limit."""

    def __init__(self, limit: float, spent: float) -> None:
        self.limit, self.spent = limit, spent
        self._held = 0.0
        self._holders = 0
        self._settled = asyncio.Event()

    async def reserve(self, most: float) -> None:
        while most and self.spent + self._held + most > self.limit:
            if not self._holders or self.spent + most > self.limit:
                raise Permanent(
                    "budget",
                    f"the budget is reached: this study has spent ${self.spent:.4f} of ${self.limit:g}, and the next "
                    f"call could cost ${most:.4f}. Run again with a higher --budget, or lower `max_tokens`.",
                )
            self._settled.clear()
            await self._settled.wait()
        self._held += most
        self._holders += 1

    def settle(self, reserved: float, cost: float) -> None:
        self._holders -= 1
        self._held = self._held - reserved if self._holders else 0.0
        self.spent += cost
        self._settled.set()
