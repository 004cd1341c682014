"""An embedded model on a Ray cluster: one copy per worker. Ray places the workers and restarts them."""

import asyncio
import logging
from typing import Any

from judges.backends.base import Backend, Reply, Request
from judges.backends.embedded import require
from judges.backends.faults import Fault, Permanent, Transient
from judges.spec.errors import InputError
from judges.spec.judge import Judge

_RESTARTS = 10


class Worker:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._model: Any = None

    def complete(self, request: Request) -> Reply | Fault:
        from judges.backends.local_model import LocalModel

        try:
            self._model = self._model or LocalModel(self._judge)
            return self._model.complete(request)  # type: ignore[no-any-return]
        except Fault as fault:
            return fault


class RayCluster(Backend):
    def __init__(self, judge: Judge, address: str) -> None:
        require("ray", "ray")
        if address == "local":  # a Ray head looks up cloud metadata addresses, so starting one is left to the user
            raise InputError(
                "--ray joins a cluster that runs already. Start one with `ray start --head`, then pass --ray auto."
            )
        self._judge, self._address = judge, address
        self.endpoint = self.turn = f"ray {address}"
        self._connected_here = False
        self._workers: list[Any] = []
        self._idle: asyncio.Queue[Any] = asyncio.Queue()

    async def open(self, room: int) -> None:
        import ray

        if not ray.is_initialized():
            try:
                ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise Permanent(
                    "ray", f"no Ray cluster answers at {self._address} ({str(error)[:200]}). Check --ray."
                ) from None
            self._connected_here = True
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        gpus = int(sum(node.get("GPU", 0) for node in nodes))
        if not nodes:
            raise Permanent("ray", "the cluster has no node with a CPU for work. Add one with `ray start --address`.")
        self.slots = self._judge.concurrency or gpus or len(nodes)
        per_node = -(-self.slots // len(nodes))
        cpus = min(node["CPU"] for node in nodes) / per_node
        self._needs = {"num_gpus": 1 / -(-self.slots // gpus)} if gpus else {"num_cpus": int(cpus) or cpus}

    async def complete(self, request: Request) -> Reply:
        import ray

        if not self._workers:
            actor = ray.remote(max_restarts=_RESTARTS, **self._needs)(Worker)
            self._workers = [actor.remote(self._judge.public()) for _ in range(self.slots)]
            for worker in self._workers:
                self._idle.put_nowait(worker)
        worker = await self._idle.get()
        try:
            async with asyncio.timeout(self._judge.timeout):
                outcome: Reply | Fault = await worker.complete.remote(request)
        except (ray.exceptions.RayError, TimeoutError) as error:
            raise Transient("worker", f"a Ray worker failed: {str(error)[-300:] or 'no reply in time'}") from None
        finally:
            self._idle.put_nowait(worker)
        if isinstance(outcome, Fault):
            raise outcome
        return outcome

    async def rest(self) -> None:
        import ray

        while self._workers and ray.is_initialized():
            ray.kill(self._workers.pop())
        self._idle = asyncio.Queue()

    async def close(self) -> None:
        import ray

        await self.rest()
        if self._connected_here:
            ray.shutdown()
