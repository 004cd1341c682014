"""An embedded model on a Ray cluster: one copy per worker. Ray places the workers and restarts them."""

import asyncio
import logging
import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

from judges.backends.base import Backend, Reply, Request
from judges.backends.embedded import Embedded, require
from judges.backends.faults import Fault, Permanent, Transient
from judges.backends.stepping import SteppedModel
from judges.common.errors import InputError
from judges.common.options import option
from judges.spec.causes import Cause
from judges.spec.judge import Judge

_RESTARTS = 10


def check_address(address: str) -> None:
    if address == "local":  # a Ray head looks up cloud metadata addresses, so starting one is left to the user
        raise InputError(
            f"{option('ray')} joins a cluster that runs already. Start one with `ray start --head`, then pass "
            f"{option('ray', 'auto')}."
        )


def connect(ray: Any, address: str) -> bool:
    """False where this process is on a cluster already."""
    if ray.is_initialized():
        return False
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise Permanent(
            Cause.RAY, f"no Ray cluster answers at {address} ({str(error)[:200]}). Check {option('ray')}."
        ) from None
    return True


class Worker:
    def __init__(self, load: Callable[[], SteppedModel]) -> None:
        self._load = load
        self._model: SteppedModel | None = None

    def complete(self, request: Request) -> Reply | Fault:
        try:
            self._model = self._model or self._load()
            return self._model.complete(request)
        except Fault as fault:
            return fault


class RayCluster(Backend):
    def __init__(self, judge: Judge, address: str, backend: type[Embedded]) -> None:
        """`backend` would run the judge in this process."""
        require("ray", "ray")
        super().__init__(judge)
        self._ray: Any = import_module("ray")  # an optional extra
        check_address(address)
        self._address = address
        self._loader = backend.loader
        self.endpoint = self.turn = f"ray {address}"
        self._connected_here = False
        self._needs: dict[str, float] = {}  # the resources of one worker
        self._workers: list[Any] = []
        self._idle: asyncio.Queue[Any] = asyncio.Queue()

    async def open(self, room: int) -> None:
        ray = self._ray
        self._connected_here |= connect(ray, self._address)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        gpus = int(sum(node.get("GPU", 0) for node in nodes))
        if not nodes:
            raise Permanent(
                Cause.RAY, "the cluster has no node with a CPU for work. Add one with `ray start --address`."
            )
        self.slots = self.judge.concurrency or gpus or len(nodes)
        if gpus:
            self._needs = {"num_gpus": 1 / math.ceil(self.slots / gpus)}
        else:
            cpus = min(node["CPU"] for node in nodes) / math.ceil(self.slots / len(nodes))
            self._needs = {"num_cpus": math.floor(cpus) if cpus >= 1 else cpus}  # Ray takes no fraction above 1

    async def complete(self, request: Request) -> Reply:
        ray = self._ray
        if not self._workers:
            actor = ray.remote(max_restarts=_RESTARTS, **self._needs)(Worker)
            load = self._loader(self.judge)
            self._workers = [actor.remote(load) for _ in range(self.slots)]
            for worker in self._workers:
                self._idle.put_nowait(worker)
        worker = await self._idle.get()
        try:
            async with asyncio.timeout(self.judge.timeout):
                outcome: Reply | Fault = await worker.complete.remote(request)
        except (ray.exceptions.RayError, TimeoutError) as error:
            raise Transient(Cause.WORKER, f"a Ray worker failed: {str(error)[-300:] or 'no reply in time'}") from None
        finally:
            self._idle.put_nowait(worker)
        if isinstance(outcome, Fault):
            raise outcome
        return outcome

    async def rest(self) -> None:
        while self._workers and self._ray.is_initialized():
            self._ray.kill(self._workers.pop())
        self._idle = asyncio.Queue()

    async def close(self) -> None:
        await self.rest()
        if self._connected_here:
            self._ray.shutdown()
