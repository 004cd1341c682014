"""An answer that is a whole number in a range."""

import math
import re
from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from judges.spec.answers.base import Answer, Numeric
from judges.spec.config import Text

_LEVEL = re.compile(r"(-?\d+)(?: *[-–] *(-?\d+))?")
_NUMBER = re.compile(
    r"(?P<number>[+-]?\d{1,9}(?:[.,]\d{1,20})?(?:[eE][+-]?\d\d?)?)(?:\s*(?:/|out of)\s*(?P<top>\d{1,9}))?", re.ASCII
)


class Scale(Numeric):
    key = "scale"
    placeholder = "<whole number>"
    nominal = False
    meanings_key = "levels"

    scale: tuple[int, int]
    """`[low, high]`, with up to 101 points. The answer is a whole number."""
    levels: dict[str, Text] = Field(default_factory=dict)
    """What a point (`3`) or a band (`1-3`) means."""

    @model_validator(mode="after")
    def _levels_lie_on_the_scale(self) -> Self:
        low, high = self.scale
        if not 0 < high - low <= 100:
            raise ValueError("a scale is [low, high], with high above low by at most 100")
        for level in self.levels:
            match = _LEVEL.fullmatch(level)
            if not match or not all(low <= int(end) <= high for end in match.groups() if end):
                raise ValueError(f"level '{level}' is not a point or a band such as {low}-{high} on the scale")
        return self

    @property
    def allowed(self) -> Sequence[Answer]:
        return range(self.scale[0], self.scale[1] + 1)

    @property
    def bounds(self) -> tuple[int, int]:
        return self.scale

    def answer_schema(self) -> dict[str, Any]:
        return {"type": "integer", "enum": list(self.allowed)}

    def describe(self) -> str:
        low, high = self.scale
        return self._described(f"{low} to {high}")

    def check(self, value: Any, whole: bool = True) -> Answer:
        low, high = self.scale
        if type(value) is int and low <= value <= high:  # as nearly all are
            return value
        number = self._read(value) if isinstance(value, str) else value
        if isinstance(number, int | float) and not isinstance(number, bool) and low <= number <= high:
            if number == math.floor(number):
                return int(number)
            if not whole:
                return number
        wanted = "whole number" if whole else "number"
        raise ValueError(f"{value!r:.40} is not a {wanted} from {low} to {high}")

    def _read(self, text: str) -> float | None:
        """The number in `7`, `7,5` or `7/10`. A score out of another top than this scale's is not on it."""
        match = _NUMBER.fullmatch(text.strip())
        if not match or (match["top"] and int(match["top"]) != self.scale[1]):
            return None
        return float(match["number"].replace(",", "."))
