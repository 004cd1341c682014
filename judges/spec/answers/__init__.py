"""The kinds of answer that a dimension can ask for. A new kind is a file here, and an entry in `KINDS`."""

from typing import Annotated, Any

from pydantic import PlainValidator, SerializeAsAny, ValidationInfo

from judges.spec.answers.base import Answer, Dimension
from judges.spec.answers.choice import Choice
from judges.spec.answers.errors import Errors
from judges.spec.answers.scale import Scale
from judges.spec.answers.yes_no import YesNo
from judges.spec.config import folded

__all__ = ["KINDS", "Answer", "AnyDimension", "Dimension"]

KINDS: list[type[Dimension]] = [Scale, YesNo, Choice, Errors]


def _of_its_kind(data: Any, info: ValidationInfo) -> Dimension:
    """A dimension's kind is the one whose key it has."""
    if isinstance(data, Dimension):
        return data
    given = folded(data, [name for kind in KINDS for name in kind.model_fields], keep_nulls=False)
    kinds = [kind for kind in KINDS if kind.key in given]
    if len(kinds) != 1:
        raise ValueError("give exactly one of " + ", ".join(f"`{kind.key}`" for kind in KINDS))
    if "weight" in given and not kinds[0].numeric:
        raise ValueError("only numbers count towards the overall score, so this dimension takes no `weight`")
    return kinds[0].model_validate(data, context=info.context)


AnyDimension = Annotated[Dimension, PlainValidator(_of_its_kind), SerializeAsAny()]
