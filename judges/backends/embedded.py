"""A model in this process. Such judges take turns, so one is in memory at a time."""

import asyncio
import gc
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from judges.backends.base import FREE, Backend, Price, Reply, Request
from judges.backends.hub import model_folder
from judges.backends.memory import release_freed_memory
from judges.backends.stepping import SteppedModel
from judges.common.errors import InputError
from judges.common.options import option
from judges.spec.judge import Judge


def require(extra: str, *modules: str, instead: str = "") -> None:
    if not all(find_spec(module) for module in modules):
        if request := os.environ.get("JUDGES_EXTRA_FILE"):  # start.py installs the extra, and runs the command again
            Path(request).write_text(extra)
            raise SystemExit(2)
        raise InputError(
            f'This needs the [{extra}] extra. In the project\'s folder, run: pip install ".[{extra}]". '
            + (instead or f"Or name a server with {option('judge')} or {option('panel')}.")
        )


def require_local(instead: str = "") -> None:
    require("local", "torch", "transformers", "accelerate", "onnx", "onnxruntime", "psutil", instead=instead)


def _load(judge: Judge, folder: Path | None = None) -> SteppedModel:
    from judges.backends.local.model import LocalModel

    return LocalModel(judge, folder or model_folder(judge))


def refuse_idle_settings(judge: Judge, on_ray: bool) -> None:
    """Refuse a setting that would have no effect on an embedded model."""
    has_timeout = judge.timeout != Judge.model_fields["timeout"].default
    for setting, is_set, why in (
        ("reasoning_effort", judge.reasoning_effort and not judge.must_not_think, "answers without thinking"),
        ("use_strict_schema", not judge.use_strict_schema, "is always held to the schema"),
        ("api_key", judge.api_key, "needs no key, and a download uses the hub's HF_TOKEN"),
        ("take_turns", not judge.take_turns, "always waits its turn"),
        ("timeout", has_timeout and not on_ray, f"has no time limit without {option('ray')}"),
    ):
        if is_set:
            raise InputError(
                f"`{setting}` cannot take effect for {judge.model}, since an embedded model {why}. "
                "Remove the setting, or put the model on a server."
            )


class Embedded(Backend):
    endpoint = "this process"
    turn: str | None = endpoint
    slots = 1
    in_process = True
    enforces_schema = True
    exact_probabilities = True

    def __init__(self, judge: Judge) -> None:
        self.require_libraries(judge)
        super().__init__(judge)
        self._folder: Path | None = None
        self._model: SteppedModel | None = None
        self._thread = ThreadPoolExecutor(1)  # everything that touches the model runs here, in the order it was asked
        self._pass: asyncio.Future[None] | None = None

    @classmethod
    def serves(cls, judge: Judge) -> bool:
        return judge.is_embedded

    @classmethod
    def listed_price(cls, judge: Judge) -> Price | None:
        return FREE

    @classmethod
    def require_libraries(cls, judge: Judge) -> None:
        require_local()

    @classmethod
    def loader(cls, judge: Judge) -> Callable[[], SteppedModel]:
        """What loads the judge's model in another process."""
        return partial(_load, judge.public())

    async def open(self, room: int) -> None:
        self._folder = self._folder or await asyncio.to_thread(model_folder, self.judge)

    def _load(self) -> SteppedModel:
        return _load(self.judge, self._folder)

    def _begin(self, request: Request, reply: Future[Reply]) -> None:
        self._model = self._model or self._load()
        self._model.begin(request, reply)

    def _step(self) -> None:
        if model := self._model:
            model.step()

    async def complete(self, request: Request) -> Reply:
        """Each call asks for passes until it has its reply. A pass serves the other open calls too."""
        reply: Future[Reply] = Future()
        loop = asyncio.get_running_loop()
        try:
            await loop.run_in_executor(self._thread, self._begin, request, reply)
            while not reply.done():
                if self._pass is None or self._pass.done():
                    self._pass = loop.run_in_executor(self._thread, self._step)
                await asyncio.shield(self._pass)
            return reply.result()
        finally:
            reply.cancel()

    async def rest(self) -> None:
        self._model = None
        gc.collect()
        release_freed_memory()


class EmbeddedEightBit(Embedded):
    slots = 16  # its calls share their passes

    @classmethod
    def serves(cls, judge: Judge) -> bool:
        return judge.precision == "int8"
