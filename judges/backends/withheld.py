"""What stands in for a judge that may not be called."""

from judges.backends.base import Backend, Reply, Request
from judges.spec.errors import InputError


class Withheld(Backend):
    """It reads no variable, loads no model and knows no address."""

    endpoint = "nowhere"

    async def complete(self, request: Request) -> Reply:
        raise InputError(self.judge.withheld)
