"""The panel's answer for each of a user's rows, with the verdicts behind it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from judges.backends.faults import Fault
from judges.output.frames import Row
from judges.scores.spans import MERGED, merged
from judges.spec.answers.errors import Errors
from judges.spec.causes import Cause
from judges.spec.errors import InputError
from judges.spec.panel import TaskPanel
from judges.spec.task import OVERALL, Task
from judges.spec.verdict import Verdict, answer_text
from judges.stats.aggregate import disputes, panel_answers
from judges.stats.arrays import Floats, Mask
from judges.study.ratings import overall_of

_ABOUT_THE_ROW = (OVERALL, "votes", "failure", "verdicts")


@dataclass
class JudgeAnswers:
    """What came of one judge's calls, by item id."""

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    faults: dict[str, Fault] = field(default_factory=dict)
    stopped: Fault | None = None  # why the other items were not asked


def added_columns(task: Task) -> list[str]:
    if clash := task.dimensions.keys() & _ABOUT_THE_ROW:
        raise InputError(f"The result has a column '{min(clash)}' of its own. Rename that dimension.")
    return [*task.dimensions, *_ABOUT_THE_ROW, *(f"{name}_spans" for name in task.with_spans)]


def result_columns(
    task: Task, panel: TaskPanel, of_row: Sequence[str | Cause], answers: Mapping[str, JudgeAnswers]
) -> list[pl.Series]:
    """`of_row` is each row's item id, or the cause for which it has no item."""
    ids = [None if isinstance(entry, Cause) else entry for entry in of_row]
    voters = [answers[label] for label in panel.voters]
    numeric = [dimension.numeric for dimension in task.dimensions.values()]

    def answers_of(labels: list[str]) -> Floats:
        votes = np.array([_votes(task, ids, answers[label], panel.aggregate == "expected") for label in labels])
        weights = [panel.judges[label].weight for label in labels]
        return panel_answers(votes, numeric, panel.aggregate == "median", weights)

    combined = answers_of(panel.voters)
    if panel.dispute_gap is not None:
        settled = ~disputed_rows(task, panel, ids, answers)
        combined[settled] = answers_of(panel.with_role("primary"))[settled]
    columns = []
    for numbers, (name, dimension) in zip(combined.T, task.dimensions.items(), strict=True):
        values = [None if np.isnan(number) else dimension.from_number(number) for number in numbers]
        columns.append(pl.Series(name, values, pl.Float64 if dimension.numeric else pl.String))
    overall = overall_of(task, combined) if task.scales else np.full(len(ids), np.nan)
    unanswered = np.asarray(np.isnan(combined).all(axis=1))
    failures = [_failure(entry, voters) if blank else None for entry, blank in zip(of_row, unanswered, strict=True)]
    return [
        *columns,
        pl.Series(OVERALL, overall, nan_to_null=True),
        pl.Series("votes", [sum(item_id in voter.verdicts for voter in voters) for item_id in ids], pl.Int64),
        pl.Series("failure", failures, pl.String),
        _verdicts(task, ids, answers),
        *(_spans(name, each, ids, voters) for name, each in task.dimensions.items() if isinstance(each, Errors)),
    ]


def disputed_rows(task: Task, panel: TaskPanel, ids: Sequence[str | None], answers: Mapping[str, JudgeAnswers]) -> Mask:
    votes = np.array([_votes(task, ids, answers[label], expected=False) for label in panel.with_role("primary")])
    return disputes(votes, [dimension.nominal for dimension in task.dimensions.values()], panel.dispute_gap or 0)


def _spans(name: str, dimension: Errors, ids: Sequence[str | None], voters: Sequence[JudgeAnswers]) -> pl.Series:
    rows = []
    for item_id in ids:
        given = [voter.verdicts[item_id].answers[name] for voter in voters if item_id in voter.verdicts]
        rows.append(merged(dimension, [errors for errors in given if isinstance(errors, list)]) if given else None)
    return pl.Series(f"{name}_spans", rows, pl.List(pl.Struct(MERGED)))


def _votes(task: Task, ids: Sequence[str | None], voter: JudgeAnswers, expected: bool) -> Floats:
    votes = np.full((len(ids), len(task.dimensions)), np.nan)
    for row, item_id in enumerate(ids):
        if item_id in voter.verdicts:
            verdict = voter.verdicts[item_id]
            given: dict[str, Any] = dict(verdict.answers)
            if expected:
                given.update(verdict.expected or {})
            votes[row] = [dimension.to_number(given[name]) for name, dimension in task.dimensions.items()]
    return votes


def _failure(entry: str | Cause, voters: Sequence[JudgeAnswers]) -> str:
    """Why a row has no answer: its own fault, a tie, or the commonest cause among the judges that gave none."""
    if isinstance(entry, Cause):
        return entry.value
    silent = [voter for voter in voters if entry not in voter.verdicts]
    if 2 * len(silent) < len(voters):
        return Cause.TIE.value
    faults = [voter.faults.get(entry, voter.stopped) for voter in silent]
    return Counter(fault.cause for fault in faults if fault).most_common(1)[0][0].value


def verdict_entries(task: Task, label: str, verdict: Verdict) -> list[Row]:
    """One judge's part of a row's `verdicts`."""
    as_text = _answers_are_text(task)
    return [
        {
            "judge": label,
            "dimension": name,
            "answer": answer_text(answer) if as_text and answer is not None else answer,
            "reason": verdict.reasons.get(name) or None,
        }
        for name, answer in verdict.answers.items()
    ]


def _answers_are_text(task: Task) -> bool:
    """A column holds one type, so where a task has choices or errors, its scores are given as text too."""
    return len(task.scales) < len(task.dimensions) or bool(task.with_spans)


def _verdicts(task: Task, ids: Sequence[str | None], answers: Mapping[str, JudgeAnswers]) -> pl.Series:
    rows = []
    for item_id in ids:
        row = []
        for label, judge in answers.items():
            if item_id in judge.verdicts:
                row += verdict_entries(task, label, judge.verdicts[item_id])
        rows.append(row)
    answer_type = pl.String if _answers_are_text(task) else pl.Int64
    entry = pl.Struct({"judge": pl.String, "dimension": pl.String, "answer": answer_type, "reason": pl.String})
    return pl.Series("verdicts", rows, pl.List(entry))
