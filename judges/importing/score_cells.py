"""The values in the cells of a table of scores."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from judges.common.options import option
from judges.common.text import GAPS
from judges.items.columns import usable
from judges.items.problems import Invalid
from judges.items.rows import Row
from judges.spec.answers import Answer, Dimension
from judges.spec.answers.other_scale import OtherScale
from judges.spec.task import Task
from judges.spec.verdict import unnest

_YES_AND_NO = (("true", "false"), ("yes", "no"), ("y", "n"), ("pass", "fail"), ("1", "0"))
_USAGE = {"input_tokens": int, "output_tokens": int, "latency_ms": float}
_LISTS = (
    "The cells hold lists, as some tools export several raters' responses. Give each response a row of its own, with "
    "its rater in a column `rater`."
)


def read_answer(name: str, dimension: Dimension, cell: Any) -> Answer | None:
    """The answer in a cell, or None for a gap."""
    if isinstance(cell, dict) and cell and "score" not in cell:
        raise Invalid("it has no key 'score'", 'A nested answer is written {"score": 5}. Rename that key.')
    value = usable(name, unnest(cell))
    if value is None or (value == [] and not dimension.has_spans):
        return None
    try:
        return dimension.check(value, whole=False)
    except ValueError as error:
        word = str(value).strip().lower()
        if word in GAPS:
            return None
        if word.startswith("[") and not dimension.has_spans:
            raise Invalid("it holds a list, and not one answer", _LISTS) from None
        if (answer := _yes_or_no(dimension, word)) is not None:
            return answer
        cause = (
            "Many answers are not among those that the task allows, so the file probably uses another scale or other "
            "labels. Convert all of them, or import them under a task that has that scale. For people's ratings, "
            f"name their scale, as in {option('scale', '0-100')}."
        )
        if isinstance(dimension, OtherScale):
            cause = f"Many ratings are no numbers on that scale. Check the column, and {option('scale')}."
        raise Invalid(str(error), cause) from None


def _yes_or_no(dimension: Dimension, word: str) -> Answer | None:
    """`true` is `yes`, `pass` or 1 in a dimension that has just two such answers."""
    allowed = {str(answer).lower(): answer for answer in dimension.allowed}
    for own in _YES_AND_NO:
        if allowed.keys() == set(own):
            for given in _YES_AND_NO:
                if word in given:
                    return allowed[own[given.index(word)]]
    return None


def read_usage(row: Row) -> dict[str, float]:
    """Token counts and latency, where the row has ones that make sense."""
    usage = {}
    for key in _USAGE.keys() & row.cells.keys():
        with suppress(TypeError, ValueError):
            if 0 <= (number := float(row.cells[key])) < 1e15:
                usage[key] = _USAGE[key](number)
    return usage


def read_expected(task: Task, given: Any) -> Mapping[str, float] | None:
    if not isinstance(given, dict):
        return None
    return {
        name: of.to_number(of.check(given.get(name), whole=False)) for name, of in task.dimensions.items() if of.numeric
    }
