"""The base of tasks, judges and audits: settings that are checked, with errors that name the place and the fix."""

from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, ValidationInfo, model_validator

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


def folded(given: Any, known: Collection[str] | None = None, keep_nulls: bool = True) -> dict[str, Any]:
    """A mapping with its keys in the form in which they are compared. With `known`, any other key is refused."""
    if not isinstance(given, Mapping):
        raise ValueError(_MESSAGES["model_type"])
    values = {fold(str(key)): value for key, value in given.items() if keep_nulls or value is not None}
    for key in values:
        if known is not None and key not in known:
            raise ValueError(f"unknown key '{key}'. {suggest(_OTHER_NAMES.get(key, key), dict.fromkeys(known))}")
    return values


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
        settings = folded(data, cls.model_fields, keep_nulls=False)
        for key, value in settings.items():
            kind = cls.model_fields[key].annotation
            if isinstance(value, str) and Literal in map(get_origin, (kind, *get_args(kind))):
                settings[key] = fold(value)
        return settings


def raising_input_error(cls: type[Spec], data: Any, validate: Callable[[Any], Any], info: ValidationInfo) -> Any:
    """The last validator of a public class. A fault in a file is left to its reader, which knows the line."""
    try:
        return validate(data)
    except ValidationError as error:
        if info.context is not None:
            raise
        place, message = explain(error)
        raise InputError(f"{dotted((cls.__name__, *place))}: {message}") from None
