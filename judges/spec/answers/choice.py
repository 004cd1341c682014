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
    meanings_key = "choices"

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

    def describe(self) -> str:
        return self._described("choose one")

    def check(self, value: Any, whole: bool = True) -> Answer:
        """A choice may be named by its key or, failing that, by its meaning."""
        if type(value) is str and value in self.choices:
            return value
        said = fold(str(value)) if isinstance(value, str | int) else None
        matches = [key for key in self.choices if fold(key) == said]
        if not matches:
            matches = [key for key, text in self.choices.items() if said in (fold(text), fold(f"{key}: {text}"))]
        if len(matches) != 1:
            raise ValueError(f"{value!r:.40} is not one of {', '.join(self.choices)}")
        return matches[0]
