"""Caching by an argument's identity, for frozen objects that cannot be told apart by `==`.

Two tasks with their dimensions in another order are equal, for example, and their prompts are not.
"""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, TypeAdapter

Frozen = TypeVar("Frozen", bound=BaseModel)
Returned = TypeVar("Returned")

_VALUES = TypeAdapter(list[Any])


class _Identity(Generic[Frozen]):
    """It holds on to its object, so that no other can get the same id."""

    def __init__(self, of: Frozen) -> None:
        self.of = of

    def __hash__(self) -> int:
        return id(self.of)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.of is self.of


def _contents(frozen: BaseModel) -> bytes:
    """What can still change in place: a frozen model's dictionaries, and those inside its tuples."""
    values = map(vars(frozen).get, type(frozen).model_fields)
    return _VALUES.dump_json([value for value in values if isinstance(value, (dict, tuple))])


def cached_by_identity(function: Callable[[Frozen], Returned]) -> Callable[[Frozen], Returned]:
    """Keep the latest results. Unlike a `cached_property`, they do not pass to a copy that has other values."""

    @lru_cache(maxsize=64)
    def cached(identity: _Identity[Frozen], contents: bytes) -> Returned:
        return function(identity.of)

    @wraps(function)
    def by_identity(frozen: Frozen, /) -> Returned:
        return cached(_Identity(frozen), _contents(frozen))

    return by_identity
