"""A verdict, and its shape in a reply and in a record."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from judges.spec.answers import Answer
from judges.spec.task import Task


@dataclass(slots=True)
class Verdict:
    """One judge's checked answers about one item, by dimension. An imported or learned one may lack some."""

    answers: Mapping[str, Answer | None]
    reasons: Mapping[str, str] = field(default_factory=dict)
    expected: Mapping[str, float] | None = None
    pleas: str = ""  # the passages that the judge's guard flagged


def answer_text(answer: Answer) -> str:
    return json.dumps(answer, ensure_ascii=False) if isinstance(answer, list) else str(answer)


def unnest(value: Any) -> Any:
    """The answer in `{"score": 5, ...}`, or in a flat `5`."""
    return value.get("score") if isinstance(value, dict) else value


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
        nested = scores.get(name)
        if isinstance(nested, dict):
            reasons[name] = nested.get("justification") or nested.get("reason") or nested.get("explanation")
    return {name: reason for name, reason in reasons.items() if isinstance(reason, str)}
