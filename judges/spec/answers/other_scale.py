"""A person's rating on a scale other than the task's. No judge is asked for one, so no task file names this kind."""

import math
import re
from collections.abc import Sequence
from typing import Any

from judges.spec.answers.base import Answer, Numeric, as_number

_RANGE = re.compile(r"(-?\d+(?:\.\d+)?) *(?:-|–|to|\.\.|,) *(-?\d+(?:\.\d+)?)")


class OtherScale(Numeric):
    nominal = False

    scale: str  # a range such as `0-100`, which ratings must lie in, or any other name

    @property
    def allowed(self) -> Sequence[Answer]:
        return ()

    @property
    def bounds(self) -> tuple[int, int]:
        return 0, 1  # the same for every dimension, so that their mean is not rescaled

    def describe(self) -> str:
        return self._described(self.scale)

    def check(self, value: Any, whole: bool = True) -> Answer:
        number = as_number(value)
        if not math.isfinite(number):
            raise ValueError(f"{value!r:.40} is not a number")
        if (ends := _RANGE.fullmatch(self.scale)) and not float(ends[1]) <= number <= float(ends[2]):
            raise ValueError(f"{value!r:.40} is not a number from {ends[1]} to {ends[2]}")
        return number
