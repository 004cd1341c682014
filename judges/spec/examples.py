"""The worked examples of a task."""

from collections.abc import Mapping, Sequence
from typing import Any

from judges.common.paths import at_path
from judges.common.text import fold
from judges.spec.answers import Dimension
from judges.spec.blocks import Block, block_text
from judges.spec.config import folded

ANSWERS, REASON = "answers", "reason"

Example = dict[str, Any]  # a text for each block that it has, its `answers` by dimension, and perhaps a `reason`


def checked_example(given: Any, blocks: Sequence[Block], dimensions: Mapping[str, Dimension]) -> Example:
    """Raises ValueError for one that a judge could not learn from."""
    fields = [name for block in blocks for name in (fold(block.field), fold(block.field.split(".")[0]))]
    values = folded(given, [*fields, ANSWERS, REASON])
    example: Example = {}
    for block in blocks:
        try:
            text = block_text(block, values.get(fold(block.field), at_path(values, block.field)))
        except ValueError as error:
            raise ValueError(f"'{block.field}' {error}") from None
        if text.strip():
            example[block.field] = text
        elif not block.optional:
            raise ValueError(f"this example needs a text for '{block.field}'")
    example[ANSWERS] = _answers(values.get(ANSWERS), dimensions, next(example[b.field] for b in blocks if b.judged))
    if REASON not in fields and values.get(REASON) is not None:
        if not isinstance(values[REASON], str):
            raise ValueError("an example's `reason` is one text")
        example[REASON] = values[REASON].strip()
    return example


def _answers(given: Any, dimensions: Mapping[str, Dimension], judged: str) -> dict[str, Any]:
    if not given or not isinstance(given, Mapping):
        raise ValueError(f"this example needs `answers`, as in answers: {{{next(iter(dimensions))}: ...}}")
    values = folded(given, [fold(name) for name in dimensions])
    answers = {}
    for name, dimension in dimensions.items():
        if fold(name) in values:
            try:
                answers[name] = dimension.check(values[fold(name)])
                dimension.placed(answers[name], judged)
            except ValueError as error:
                raise ValueError(f"the answer to {name}: {error}") from None
    return answers
