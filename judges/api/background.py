"""An engine that outlives one call of `Panel.score`, and that any thread or event loop can use."""

import asyncio
import os
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from judges.api.blocking import result_of
from judges.engine.engine import Engine
from judges.items.frames import PathLike
from judges.spec.served import Served

Returned = TypeVar("Returned")


class Background:
    """An engine on an event loop and a thread of its own."""

    def __init__(self, after: Future[None] | None, held: dict[str, Served], warned: set[str]) -> None:
        """Work waits until the panel's last engine is `closed`, since that may still be storing replies."""
        self.engine = Engine()
        self.held = held  # the model that first answered for each judge; calls with no study must get the same
        self.warned = warned  # the warnings about servers that have been logged, so that none is repeated
        self.closed: Future[None] = Future()
        self._turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closing = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, args=[after], name="judges", daemon=True)
        self._thread.start()

    def _serve(self, after: Future[None] | None) -> None:
        if after:
            after.result()
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._until_closed())
        finally:
            self.closed.set_result(None)

    async def _until_closed(self) -> None:
        async with self.engine:
            await self._closing.wait()
            await asyncio.gather(*self._tasks, return_exceptions=True)  # cancelled ones may still be storing replies

    def turn_at(self, study: PathLike) -> asyncio.Lock:
        """Calls use a study one at a time."""
        return self._turns[Path(study).resolve()]

    def submit(self, work: Callable[["Background"], Awaitable[Returned]]) -> Future[Returned]:
        """Start some work. Cancelling the future cancels it."""

        async def tracked() -> Returned:
            task = asyncio.current_task()
            assert task
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            return await work(self)

        return asyncio.run_coroutine_threadsafe(tracked(), self._loop)

    def close(self) -> None:
        """Blocks until the connections are closed."""
        self._loop.call_soon_threadsafe(self._closing.set)
        result_of(self.closed)
        self._thread.join()


class SharedBackground:
    """One `Background` for as long as anybody holds it, so that calls at the same time share its limits."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._held: dict[str, Served] = {}
        self._warned: set[str] = set()
        self._background: Background | None = None
        self._last_closed: Future[None] | None = None
        self._process = os.getpid()

    def hold(self) -> Background:
        with self._lock:
            if self._process != os.getpid():  # a fork leaves the threads behind
                self._process, self._background, self._last_closed = os.getpid(), None, None
            if self._background is None:
                self._background = Background(self._last_closed, self._held, self._warned)
                self._last_closed = self._background.closed
            self._holders += 1
            return self._background

    def run(self, work: Callable[[Background], Awaitable[Returned]]) -> Returned:
        future = None
        background = self.hold()
        try:
            future = background.submit(work)
            return result_of(future)
        finally:
            if future:
                future.cancel()  # after Ctrl-C
            self.release()

    async def arun(self, work: Callable[[Background], Awaitable[Returned]]) -> Returned:
        background = self.hold()
        try:
            return await asyncio.wrap_future(background.submit(work))
        finally:
            await self.arelease()

    def release(self) -> None:
        if last := self._let_go():
            last.close()

    async def arelease(self) -> None:
        if last := self._let_go():
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, last.close))

    def _let_go(self) -> Background | None:
        """Returns the background if nobody holds it any more."""
        with self._lock:
            self._holders -= 1
            if self._holders:
                return None
            last, self._background = self._background, None
            return last
