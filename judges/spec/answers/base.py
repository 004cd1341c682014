"""What every kind of answer knows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from pydantic import Field

from judges.spec.config import Spec, Text

Marked = dict[str, Any]  # one error: its `span`, `category` and `severity`, and once it is placed, `start` and `end`
Answer = int | float | str | list[Marked]


def as_number(value: Any) -> float:
    """What a value says as a number, with a decimal point or comma. NaN, which lies in no range, if it is none."""
    try:
        return float(str(value).replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


class Dimension(Spec, ABC):
    """One question of a task. Each subclass is a kind of answer. The defaults suit a list of named answers."""

    key: ClassVar[str]  # the key of a task file that selects this kind
    placeholder: ClassVar[str]  # stands for the answer where the prompt shows the form of a reply
    # Numeric answers are combined by their median or mean, and count towards `overall`. Others go to the majority.
    numeric: ClassVar[bool]
    # Two raters' nominal answers are the same or they are not. Ordinal ones are nearer or further apart.
    nominal: ClassVar[bool]
    has_spans: ClassVar[bool] = False  # its answer is a list of marked places in the judged text
    meanings_key: ClassVar[str] = ""  # the key that says what its answers, or bands of them, mean

    question: Text
    """What the judge is asked."""

    @property
    @abstractmethod
    def allowed(self) -> Sequence[Answer]:
        """Every answer that a judge may give."""

    @property
    def bounds(self) -> tuple[int, int]:
        """The lowest and the highest value of `to_number`."""
        return 0, len(self.allowed) - 1

    def answer_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": [self.as_written(answer) for answer in self.allowed]}

    @abstractmethod
    def describe(self) -> str:
        """The question and what its answers mean, as judges and people read them."""

    @property
    def meanings(self) -> dict[str, str]:
        return getattr(self, self.meanings_key, {})

    def as_written(self, answer: Answer) -> Answer:
        """An answer as a judge writes it."""
        return answer

    @abstractmethod
    def check(self, value: Any, whole: bool = True) -> Answer:
        """The answer that `value` plainly states, or else a ValueError. Nothing is rounded, clamped or defaulted.

        With `whole=False` it may be a fraction, as an imported mean is.
        """

    def placed(self, answer: Answer, text: str) -> Answer:
        """A checked answer, with whatever it quotes found in the judged text, or else a ValueError."""
        return answer

    def as_told(self) -> dict[str, Any]:
        """Its settings, but for those that no judge is told of."""
        return self.model_dump(exclude={"weight"})

    def to_number(self, answer: Answer) -> float:
        """How an answer is held in an array."""
        return self.allowed.index(answer)

    def from_number(self, number: float) -> Answer:
        return self.allowed[int(number)]

    def in_reverse(self) -> Self:
        """The same dimension, with its answers described in the opposite order."""
        turned = dict(reversed(self.meanings.items()))
        return self.model_copy(update={self.meanings_key: turned}) if turned else self

    def _described(self, form: str) -> str:
        lines = [f"({form}): {self.question}", *(f"  {key}: {meaning}" for key, meaning in self.meanings.items())]
        return "\n".join(lines)


class Numeric(Dimension, ABC):
    """A kind of answer that is a number, and counts towards `overall`."""

    numeric = True

    weight: float = Field(default=1, ge=0)
    """How much the dimension counts in `overall`, where 0 leaves it out. No judge that scores is told of it."""

    def to_number(self, answer: Answer) -> float:
        assert not isinstance(answer, list)
        return float(answer)

    def from_number(self, number: float) -> Answer:
        return float(number)
