"""YAML files read into pydantic models, with errors that name the line and the fix."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from judges.spec.errors import InputError, suggest
from judges.spec.text import fold, open_text, well_formed

MAX_BYTES = 1 << 20
MAX_VALUES = 100_000

Place = tuple[str | int, ...]


class Spec(BaseModel):
    """A frozen model that takes its keys and keywords in any letter case and refuses unknown ones."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        folded = {fold(str(key)): value for key, value in data.items() if value is not None}
        for key in folded:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(key, cls.model_fields)}")
            if get_origin(cls.model_fields[key].annotation) is Literal and isinstance(folded[key], str):
                folded[key] = fold(folded[key])
        return folded


Model = TypeVar("Model", bound=Spec)


def _values(node: yaml.Node, place: Place, lines: dict[Place, int], path: Path) -> Any:
    """Plain values, with every scalar as typed: YAML would turn `no` into False and `1.10` into 1.1."""
    lines.setdefault(place, node.start_mark.line + 1)
    if len(lines) > MAX_VALUES:
        raise InputError(f"{path} holds more than {MAX_VALUES:,} values. Is it the right file?")
    if isinstance(node, yaml.SequenceNode):
        return [_values(child, (*place, i), lines, path) for i, child in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return None if node.tag.endswith(":null") and node.value in ("", "~", "null") else well_formed(node.value)
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key_node, child in node.value:
        key, line = str(key_node.value), key_node.start_mark.line + 1
        if key in own:
            raise InputError(f"{path}, line {line}: '{key}' is given twice. Keep one.")
        lines[*place, key] = line
        value = _values(child, (*place, key), lines, path)
        if key == "<<" and isinstance(value, dict):
            merged |= value
        else:
            own[key] = value
    return merged | own


def explain(error: ValidationError) -> tuple[Place, str]:
    """Where the first fault is, and what it is."""
    first = error.errors()[0]
    message = {
        "missing": "this key is required",
        "model_type": "expected `key: value` lines here",
        "tuple_type": "expected a list here",
    }.get(first["type"], first["msg"].removeprefix("Value error, "))
    return tuple(first["loc"]), message


def read_config(path: Path, model: type[Model]) -> Model:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, too large for a {model.__name__.lower()} file.")
    lines: dict[Place, int] = {}
    try:
        with open_text(path) as file:
            root = yaml.compose(file, yaml.SafeLoader)
        if root is None:
            raise InputError(f"{path} is empty. `judges init` writes examples to start from.")
        return model.model_validate(_values(root, (), lines, path))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path}, line {line}: not valid YAML: {error.problem}. "
            "Use plain spaces (no tabs or no-break spaces), and put quotes around values that hold ':', '#' or '{'."
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{path} holds characters that are not text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. Is it the right file?") from None
    except ValidationError as error:
        place, message = explain(error)
        known = next(place[:n] for n in range(len(place), -1, -1) if place[:n] in lines)
        if message.startswith("unknown key"):
            key = message.split("'")[1]
            known = next((p for p in lines if p and p[:-1] == known and fold(str(p[-1])) == key), known)
        where = f" ({'.'.join(map(str, place))})" if place else ""
        raise InputError(f"{path}, line {lines[known]}{where}: {message}") from None
