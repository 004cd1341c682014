"""Several servers with the same model: calls go to the least busy, and avoid one that has just failed."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

from judges.backends.base import Backend, Reply, Request
from judges.backends.faults import Fault, Permanent, Transient
from judges.spec.errors import log
from judges.spec.secrets import redact

MAX_REST = 30.0


@dataclass(eq=False)
class _Replica:
    backend: Backend
    busy: int = 0
    calls: int = 0
    faults: int = 0
    back_at: float = 0.0


class Replicas(Backend):
    def __init__(self, backends: Sequence[Backend]) -> None:
        self._all = list(backends)
        self._live = [_Replica(backend) for backend in backends]
        self.endpoint = " ".join(sorted(backend.endpoint for backend in backends))
        self.secrets = [secret for backend in backends for secret in backend.secrets]

    async def open(self, room: int) -> None:
        outcomes = await asyncio.gather(*(backend.open(room) for backend in self._all), return_exceptions=True)
        errors = [outcome for outcome in outcomes if outcome is not None]
        if len(errors) == len(outcomes):
            raise errors[0]
        self.slots = sum(backend.slots for backend in self._all)
        self.turn = " ".join(sorted(backend.turn for backend in self._all if backend.turn)) or None

    async def complete(self, request: Request) -> Reply:
        now = time.monotonic()
        # A replica that has failed gets one call at a time until it answers again.
        replica = min(self._live, key=lambda r: (bool(r.faults and r.busy), max(r.back_at, now), r.busy, r.calls))
        replica.busy += 1
        replica.calls += 1
        try:
            reply = await replica.backend.complete(request)
        except (Transient, Permanent) as fault:
            raise self._failed(replica, fault) from None
        finally:
            replica.busy -= 1
        replica.faults, replica.back_at = 0, 0.0
        return reply

    def _failed(self, replica: _Replica, fault: Fault) -> Fault:
        """Rest the replica. While another is well, the engine may try again at once."""
        replica.faults += 1
        asked = fault.wait if isinstance(fault, Transient) else None
        replica.back_at = time.monotonic() + (asked or min(2.0 ** min(replica.faults - 2, 10), MAX_REST))
        others = [other for other in self._live if other is not replica]
        if isinstance(fault, Permanent) and others:
            self._live = others
        elif all(other.faults for other in others):
            return fault
        if replica.faults == 1 and (isinstance(fault, Permanent) or fault.cause in ("unreachable", "timeout")):
            log.warning(
                "%s: %s Its calls go to the other replicas.",
                replica.backend.endpoint,
                redact(fault.message, self.secrets),
            )
        return Transient("replica", fault.message, fault.billed).after(0)

    async def close(self) -> None:
        for backend in self._all:
            await backend.close()
