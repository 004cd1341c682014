"""A cascade: the arbiters are asked only where the primaries disagree."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeVar

from judges.spec.judge import Judge

Subject = TypeVar("Subject")  # an item's id, or a pair of them


async def ask_in_stages(
    judges: Mapping[str, Judge],
    subjects: Sequence[Subject],
    ask: Callable[[list[str], Sequence[Subject]], Awaitable[None]],
    disputed: Callable[[Sequence[Subject]], Sequence[Subject]] | None,
) -> None:
    """`ask` takes judges' labels. `disputed` picks from the subjects once the others have answered.

    Without it, everyone is asked at once.
    """
    if disputed is None:
        await ask(list(judges), subjects)
        return
    arbiters = [label for label, judge in judges.items() if judge.role == "arbiter"]
    await ask([label for label in judges if label not in arbiters], subjects)
    await ask(arbiters, disputed(subjects))
