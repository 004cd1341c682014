"""A plain function for each async one, which also works inside a notebook's running event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from judges.items.frames import fetched

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def result_of(future: Future[Returned]) -> Returned:
    """Ctrl-C does not end a wait that has no time limit, on Windows or once polars has set its signal handler."""
    while not future.done():
        wait([future], timeout=0.05)
    return future.result()


def _in_a_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def blocking(function: Callable[Arguments, Coroutine[Any, Any, Returned]]) -> Callable[Arguments, Returned]:
    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        if not _in_a_loop():
            return asyncio.run(function(*args, **kwargs))
        work = function(*map(fetched, args), **{name: fetched(value) for name, value in kwargs.items()})
        loop = asyncio.new_event_loop()
        task = loop.create_task(work)
        try:
            with ThreadPoolExecutor(1) as thread:
                try:
                    return result_of(thread.submit(loop.run_until_complete, task))
                finally:
                    loop.call_soon_threadsafe(task.cancel)  # an interrupted cell must stop the calls too
        finally:
            loop.close()

    call.__name__ = call.__qualname__ = function.__name__.removeprefix("a")
    return call
