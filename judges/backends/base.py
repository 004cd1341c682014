"""What every backend takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Message = dict[str, str]
Schema = Mapping[str, Any]
Finish = Literal["stop", "length", "filtered", "refusal"]

TOP_LOGPROBS = 20


@dataclass(frozen=True, slots=True)
class Request:
    messages: list[Message]
    schema: Schema | None
    max_tokens: int
    dropped: frozenset[str] = frozenset()  # features that the server refuses; see faults.STEPS
    uncached: bool = False
    probabilities: bool = False

    def sent(self) -> list[Message]:
        """The messages as they go out."""
        first, *rest = self.messages
        if "system" in self.dropped and first["role"] == "system":
            return [{"role": "user", "content": f"{first['content']}\n\n{rest[0]['content']}"}, *rest[1:]]
        return self.messages


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    alternatives: Sequence[tuple[str, float]] = ()  # with their log probabilities


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    reasoning: str = ""
    finish: Finish = "stop"
    input_tokens: int | None = None
    output_tokens: int | None = None  # reasoning included
    served: str | None = None
    tokens: Sequence[Token] = ()


class Backend(ABC):
    endpoint: str  # judges on one endpoint back off together
    slots = 8  # calls at once, unless the judge says otherwise
    turn: str | None = None  # judges with the same turn do not run at once
    secrets: Sequence[str] = ()

    @abstractmethod
    async def open(self, room: int) -> None:
        """Get ready for calls whose prompt and reply take up to `room` tokens. It may be called again."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Make one attempt. Anything but a reply is a `Fault`."""

    async def rest(self) -> None:  # noqa: B027 - most backends hold nothing between turns
        """Give up what the next judge's turn needs."""

    async def close(self) -> None:
        await self.rest()
