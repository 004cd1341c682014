"""Checks of the settings that give a judge a format of its own: `template`, `pattern` and `extra_body`."""

import json
import re
from collections.abc import Mapping
from string import Template
from typing import Any

from judges.spec.yaml_files import typed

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


class PromptTemplate(Template):
    """`$name`, or `${any field.name}`."""

    braceidpattern = r"[^{}\n$]+"


def checked_template(text: str) -> str:
    if not PromptTemplate(text).is_valid():
        raise ValueError("a `$` must start a name, such as $question. For a dollar sign, write $$")
    return text


def checked_pattern(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(
            f"this is not a regular expression ({error}). In a file, put single quotes around it"
        ) from None
    if groups != 1:
        raise ValueError(
            f"a pattern needs exactly one group, around the answer, and this has {groups}. "
            r"An example is '\[RESULT\] (\d+)'; write (?:...) for any other brackets"
        )
    return pattern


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
