"""The backend of a learned judge, and what it is sent. Importing this does not import numpy."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from judges.backends.embedded import Embedded, require_local
from judges.backends.faults import Permanent
from judges.backends.stepping import SteppedModel
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.learned import FAST, Card
from judges.spec.prompt import Message

ITEMS_AT_ONCE = 16  # for a model, whose passes they share
FAST_ITEMS_AT_ONCE = 256
_EVERY_LABEL = "Score this with all that was learnt."
_WITHOUT_FOLD = "This item was learnt from. Score it with what was learnt without fold "


def as_messages(texts: Mapping[str, str], fold: int | None) -> list[Message]:
    """A request's messages, which `show` prints: which head is to answer, and then each text under its field."""
    head = _EVERY_LABEL if fold is None else f"{_WITHOUT_FOLD}{fold}"
    return [{"role": "system", "content": head}, *({"role": field, "content": text} for field, text in texts.items())]


def from_messages(messages: Sequence[Message]) -> tuple[dict[str, str], int | None]:
    head, *texts = messages
    fold = None if head["content"] == _EVERY_LABEL else int(head["content"].removeprefix(_WITHOUT_FOLD))
    return {message["role"]: message["content"] for message in texts}, fold


def _load(card: Card, weights: bytes) -> SteppedModel:
    from judges.backends.learned.model import LearnedModel

    return LearnedModel(card, weights)


class Learned(Embedded):
    slots = ITEMS_AT_ONCE

    def __init__(self, judge: Judge) -> None:
        super().__init__(judge)
        if judge.card.reader.name == FAST:
            self.slots, self.turn = FAST_ITEMS_AT_ONCE, None

    @classmethod
    def serves(cls, judge: Judge) -> bool:
        return judge.is_learned

    @classmethod
    def require_libraries(cls, judge: Judge) -> None:
        if judge.card.reader.name != FAST:
            require_local()

    @classmethod
    def loader(cls, judge: Judge) -> Callable[[], SteppedModel]:
        """It holds the weights, since a Ray worker may be on a machine that lacks the folder."""
        try:
            return partial(_load, judge.card, judge.card.read_weights(judge.folder))
        except ValueError as error:
            raise Permanent(Cause.MODEL, f"{error}.") from None

    async def open(self, room: int) -> None:
        """Its reader's model is fetched and loaded only once an item has no kept features."""

    def _load(self) -> SteppedModel:
        return self.loader(self.judge)()
