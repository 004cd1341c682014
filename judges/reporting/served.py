"""Warnings about the models that servers answered as."""

import re
from collections.abc import Iterable, Mapping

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


def same_model_warnings(models: Mapping[str, str], served: Mapping[str, Iterable[str]]) -> list[str]:
    """`models` is the model that each judge asks for, and `served` the names that its server replied under."""
    labels_by_name: dict[str, dict[str, str]] = {}
    for label, names in served.items():
        for name in names:
            labels_by_name.setdefault(name, {})[models[label]] = label
    return [
        f"{some(list(labels.values()), 5, ' and ')} are one model: the server answered each as {name}. "
        "Give each its own server."
        for name, labels in labels_by_name.items()
        if len(labels) > 1
    ]
