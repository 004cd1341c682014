"""Verdicts and records: what a valid answer is, and the shape that it is stored in."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from judges.spec.task import Dimension, Task
from judges.spec.text import fold

Answer = int | float | str

_NUMBER = re.compile(r"([+-]?\d{1,9}(?:[.,]\d{1,20})?(?:[eE][+-]?\d\d?)?)(?:\s*(?:/|out of)\s*(\d{1,9}))?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Verdict:
    answers: Mapping[str, Answer | None]
    reasons: Mapping[str, str] = field(default_factory=dict)
    expected: Mapping[str, float] | None = None


def unnest(value: Any) -> Any:
    """The answer in `{"score": 5, ...}`, or in a flat `5`."""
    return value.get("score") if isinstance(value, dict) else value


def check_answer(dimension: Dimension, value: Any, whole: bool = True) -> Answer:
    """The answer that `value` plainly states. It is never rounded, clamped or defaulted."""
    if dimension.scale and type(value) is int and dimension.scale[0] <= value <= dimension.scale[1]:
        return value
    if dimension.choices and type(value) is str and value in dimension.choices:
        return value
    shown = repr(value)[:40]
    if dimension.choices:
        said = fold(str(value)) if isinstance(value, str | int) else None
        matches = [key for key in dimension.choices if fold(key) == said] or [
            key for key, meaning in dimension.choices.items() if said in (fold(meaning), fold(f"{key}: {meaning}"))
        ]
        if len(matches) != 1:
            raise ValueError(f"{shown} is not one of {', '.join(dimension.choices)}")
        return matches[0]
    assert dimension.scale
    low, high = dimension.scale
    number = value
    if isinstance(value, str) and (match := _NUMBER.fullmatch(value.strip())) and int(match[2] or high) == high:
        number = float(match[1].replace(",", "."))
    if isinstance(number, bool) or not isinstance(number, int | float) or not low <= number <= high:
        raise ValueError(f"{shown} is not a {'whole ' * whole}number from {low} to {high}")
    if number == math.floor(number):
        return int(number)
    if whole:
        raise ValueError(f"{shown} is not a whole number from {low} to {high}")
    return number


def stored_scores(task: Task, verdict: Verdict) -> dict[str, Any]:
    """The `scores` of a record."""
    answers, reasons = verdict.answers, verdict.reasons
    if task.score_format == "nested":
        return {name: {"score": answers[name], "justification": reasons.get(name, "")} for name in task.dimensions}
    return {**answers, "explanation": [reasons.get(name, "") for name in task.dimensions]}


def reasons_in(task: Task, scores: Mapping[str, Any]) -> dict[str, str]:
    """The written reasons in a reply or a record, by dimension. Reasons that fit no dimension go with the first."""
    reasons = {}
    listed = scores.get("explanation")
    if isinstance(listed, list) and len(listed) == len(task.dimensions):
        reasons = dict(zip(task.dimensions, listed, strict=True))
    elif isinstance(listed, dict):
        reasons = {name: listed.get(name) for name in task.dimensions}
    elif listed:
        parts = listed if isinstance(listed, list) else [listed]
        reasons = {next(iter(task.dimensions)): " ".join(part for part in parts if isinstance(part, str))}
    for name in task.dimensions:
        if isinstance(nested := scores.get(name), dict):
            reasons[name] = nested.get("justification") or nested.get("reason") or nested.get("explanation")
    return {name: reason for name, reason in reasons.items() if isinstance(reason, str)}
