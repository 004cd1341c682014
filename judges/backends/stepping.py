"""A model in this process, which answers its open requests in passes."""

from abc import ABC, abstractmethod
from concurrent.futures import Future

from judges.backends.base import Reply, Request
from judges.backends.faults import Fault


class SteppedModel(ABC):
    """One thread at a time may use it."""

    @abstractmethod
    def begin(self, request: Request, reply: Future[Reply]) -> None:
        """Take a request. A later `step` sets its reply or its `Fault`, unless that future is cancelled by then."""

    @abstractmethod
    def step(self) -> None:
        """Make one pass."""

    def complete(self, request: Request) -> Reply:
        """One request, from start to end."""
        reply: Future[Reply] = Future()
        self.begin(request, reply)
        while not reply.done():
            self.step()
        return reply.result()


def settle(reply: Future[Reply], outcome: Reply | Fault) -> None:
    if not reply.set_running_or_notify_cancel():
        return
    if isinstance(outcome, Fault):
        reply.set_exception(outcome)
    else:
        reply.set_result(outcome)
