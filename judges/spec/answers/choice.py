"""An answer that is one of several named choices."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from judges.common.text import fold
from judges.spec.answers.base import Answer, Dimension
from judges.spec.config import Text


class Choice(Dimension):
    key = "choices"
    placeholder = '"<choice>"'
    numeric = False
    nominal = True

    choices: dict[Text, Text]
    """Each possible answer, with its meaning."""
    levels: dict[str, Text] = Field(default_factory=dict)  # stored studies have this key, and it is always empty

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        distinct = {fold(choice) for choice in self.choices}
        if self.levels or len(distinct) < 2 or len(distinct) < len(self.choices):
            raise ValueError("give two or more distinct choices, and no levels")
        return self

    @property
    def allowed(self) -> Sequence[Answer]:
        return list(self.choices)

    @property
    def bounds(self) -> tuple[int, int]:
        return 0, len(self.choices) - 1

    def answer_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.choices)}

    def describe(self) -> str:
        return self._described("choose one")

    @property
    def meanings(self) -> dict[str, str]:
        return self.choices

    def check(self, value: Any, whole: bool = True) -> Answer:
        """A choice may be named by its key or, failing that, by its meaning."""
        said = fold(str(value)) if isinstance(value, str | int) else None
        matches = [key for key in self.choices if fold(key) == said]
        if not matches:
            matches = [key for key, text in self.choices.items() if said in (fold(text), fold(f"{key}: {text}"))]
        if len(matches) != 1:
            raise ValueError(f"{repr(value)[:40]} is not one of {', '.join(self.choices)}")
        return matches[0]

    def to_number(self, answer: Answer) -> float:
        return self.allowed.index(answer)

    def from_number(self, number: float) -> Answer:
        return self.allowed[int(number)]

    def in_reverse(self) -> Self:
        return self.model_copy(update={"choices": dict(reversed(self.choices.items()))})
