"""One rater's scores for one item, and how each part of them is read from a cell."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from judges.common.options import option
from judges.common.paths import nested
from judges.common.text import GAPS, fold
from judges.items.columns import usable
from judges.items.problems import Invalid
from judges.items.rows import InputRow, Number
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


class Scored(NamedTuple):
    """One rater's scores for one item, under the names that the file gives them."""

    place: str
    rater: str
    item_id: str  # empty where the file has texts and no ids
    system: str
    answers: Mapping[str, Answer | None]  # for every dimension
    reasons: Mapping[str, str]
    expected: Mapping[str, float] | None = None
    usage: Mapping[str, Any] = {}
    texts: Mapping[str, str] = {}  # the item's fields that the file has too
    unread: Mapping[str, str] = {}  # each text or id that is not read, by its column or path

    @property
    def answered(self) -> list[str]:
        return [name for name, answer in self.answers.items() if answer is not None]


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
    for own, given in product(_YES_AND_NO, repeat=2):
        if allowed.keys() == set(own) and word in given:
            return allowed[own[given.index(word)]]
    return None


def read_usage(row: InputRow) -> dict[str, float]:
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


def is_of_ids(path: str) -> bool:
    """Whether a column is named as `external_id` and `data.id` are."""
    return fold(path).replace(".", "_").split("_")[-1] in ("id", "uid", "uuid")


def texts_in(path: str, cell: Any) -> Iterator[tuple[str, str]]:
    """Each text or id in a cell, at any depth, with the path that `map` would take. Lists are counted from the end."""
    value = nested(cell)
    is_a_text = isinstance(cell, str) and not isinstance(cell, Number) and cell.strip()
    if is_a_text or (isinstance(cell, str | int) and is_of_ids(path)):
        yield path, str(cell)
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from texts_in(f"{path}.{key}", part)
    elif isinstance(value, list):
        for number, part in enumerate(value, -len(value)):
            yield from texts_in(f"{path}.{number}", part)
