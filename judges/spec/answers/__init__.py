"""The kinds of answer that a dimension can ask for. A new kind is a file here, and an entry in `KINDS`."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import PlainValidator, SerializeAsAny, ValidationInfo

from judges.common.text import fold
from judges.spec.answers.base import Answer, Dimension
from judges.spec.answers.choice import Choice
from judges.spec.answers.errors import Errors
from judges.spec.answers.scale import Scale
from judges.spec.answers.yes_no import YesNo
from judges.spec.config import check_keys

__all__ = ["KINDS", "Answer", "AnyDimension", "Dimension"]

KINDS: list[type[Dimension]] = [Scale, YesNo, Choice, Errors]


def _of_its_kind(data: Any, info: ValidationInfo) -> Dimension:
    """A dimension's kind is the one whose key it has."""
    if isinstance(data, Dimension):
        return data
    if not isinstance(data, Mapping):
        raise ValueError("expected `key: value` lines here")
    keys = [fold(str(key)) for key, value in data.items() if value is not None]
    check_keys(keys, [name for kind in KINDS for name in kind.model_fields])
    kinds = [kind for kind in KINDS if kind.key in keys]
    if len(kinds) != 1:
        raise ValueError("give exactly one of " + ", ".join(f"`{kind.key}`" for kind in KINDS))
    if "weight" in keys and not kinds[0].numeric:
        raise ValueError("only numbers count towards the overall score, so this dimension takes no `weight`")
    return kinds[0].model_validate(data, context=info.context)


AnyDimension = Annotated[Dimension, PlainValidator(_of_its_kind), SerializeAsAny()]
