"""The base of tasks, judges and audits: settings that are checked, with errors that name the place and the fix."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, Self, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from judges.common.errors import InputError, suggest
from judges.common.text import fold

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
KeyPath = tuple[str | int, ...]  # the keys and positions that lead to a value

# Validation contexts. With neither, the values were given in Python.
FROM_FILE = "from a file"
STORED = "stored"  # from a manifest, whose values are taken literally

_MESSAGES = {
    "missing": "this key is required",
    "model_type": "expected `key: value` lines here",
    "tuple_type": "expected a list here",
}
_OTHER_NAMES = {"api_base": "base_url"}  # what other tools call a key


def check_keys(keys: Iterable[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            raise ValueError(f"unknown key '{key}'. {suggest(_OTHER_NAMES.get(key, key), dict.fromkeys(known))}")


def explain(error: ValidationError) -> tuple[KeyPath, str]:
    """Where the first fault is, and what it is."""
    first = error.errors()[0]
    return tuple(first["loc"]), _MESSAGES.get(first["type"], first["msg"].removeprefix("Value error, "))


def dotted(place: KeyPath) -> str:
    return ".".join(map(str, place))


class Spec(BaseModel):
    """A frozen model that takes its keys and keywords in any letter case and refuses unknown ones."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        folded = {fold(str(key)): value for key, value in data.items() if value is not None}
        check_keys(folded, cls.model_fields)
        for key, value in folded.items():
            if get_origin(cls.model_fields[key].annotation) is Literal and isinstance(value, str):
                folded[key] = fold(value)
        return folded

    @classmethod
    def _raising_input_error(cls, data: Any, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo) -> Self:
        """A last validator for the public classes. A fault in a file is left to its reader, which knows the line."""
        try:
            return validate(data)
        except ValidationError as error:
            if info.context is not None:
                raise
            place, message = explain(error)
            raise InputError(f"{dotted((cls.__name__, *place))}: {message}") from None
