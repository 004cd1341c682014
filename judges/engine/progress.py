"""Progress on standard error: a bar per judge in a terminal, and a line now and then in a log."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from datetime import timedelta

from judges.common.errors import log, one_line
from judges.engine.outcome import Tally

QUIET_SECONDS = 1  # a batch that is over by then shows nothing
LOG_SECONDS = 30


class Progress:
    """Shows one batch at a time, since a terminal has room for one set of bars."""

    def __init__(self) -> None:
        self._screen = asyncio.Lock()

    @asynccontextmanager
    async def showing(self, tallies: Mapping[str, Tally]) -> AsyncIterator[None]:
        task = asyncio.create_task(self._show(tallies))
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _show(self, tallies: Mapping[str, Tally]) -> None:
        await asyncio.sleep(QUIET_SECONDS)
        async with self._screen:
            await (_draw_bars(tallies) if sys.stderr.isatty() else _log_lines(tallies))


class _Pace:
    def __init__(self) -> None:
        self._first: dict[str, tuple[float, int]] = {}

    def describe(self, label: str, tally: Tally) -> str:
        done = tally.answered + tally.failed
        text = f"{done:,}/{tally.planned:,}, {tally.failed:,} failed"
        if tally.stopped:
            return f"{text}, stopped"
        if not done or not tally.not_asked:
            return text
        now = time.monotonic()
        since, before = self._first.setdefault(label, (now, done))  # waiting for a turn is not part of the pace
        if done == before:
            return text
        rate = (done - before) / (now - since)
        speed = f"{rate:,.1f} calls/s" if rate >= 1 else f"{1 / rate:,.1f} s/call"
        return f"{text}, {speed}, {timedelta(seconds=round(tally.not_asked / rate))} left"


async def _log_lines(tallies: Mapping[str, Tally]) -> None:
    pace = _Pace()
    while True:
        for _ in range(LOG_SECONDS):
            lines = {label: pace.describe(label, tally) for label, tally in tallies.items() if tally.not_asked}
            await asyncio.sleep(1)
        for label, line in lines.items():
            log.info("%s: %s", label, line)


async def _draw_bars(tallies: Mapping[str, Tally]) -> None:
    from rich import progress  # here, so that it does not hold up the first request
    from rich.console import Console

    pace = _Pace()
    name = progress.TextColumn("{task.description}", markup=False)
    state = progress.TextColumn("{task.fields[state]}")
    console = Console(stderr=True)
    with progress.Progress(
        name, progress.BarColumn(20), state, console=console, transient=True, auto_refresh=False, redirect_stdout=False
    ) as bars:
        rows = {label: bars.add_task(one_line(label)[-40:], state="") for label in tallies}
        while True:
            for label, tally in tallies.items():
                done = tally.answered + tally.failed
                bars.update(rows[label], total=tally.planned, completed=done, state=pace.describe(label, tally))
            bars.refresh()
            await asyncio.sleep(0.25)
