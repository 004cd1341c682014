"""A model in this process. Such judges take turns, so one is in memory at a time."""

import asyncio
import gc
import os
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from judges.backends.base import FREE, Backend, Price, Reply, Request
from judges.backends.hub import model_folder
from judges.spec.errors import InputError
from judges.spec.judge import Judge
from judges.spec.options import option

if TYPE_CHECKING:
    from judges.backends.local_model import LocalModel


def require(extra: str, *modules: str) -> None:
    if not all(find_spec(module) for module in modules):
        if request := os.environ.get("JUDGES_EXTRA_FILE"):  # start.py installs the extra, and runs the command again
            Path(request).write_text(extra)
            raise SystemExit(2)
        raise InputError(
            f'This needs the [{extra}] extra. In the project\'s folder, run: pip install ".[{extra}]". '
            f"Or name a server with {option('judge')} or {option('panel')}."
        )


class Embedded(Backend):
    endpoint = turn = "this process"
    slots = 1
    in_process = True
    enforces_schema = True
    exact_probabilities = True

    def __init__(self, judge: Judge) -> None:
        require("local", "torch", "transformers", "accelerate")
        super().__init__(judge)
        self._downloaded = False
        self._model: LocalModel | None = None
        self._thread = ThreadPoolExecutor(1)

    @classmethod
    def serves(cls, judge: Judge) -> bool:
        return judge.model.startswith("local/")

    @classmethod
    def listed_price(cls, judge: Judge) -> Price | None:
        return FREE

    async def open(self, room: int) -> None:
        if not self._downloaded:
            await asyncio.to_thread(model_folder, self.judge.model.removeprefix("local/"))
            self._downloaded = True

    def _complete(self, request: Request) -> Reply:
        from judges.backends.local_model import LocalModel  # imports torch, an optional extra

        self._model = self._model or LocalModel(self.judge)
        return self._model.complete(request)

    async def complete(self, request: Request) -> Reply:
        return await asyncio.wrap_future(self._thread.submit(self._complete, request))

    async def rest(self) -> None:
        self._model = None
        gc.collect()
