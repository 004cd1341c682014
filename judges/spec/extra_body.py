"""A judge's `extra_body`: what it may hold, what is sent, what is stored, and what can change an answer."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from judges.common.text import digest
from judges.spec.secrets import KEY_PREFIX, NOT_KEPT, VARIABLE, could_be_a_key, names_a_key, values_in
from judges.spec.yaml_files import typed

KeyPath = tuple[str, ...]  # those that a text stands under, the outermost first

_OWN_SETTINGS = {
    "model": "model",
    "messages": "template",
    "temperature": "temperature",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "num_predict": "max_tokens",
    "num_ctx": "context_size",
    "api_key": "api_key",
    "authorization": "api_key",
}
_ALWAYS_SET = ("stream", "n", "truncate", "shift")  # a reply is read whole, and a prompt is never cut


def checked_body(body: Mapping[str, Any]) -> dict[str, Any]:
    options = body.get("options")
    for key in map(str.lower, [*body, *(map(str, options) if isinstance(options, Mapping) else ())]):
        if key in _OWN_SETTINGS:
            raise ValueError(f"`{key}` cannot go here. Give the judge `{_OWN_SETTINGS[key]}` instead")
        if key in _ALWAYS_SET:
            raise ValueError(f"`{key}` cannot be changed; remove it")
    try:
        return dict(json.loads(json.dumps(typed(body), allow_nan=False)))
    except (TypeError, ValueError):
        raise ValueError("it is sent as JSON, so it takes only texts, numbers, lists and dictionaries") from None


def changed(body: Any, change: Callable[[str, KeyPath], object], names: KeyPath = ()) -> Any:
    """A copy, with each text changed."""
    if isinstance(body, dict):
        return {name: changed(value, change, (*names, name)) for name, value in body.items()}
    if isinstance(body, list):
        return [changed(value, change, names) for value in body]
    return change(body, names) if isinstance(body, str) else body


def _texts(body: Any) -> list[tuple[str, KeyPath]]:
    found: list[tuple[str, KeyPath]] = []
    changed(body, lambda text, names: found.append((text, names)))
    return found


def _stands_for_a_key(text: str, names: KeyPath) -> bool:
    """A sentence that lies somewhere below such a name is the description in a schema, and no key."""
    return any(map(names_a_key, names[-1:] if " " in text else names))


def _is_written_out_key(text: str, names: KeyPath) -> bool:
    literal = VARIABLE.sub("", text).strip()
    return could_be_a_key(literal) and (bool(KEY_PREFIX.match(literal)) or _stands_for_a_key(text, names))


def stored_body(written: Any) -> Any:
    return changed(written, lambda text, names: NOT_KEPT if _is_written_out_key(text, names) else text)


def secrets_in_body(written: Any) -> Iterator[str]:
    for text, names in _texts(written):
        yield from values_in(text).values()
        if _is_written_out_key(text, names):
            yield from (text, text.split()[-1])  # with and without `Bearer`


def _is_key(text: str, names: KeyPath) -> bool:
    variables = [name for name, _ in VARIABLE.findall(text)]
    in_variables = bool(variables) and (_stands_for_a_key(text, names) or all(map(names_a_key, variables)))
    return in_variables or _is_written_out_key(text, names)


def signed_body(written: Any) -> str:
    """The same for any key, so that a new key outdates no record."""
    return json.dumps(changed(written, lambda text, names: NOT_KEPT if _is_key(text, names) else text), sort_keys=True)


def variables_digest(written: Any) -> str | None:
    """Names the values of the variables that hold no key, since those can change an answer."""
    others = (text for text, names in _texts(written) if not _is_key(text, names))
    values = {name: value for text in others for name, value in values_in(text).items() if not names_a_key(name)}
    return digest(json.dumps(values, sort_keys=True)) if values else None
