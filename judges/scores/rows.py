"""The panel's answer for each row, with the verdicts behind it: what `Panel.score` and `export` add to users' rows.

These are built without polars' threads, so that `Panel.score` also works in a process that was forked.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import isnan
from typing import Any

import numpy as np
import orjson
import polars as pl

from judges.common.errors import InputError
from judges.items.items import Items
from judges.scores.spans import MERGED, error_dimensions, marked_by, merged
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.task import OVERALL, Task
from judges.spec.verdict import answer_text
from judges.stats.arrays import Floats
from judges.study.ratings import PANEL, Ratings, current_records, load_ratings
from judges.study.store import Store

_ABOUT_THE_ROW = (OVERALL, "votes", "failure", "verdicts")
_PLEAS = "pleas"
_ROWS_AT_ONCE = 500  # whose verdicts are decoded together


def added_columns(task: Task, judges: Iterable[Judge]) -> list[str]:
    """The columns that `Panel.score` adds."""
    of_guards = [_PLEAS] if any(judge.guard for judge in judges) else []
    if clash := task.dimensions.keys() & {*_ABOUT_THE_ROW, *of_guards}:
        raise InputError(f"The result has a column '{min(clash)}' of its own. Rename that dimension.")
    return [*task.dimensions, *_ABOUT_THE_ROW, *(f"{name}_spans" for name in task.with_spans), *of_guards]


def columns_of_rows(store: Store, items: Items, judges: list[str], of_row: Sequence[str | Cause]) -> list[pl.Series]:
    """What these judges say of some rows. `of_row` has each row's item id, or the cause for which it has no item.

    Which members have a vote is decided on these rows alone, so that it makes no difference what else a study holds.
    """
    ids = [entry for entry in of_row if not isinstance(entry, Cause)]
    ratings = load_ratings(store, items.task.name, items).of_items(ids).counted()
    answers = RowAnswers(store, ratings, judges, of_row)
    return [*answers.scores(), answers.verdicts(), *answers.spans(), *answers.pleas()]


class RowAnswers:
    def __init__(self, store: Store, ratings: Ratings, judges: Sequence[str], of_row: Sequence[str | Cause]) -> None:
        """The verdicts of `judges` are shown, whether they vote or not."""
        self._ratings, self._task, self._of_row = ratings, ratings.task, of_row
        self._rows = [None if isinstance(entry, Cause) else ratings.row[entry] for entry in of_row]
        # A column holds one type, so where a task has choices or errors, its scores are given as text too.
        self._as_text = len(self._task.scales) < len(self._task.dimensions) or bool(self._task.with_spans)
        self._has_fractions = False
        self._verdicts = [dict(self._verdicts_of(store, label)) for label in judges]

    def _verdicts_of(self, store: Store, label: str) -> Iterator[tuple[int, str]]:
        """A judge's entries in the column `verdicts`, by row. As JSON they take a fifth of the memory."""
        ratings, member = self._ratings, self._ratings.judges[label]
        rated, answered = self._task.as_rated(member.scale, member.whole_item), ratings.answered(label)
        for record in current_records(store, member, ratings.items, ratings.row):
            row = ratings.row[record.item_id]
            if record.scores and answered[row]:
                verdict, entries = record.verdict(rated), []
                for name, answer in verdict.answers.items():
                    if answer is not None:
                        self._has_fractions |= isinstance(answer, float)
                        shown, reason = answer_text(answer) if self._as_text else answer, verdict.reasons.get(name)
                        entries.append({"judge": label, "dimension": name, "answer": shown, "reason": reason or None})
                yield row, orjson.dumps(entries).decode()  # the bytes would each keep a buffer of 4 kB

    def _entries(self, row: int | None) -> list[dict[str, Any]]:
        return [entry for by_row in self._verdicts if row in by_row for entry in orjson.loads(by_row[row])]

    def _at_rows(self, values: Any, absent: float = np.nan) -> list[Any]:
        given = values.tolist()
        return [absent if row is None else given[row] for row in self._rows]

    def scores(self) -> list[pl.Series]:
        """A column for each dimension, and then `overall`, `votes` and `failure`."""
        ratings, combined = self._ratings, self._ratings.combined
        is_blank = np.asarray(np.isnan(combined).all(axis=1))
        failures = [
            str(entry) if row is None else self._failure(row) if is_blank[row] else None
            for entry, row in zip(self._of_row, self._rows, strict=True)
        ]
        return [
            *self.dimensions(ratings.own(combined, PANEL)),
            self.overall(combined),
            pl.Series("votes", self._at_rows(ratings.votes_per_item.astype(int), 0), pl.Int64),
            pl.Series("failure", failures, pl.String),
        ]

    def dimensions(self, values: Floats) -> Iterator[pl.Series]:
        """A column for each dimension of these answers, with choices by name."""
        for numbers, (name, dimension) in zip(values.T, self._task.dimensions.items(), strict=True):
            answers = [None if isnan(number) else dimension.from_number(number) for number in self._at_rows(numbers)]
            yield pl.Series(name, answers, pl.Float64 if dimension.numeric else pl.String)

    def overall(self, values: Floats) -> pl.Series:
        overall = self._ratings.overall(values) if self._task.scales else np.full(len(values), np.nan)
        return pl.Series(OVERALL, [None if isnan(score) else score for score in self._at_rows(overall)], pl.Float64)

    def _failure(self, row: int) -> str:
        """Why an item has no answer: a tie, the commonest cause among the silent voters, or that none was asked.

        Where a judge stopped before it came to the item, the cause is what stopped it.
        """
        ratings = self._ratings
        if ratings.items[ratings.ids[row]].empty:
            return Cause.EMPTY_TEXT.value
        if 2 * ratings.votes_per_item[row] > len(ratings.voters):
            return Cause.TIE.value
        silent = [label for label in ratings.voters if np.isnan(ratings.scores[label][row]).all()]
        causes = Counter(ratings.failures[label].get(row) or ratings.judges[label].stopped for label in silent)
        otherwise = Cause.OUTDATED if any(ratings.outdated[label][row] for label in silent) else Cause.NOT_ASKED
        return next((cause for cause, _ in causes.most_common() if cause), otherwise.value)

    def verdicts(self) -> pl.Series:
        answer = pl.String if self._as_text else pl.Float64 if self._has_fractions else pl.Int64
        kind = pl.List(pl.Struct({"judge": pl.String, "dimension": pl.String, "answer": answer, "reason": pl.String}))
        column = pl.Series("verdicts", [], kind)
        for start in range(0, len(self._rows), _ROWS_AT_ONCE):
            rows = self._rows[start : start + _ROWS_AT_ONCE]
            # From Python's lists, polars takes ten times the time and the memory.
            as_json = orjson.dumps([{"verdicts": self._entries(row)} for row in rows])
            column.append(pl.read_json(as_json, schema={"verdicts": kind}).to_series())
        return column

    def reasons(self) -> Iterator[pl.Series]:
        """For each dimension that has any, the voters' reasons, a line each."""
        voters = self._ratings.voters
        columns: dict[str, list[str | None]] = {name: [] for name in self._task.dimensions}
        for row in self._rows:
            written = {(entry["judge"], entry["dimension"]): entry["reason"] for entry in self._entries(row)}
            for name, column in columns.items():
                reasons = {label: reason for label in voters if (reason := written.get((label, name)))}
                lines = (reason if len(voters) == 1 else f"{label}: {reason}" for label, reason in reasons.items())
                column.append("\n".join(lines) or None)
        return (pl.Series(f"{name}_reason", column, pl.String) for name, column in columns.items() if any(column))

    def spans(self) -> Iterator[pl.Series]:
        """For each dimension of errors, the voters' errors, merged."""
        ratings = self._ratings
        for name, dimension in error_dimensions(ratings):
            marked = ([] if row is None else marked_by(ratings, ratings.voters, name, row) for row in self._rows)
            spans = [merged(dimension, errors) if errors else None for errors in marked]
            yield pl.Series(f"{name}_spans", spans, pl.List(pl.Struct(MERGED)))

    def pleas(self) -> Iterator[pl.Series]:
        """Where a member has a guard, the passages that it flagged."""
        if any(member.judge.guard for member in self._ratings.members().values()):
            flagged = [None if row is None else self._ratings.flagged.get(row) for row in self._rows]
            yield pl.Series(_PLEAS, flagged, pl.String)
