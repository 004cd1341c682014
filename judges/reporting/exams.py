"""What an exam's frames say, in sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from judges.analysis.exams.marking import ALL, OF_SUBJECTS
from judges.exams.asking import ASKED_TO_REASON, INSTRUCTED
from judges.exams.predictions import RECORDED
from judges.reporting.ranking import listed
from judges.spec.errors import some
from judges.spec.options import option

_VISIBLE = 0.0005  # a smaller difference is lost in rounding


def exam_sentences(frames: Mapping[str, pl.DataFrame]) -> tuple[list[str], list[str]]:
    """The summary and the warnings."""
    return list(_summary(frames)), list(_warnings(frames["exam"]))


def _totals(exam: pl.DataFrame) -> pl.DataFrame:
    """Each judge's row for the whole benchmark."""
    return exam if exam.is_empty() else exam.filter(subject=ALL, subset=ALL)


def best_in_exam(exam: pl.DataFrame) -> str:
    firsts = [row for row in _totals(exam).to_dicts() if row["rank"] == 1]
    if not firsts:
        return "No judge has answered yet."
    best = firsts[0]
    return (
        f"The highest accuracy of one judge is {best['accuracy']:.3f} "
        f"(95% interval {best['ci_low']:.3f} to {best['ci_high']:.3f}), "
        f"by {listed([row['judge'] for row in firsts])}."
    )


def _summary(frames: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    exam = frames["exam"]
    yield from _accuracy_notes(_totals(exam).to_dicts())
    for departures in dict.fromkeys(row["departures"] for row in _totals(exam).to_dicts()):
        if departures not in ("", RECORDED):
            yield f"Departures from the standard protocol: {departures}."
    if len(frames["errors"]):
        errors = frames["errors"].row(0, named=True)
        yield f"People faulted {errors['flawed']:,} of {errors['n']:,} questions ({errors['error_rate']:.2%})."
    if len(exam) and "sound" in exam["subset"]:
        ranks = exam.filter(subject=ALL).drop_nulls("rank").pivot("subset", index="judge", values="rank")
        moved = [f"{row['judge']} {row[ALL]} to {row['sound']}" for row in ranks.to_dicts() if row[ALL] != row["sound"]]
        if moved:
            yield f"On the sound questions, ranks change: {some(moved)}."
    if len(frames["mistakes"]):
        weighted = pl.col("same_mistake", "by_chance").dot("n") / pl.col("n").sum()
        same, chance = frames["mistakes"].select(weighted).row(0)
        yield (
            f"Where two members are both wrong, they make the same mistake {same:.0%} of the time; "
            f"chance is {chance:.0%}."
        )
    if len(frames["suspects"]):
        yield f"On {len(frames['suspects']):,} questions, most judges agree on an answer other than the key."


def _accuracy_notes(totals: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """What kind of average the accuracy is, and what the benchmark's own rule for reading answers would give."""
    if means := [row for row in totals if row["average"] == OF_SUBJECTS]:
        sentence = "Accuracy is the mean of the subjects' accuracies, so each subject counts equally."
        if pooled := _differing(means, "pooled_accuracy"):
            sentence += f" The share of all questions is {pooled}."
        yield sentence
    if official := _differing(totals, "official_accuracy"):
        yield f"By the benchmark's own rule for reading an answer, accuracy is {official}."


def _differing(totals: Sequence[Mapping[str, Any]], column: str) -> str:
    """Each judge's figure in `column`, where it is not its accuracy."""
    figures = []
    for row in totals:
        if row[column] is not None and abs(row[column] - row["accuracy"]) >= _VISIBLE:
            figures.append(f"{row[column]:.3f} for {row['judge']} (not {row['accuracy']:.3f})")
    return some(figures, 3)


def _remedy(departures: str) -> str:
    if INSTRUCTED in departures or ASKED_TO_REASON in departures:
        return "It may need more `max_tokens`."
    return f"A chat or reasoning model may need {option('instruct', True)}, or more `max_tokens`."


def _warnings(exam: pl.DataFrame) -> Iterator[str]:
    totals = _totals(exam).to_dicts()
    for row in totals:
        was_called = row["rank"] is not None and row["departures"] != RECORDED  # the majority has no rank
        if was_called and row["unanswered"] > row["n"] / 10:
            yield (
                f"{row['judge']} gave no readable answer to {row['unanswered']} of {row['n']} questions, "
                f"which count as wrong. {_remedy(row['departures'])}"
            )
    if len({row["n"] for row in totals}) > 1:
        yield "The judges did not all take the same questions, so their accuracies do not compare."
