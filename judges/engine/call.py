"""What goes into the engine."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, Generic, TypeVar

from judges.backends.base import Reply, Schema
from judges.spec.causes import Cause
from judges.spec.judge import DEFAULT_MAX_TOKENS, Judge
from judges.spec.prompt import Message

Value = TypeVar("Value")  # what a reply is read as: a verdict, say
ASKS = 3  # the most replies that a judge may take to give a valid answer


class Remedy(Enum):
    """What to change when asking again."""

    EXPLAIN = auto()
    MORE_ROOM = auto()
    NO_SCHEMA = auto()
    NONE = auto()


class Unreadable(Exception):
    """A reply holds no valid answer. The `problem` is worded for the judge, since it is told."""

    def __init__(self, cause: Cause, problem: str, remedy: Remedy = Remedy.EXPLAIN) -> None:
        super().__init__(problem)
        self.cause = cause
        self.problem = problem
        self.remedy = remedy


@dataclass(slots=True)
class Call(Generic[Value]):
    """One question to a judge."""

    messages: list[Message]
    read: Callable[[Reply], Value]  # raises Unreadable
    again: str = "Answer again, with only the JSON object."  # said after a reply that cannot be read
    quotable: str = ""  # the text that marked errors must lie in


@dataclass(frozen=True, slots=True)
class Series(Generic[Value]):
    """Several questions, asked one after another, whose answers make one. If one fails, they all do."""

    calls: Sequence[Call[Any]]
    combine: Callable[[list[Any]], Value]


def calls_in(asked: Call[Any] | Series[Any]) -> Sequence[Call[Any]]:
    return asked.calls if isinstance(asked, Series) else [asked]


@dataclass(frozen=True)
class Calls(Generic[Value]):
    """The calls of one kind that a judge can be asked, by key. Each is made only when its turn comes."""

    label: str
    judge: Judge
    make: Callable[[str], Call[Value] | Series[Value]]
    neutral: list[Message]  # a short call of this kind that holds no item, to learn what a server refuses
    schema: Schema | None
    longest: int  # bytes in the longest prompt
    reply_tokens: int  # a guess, for dry runs with no earlier records
    own_max_tokens: int | None = None  # in place of the judge's
    uncached: bool = False  # whether no cache may answer, because the same request is repeated on purpose
    probabilities: bool = False  # whether the replies' token probabilities are asked for
    more_room: int = 0  # the least room for a reply that is asked again because it was cut
    # It takes the place of `make` where a call is really made, since it needs a model to read the texts first.
    make_guarded: Callable[[str], Awaitable[Call[Value] | Series[Value]]] | None = None

    @cached_property
    def max_tokens(self) -> int:
        return self.own_max_tokens or self.judge.max_tokens or DEFAULT_MAX_TOKENS

    def room_after(self, cut_at: int) -> int:
        """The room for a reply that is asked again because it was cut."""
        return max(2 * cut_at, self.more_room)
