"""The backend for a judge. Making one contacts nothing."""

from judges.backends.base import Backend
from judges.backends.embedded import Embedded
from judges.backends.hosted import Hosted
from judges.backends.ollama_api import default_address
from judges.backends.ray_cluster import RayCluster
from judges.backends.replicas import Replicas
from judges.spec.judge import Judge


def backend_for(judge: Judge, ray: str | None = None) -> Backend:
    if judge.route == "embedded":
        return RayCluster(judge, ray) if ray else Embedded(judge)
    if judge.route == "hosted":
        return Hosted(judge)
    from judges.backends.server import Server  # aiohttp takes a while to import

    servers = [Server(judge, url) for url in judge.base_url or [default_address()]]
    return servers[0] if len(servers) == 1 else Replicas(servers)
