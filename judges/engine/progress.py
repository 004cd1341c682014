"""Progress on standard error: a bar per judge in a terminal, and a line now and then in a log."""

import asyncio
import sys
import time
from collections.abc import Mapping
from datetime import timedelta

from judges.engine.lane import Tally
from judges.spec.errors import log
from judges.spec.text import printable

LOG_SECONDS = 30


class _Pace:
    def __init__(self) -> None:
        self._first: dict[str, tuple[float, int]] = {}

    def describe(self, label: str, tally: Tally) -> str:
        done, now = tally.answered + tally.failed, time.monotonic()
        text = f"{done:,}/{tally.planned:,}, {tally.failed:,} failed"
        if tally.stopped or not done or done == tally.planned:
            return text + (", stopped" if tally.stopped else "")
        since, before = self._first.setdefault(label, (now, done))  # waiting for a turn is not part of the pace
        if done == before:
            return text
        rate = (done - before) / (now - since)
        speed = f"{rate:,.1f} calls/s" if rate >= 1 else f"{1 / rate:,.1f} s/call"
        return f"{text}, {speed}, {timedelta(seconds=round((tally.planned - done) / rate))} left"


async def show_progress(tallies: Mapping[str, Tally]) -> None:
    """Runs until it is cancelled."""
    pace = _Pace()
    if not sys.stderr.isatty():
        for second in range(1, sys.maxsize):
            await asyncio.sleep(1)
            for label, tally in tallies.items():
                line = pace.describe(label, tally)
                if second % LOG_SECONDS == 0 and tally.answered + tally.failed < tally.planned:
                    log.info("%s: %s", label, line)
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(20), TextColumn("{task.fields[state]}")
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bars:
        rows = {label: bars.add_task(printable(label)[-40:], state="") for label in tallies}
        while True:
            for label, tally in tallies.items():
                done = tally.answered + tally.failed
                bars.update(rows[label], total=tally.planned, completed=done, state=pace.describe(label, tally))
            bars.refresh()
            await asyncio.sleep(0.25)
