"""Calls, and jobs: the calls of one judge that fill one record file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from judges.backends.base import Message, Reply, Schema
from judges.study.records import RecordFile

Remedy = Literal["explain", "more_room", "no_schema", "none"]


class Unreadable(Exception):
    """A reply holds no valid answer. The `problem` is worded for the judge, since it is told."""

    def __init__(self, cause: str, problem: str, remedy: Remedy = "explain") -> None:
        super().__init__(problem)
        self.cause, self.problem, self.remedy = cause, problem, remedy


@dataclass(frozen=True, slots=True)
class Call:
    messages: list[Message]
    schema: Schema | None
    read: Callable[[Reply], dict[str, Any]]  # gives the record's own fields, or raises Unreadable
    max_tokens: int | None = None  # in place of the judge's
    uncached: bool = False


@dataclass
class Job:
    judge: str
    task: str
    file: RecordFile
    wanted: Mapping[str, str]  # the fingerprint of each request that belongs in the file, by key
    call: Callable[[str], Call]
    longest: int  # bytes in the longest prompt
    reply_tokens: int  # a guess, for dry runs with no earlier records
    twins: Sequence[RecordFile] = ()
    done: set[str] = field(default_factory=set)

    def look(self) -> None:
        """Find what is answered already, and change nothing."""
        for _ in self.file.matching(self.wanted, self.done, self.twins):
            pass

    def reconcile(self, fresh: bool) -> int:
        """Bring the file in line with the wanted requests. Returns how many records moved aside."""
        moved = sum(file.start_afresh() for file in (self.file, *self.twins)) if fresh else 0
        self.done, stale = self.file.reconcile(self.wanted, self.twins)
        return moved + stale

    def missing(self, keys: Iterable[str]) -> list[str]:
        """The keys with no record. Those that failed before go last, so that they cannot hold up the rest."""
        pending = [key for key in keys if key not in self.done]
        failed = {failure.get("item_id") for failure in self.file.failures()} if pending else set()
        return sorted(pending, key=failed.__contains__) if failed else pending


Batch = Sequence[tuple[Job, Sequence[str]]]
