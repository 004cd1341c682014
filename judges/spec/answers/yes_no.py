"""An answer that is yes or no. It counts as 1 or 0, so its mean is a pass rate."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, field_validator

from judges.common.text import fold
from judges.spec.answers.base import Answer, Numeric, as_number
from judges.spec.config import Text

_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}


class YesNo(Numeric):
    key = "yes_no"
    placeholder = '"<yes or no>"'
    nominal = True
    meanings_key = "levels"

    yes_no: bool
    """Always `true`. Yes counts as 1 and no as 0, so word the question so that yes is good."""
    levels: dict[str, Text] = Field(default_factory=dict)
    """What `yes` and `no` mean."""

    @field_validator("yes_no")
    @classmethod
    def _is_true(cls, value: bool) -> bool:
        if not value:
            raise ValueError("write `yes_no: true`, or give `scale` or `choices` in its place")
        return value

    @field_validator("levels", mode="before")
    @classmethod
    def _of_yes_and_no(cls, levels: Any) -> Any:
        if not isinstance(levels, dict):
            return levels
        if not all(fold(str(level)) in _WORDS for level in levels):
            raise ValueError("the levels of a yes/no question are `yes` and `no`")
        return {("yes" if _WORDS[fold(str(level))] else "no"): meaning for level, meaning in levels.items()}

    @property
    def allowed(self) -> Sequence[Answer]:
        return range(2)

    def answer_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": ["yes", "no"]}

    def describe(self) -> str:
        return self._described("yes or no")

    def as_written(self, answer: Answer) -> Answer:
        return "yes" if answer else "no"

    def check(self, value: Any, whole: bool = True) -> Answer:
        word = fold(str(value)).removesuffix(".")
        if word in _WORDS:
            return _WORDS[word]
        number = as_number(value)
        if number in (0, 1):
            return int(number)
        if not whole and 0 < number < 1:
            return number
        raise ValueError(f"{value!r:.40} is neither yes nor no")
