"""Task, panel and audit files, with errors that name the line."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from judges.common.errors import InputError
from judges.common.options import command
from judges.common.sizes import MAX_DEPTH
from judges.common.text import fold, well_formed
from judges.common.text_files import open_text
from judges.spec.config import FROM_FILE, KeyPath, Spec, dotted, explain

MAX_BYTES = 1 << 20
MAX_VALUES = 100_000
MAX_EXPANDED = 16_000_000  # characters

Model = TypeVar("Model", bound=Spec)


class _Unquoted(str):
    """A value with no quotes around it, which may have been meant as a number or as true or false."""


def typed(value: Any) -> Any:
    """A value that no model gives types to. Unquoted numbers, `true` and `false` in it become what JSON makes them."""
    if isinstance(value, Mapping):
        return {key: typed(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [typed(part) for part in value]
    if isinstance(value, _Unquoted):
        if value.lower() in ("true", "false"):
            return value.lower() == "true"
        for number in (int, float):
            with suppress(ValueError):
                return number(value) if value[-1].isdigit() else str(value)
    return value


def read_config(path: Path, model: type[Model]) -> Model:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    with open_text(path) as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB. Is it the right file?")
    lines: dict[KeyPath, int] = {}
    try:
        _check_size(path, text)
        root = yaml.compose(text, yaml.SafeLoader)
        if root is None:
            raise InputError(f"{path} is empty. {command('init')} writes examples to start from.")
        return model.model_validate(_values(root, (), lines, path), context=FROM_FILE)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path}, line {line}: not valid YAML: {error.problem}. "
            "Use plain spaces (no tabs or no-break spaces), and put quotes around values that hold ':', '#' or '{'."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path} holds characters that are not text. Save it as UTF-8.") from None
    except ValidationError as error:
        place, message = explain(error)
        where = f" ({dotted(place)})" if place else ""
        raise InputError(f"{path}, line {_line_of(place, message, lines)}{where}: {message}") from None


def _check_size(path: Path, text: str) -> None:
    """Measure the file as it would be with each alias written out, before anything is built from it."""
    characters = values = 0
    named: dict[str | None, tuple[int, int]] = {}  # the characters and values under each anchor
    opened: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.AliasEvent):
            size = named.get(event.anchor, (0, 0))
            characters, values = characters + size[0], values + size[1]
        elif isinstance(event, yaml.ScalarEvent):
            named[event.anchor] = (len(event.value), 1)
            characters, values = characters + len(event.value), values + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, characters, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, *before = opened.pop()
            named[anchor] = (characters - before[0], values - before[1])
        if values > MAX_VALUES or characters > MAX_EXPANDED:
            raise InputError(
                f"{path} holds more than {MAX_VALUES:,} values or {MAX_EXPANDED:,} characters, with its keys counted "
                "and its aliases written out. Is it the right file?"
            )
        if len(opened) > MAX_DEPTH:
            raise InputError(f"{path} is nested too deeply: over {MAX_DEPTH} levels. Is it the right file?")


def _values(node: yaml.Node, place: KeyPath, lines: dict[KeyPath, int], path: Path) -> Any:
    """Plain values, with every scalar as typed: YAML would turn `no` into False and `1.10` into 1.1.

    The line of each value is noted in `lines`.
    """
    lines.setdefault(place, node.start_mark.line + 1)
    if len(place) > MAX_DEPTH:  # through aliases, one of which may be inside the value that it names
        raise InputError(f"{path} is nested too deeply: over {MAX_DEPTH} levels. Is it the right file?")
    if isinstance(node, yaml.SequenceNode):
        return [_values(child, (*place, i), lines, path) for i, child in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        if node.tag.endswith(":null") and node.value in ("", "~", "null"):
            return None
        return well_formed(node.value) if getattr(node, "style", None) else _Unquoted(well_formed(node.value))
    inherited: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key_node, child in node.value:
        line = key_node.start_mark.line + 1
        if not isinstance(key_node, yaml.ScalarNode):
            raise InputError(f"{path}, line {line}: a key must be a name. Put quotes around values that hold '{{'.")
        key = key_node.value
        if key in own:
            raise InputError(f"{path}, line {line}: '{key}' is given twice. Keep one.")
        lines[*place, key] = line
        value = _values(child, (*place, key), lines, path)
        if key == "<<" and isinstance(value, dict):
            inherited |= value
        else:
            own[key] = value
    return inherited | own


def _line_of(place: KeyPath, message: str, lines: dict[KeyPath, int]) -> int:
    """The line of the faulty value. For one that is missing, it is the line of the value that should hold it."""
    while place not in lines:
        place = place[:-1]
    if message.startswith("unknown key"):
        key = message.split("'")[1]
        for other, line in lines.items():
            if other and other[:-1] == place and fold(str(other[-1])) == key:
                return line
    return lines[place]
