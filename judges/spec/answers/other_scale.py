"""A person's rating on a scale other than the task's. No judge is asked for one, so no task file names this kind."""

import math
import re
from collections.abc import Sequence
from typing import Any

from judges.spec.answers.base import Answer, Numeric, as_number

_RANGE = re.compile(r"(-?\d+(?:\.\d+)?) *(?:-|–|to|\.\.|,) *(-?\d+(?:\.\d+)?)")


def ends_of(scale: str) -> tuple[float, float] | None:
    """Those of a scale such as `0-100`. One with any other name, such as `z`, has none."""
    ends = _RANGE.fullmatch(scale)
    return (float(ends[1]), float(ends[2])) if ends else None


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
        if (ends := ends_of(self.scale)) and not ends[0] <= number <= ends[1]:
            raise ValueError(f"{value!r:.40} is not a number from {ends[0]:g} to {ends[1]:g}")
        return number
