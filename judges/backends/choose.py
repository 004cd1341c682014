"""The backend for a judge. A new backend is a file here, and an entry in `BACKENDS`."""

from judges.backends.base import Backend, Price, Reply, Request
from judges.backends.embedded import Embedded, EmbeddedEightBit, refuse_idle_settings, require_local
from judges.backends.hosted import Hosted
from judges.backends.learned.backend import Learned
from judges.backends.ray_cluster import RayCluster
from judges.backends.replicas import Replicas
from judges.backends.server import Ollama, Server
from judges.common.errors import InputError
from judges.spec.judge import Judge

# The first that serves a judge is taken.
BACKENDS: list[type[Backend]] = [Ollama, Server, Learned, EmbeddedEightBit, Embedded, Hosted]


class Withheld(Backend):
    """What stands in for a judge that may not be called. It reads no variable, loads no model and knows no address."""

    endpoint = "nowhere"

    async def complete(self, request: Request) -> Reply:
        raise InputError(self.judge.withheld)


def backend_class(judge: Judge) -> type[Backend]:
    return next(backend for backend in BACKENDS if backend.serves(judge))


def check_settings(judge: Judge, ray: str | None) -> None:
    """Refuse a setting that would have no effect. It takes no key and no optional library, so a dry run can ask."""
    if not judge.withheld and issubclass(backend_class(judge), Embedded):
        refuse_idle_settings(judge, on_ray=bool(ray))


def backend_for(judge: Judge, ray: str | None = None) -> Backend:
    check_settings(judge, ray)
    if judge.withheld:
        return Withheld(judge)
    if judge.guard:
        require_local(f"Or remove `guard` from {judge.model}.")
    backend = backend_class(judge)
    if ray and issubclass(backend, Embedded):
        return RayCluster(judge, ray, backend)
    if len(judge.base_url) > 1:
        return Replicas(judge, [backend(judge.model_copy(update={"base_url": (url,)})) for url in judge.base_url])
    return backend(judge)


def price_of(judge: Judge) -> Price | None:
    """None where it is unknown."""
    return judge.price or backend_class(judge).listed_price(judge)


def planned_slots(judge: Judge) -> int:
    """The calls at once that a judge will have, as far as can be told before its backend is open."""
    return judge.concurrency or backend_class(judge).slots * max(1, len(judge.base_url))
