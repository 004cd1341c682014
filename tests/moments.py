"""Events that put a test's threads, event loops and servers in order, so that no test has to sleep."""

import asyncio
import itertools
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

PATIENCE = 120  # seconds; only a test that is failing waits so long


class Moment:
    """Something that happens once. A thread waits for it with `wait()`, and any event loop with `await`."""

    def __init__(self):
        self._future = Future()
        self._future.set_running_or_notify_cancel()  # so that a waiter that is cancelled does not cancel it

    def set(self):
        with suppress(InvalidStateError):
            self._future.set_result(None)

    def wait(self):
        self._future.result(PATIENCE)

    def __await__(self):
        return asyncio.wait_for(asyncio.wrap_future(self._future), PATIENCE).__await__()


async def all_of(*moments):
    for moment in moments:
        await moment


def called(monkeypatch, owner, name, times=1):
    """The moment when a function has been called so many times. It still does its work."""
    moment, function, calls = Moment(), getattr(owner, name), itertools.count(1)

    def counted(*arguments, **options):
        if next(calls) == times:
            moment.set()
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, counted)
    return moment


def said_until(process, words):
    """What a process writes to stderr, up to the line with these words or to its end."""
    said = ""
    while words not in said and (line := process.stderr.readline()):
        said += line
    return said
