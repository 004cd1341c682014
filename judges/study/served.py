"""A warning that a server answers under another name than the one asked for."""

import re
from collections.abc import Iterable

from judges.spec.errors import some
from judges.spec.judge import Judge

# What servers add to a model's name: a date, a version, a tag, a quantisation or a file's ending.
_NAME_ENDINGS = re.compile(r"([-_.:@](\d{4}-\d\d-\d\d|\d{3,8}|v\d+|latest|free|gguf|i?q\d\w*|b?f16))+$")


def other_model_warnings(label: str, judge: Judge, served: Iterable[str]) -> list[str]:
    asked_for = set(map(_bare_name, (judge.model, *judge.aliases)))
    others = sorted(name for name in served if _bare_name(name) not in asked_for)
    if not others:
        return []
    return [
        f"{label}: the server answered as {some(others)}, which is not the model that was asked for. If it is the "
        "same model, list that name under `aliases`."
    ]


def _bare_name(model: str) -> str:
    name = re.split(r"[/\\]", model.lower())[-1]
    return re.sub(r"[\W_]", "", _NAME_ENDINGS.sub("", name))
