"""What an exam's frames say, in sentences."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from judges.common.errors import count, listed, some
from judges.common.options import option
from judges.exams.asking import ASKED_TO_REASON, INSTRUCTED
from judges.exams.marking import OF_SUBJECTS, PANEL
from judges.exams.predictions import RECORDED
from judges.exams.questions import ALL
from judges.output.table import Row

KEYS = {ALL: "the benchmark's keys", "sound": "the benchmark's keys", "corrected": "people's corrected keys"}
_VISIBLE = 0.0005  # a smaller difference is lost in rounding


def exam_sentences(frames: Mapping[str, pl.DataFrame]) -> tuple[list[str], list[str]]:
    """The summary and the warnings."""
    exam = frames["exam"]
    totals = exam.filter(subject=ALL, subset=ALL).to_dicts() if len(exam) else []  # each judge's, on all questions
    return [*_accuracy_notes(totals), *_findings(frames)], list(_warnings(totals))


def best_in_exam(exam: pl.DataFrame) -> str:
    if exam.is_empty():
        return "No judge has answered yet."
    firsts = exam.filter(subject=ALL, rank=1)
    sentences = []
    for subset in (ALL, "corrected"):
        if rows := firsts.filter(subset=subset).to_dicts():
            best, names = rows[0], listed([row["judge"] for row in rows])
            marked = f"By {KEYS[subset]}, on {count(best['ranked_on'], 'question')}"
            if any(row["n"] != row["ranked_on"] for row in rows):
                sentences.append(f"{marked} that the ranked judges all took, first place goes to {names}.")
            else:
                figures = "{accuracy:.3f} (95% interval {ci_low:.3f} to {ci_high:.3f})".format_map(best)
                sentences.append(f"{marked}, the highest accuracy of one judge is {figures}, by {names}.")
    return " ".join(sentences) or "The judges took no question in common, so they have no ranks."


def _findings(frames: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    exam = frames["exam"]
    if len(frames["errors"]):
        yield _faulted(frames["errors"].row(0, named=True))
    if len(exam) and "sound" in exam["subset"]:
        yield from _by_better_keys(exam.drop_nulls("rank"))
    if len(frames["mistakes"]):
        weighted = pl.col("same_mistake", "by_chance").dot("n") / pl.col("n").sum()
        same, chance = frames["mistakes"].select(weighted).row(0)
        yield (
            f"Where two members both miss the benchmark's key, they make the same mistake {same:.0%} of the time; "
            f"chance is {chance:.0%}."
        )
    if len(frames["suspects"]):
        yield f"On {len(frames['suspects']):,} questions, most judges agree on an answer other than the key."


def _accuracy_notes(totals: Sequence[Row]) -> Iterator[str]:
    """What kind of average the accuracy is, what other rules would give, and how the exam was taken and ranked."""
    if means := [row for row in totals if row["average"] == OF_SUBJECTS]:
        sentence = "Accuracy is the mean of the subjects' accuracies, so each subject counts equally."
        if pooled := _differing(means, "pooled_accuracy"):
            sentence += f" The share of all questions is {pooled}."
        yield sentence
    if official := _differing(totals, "official_accuracy"):
        yield f"By the benchmark's own rule for reading an answer, accuracy is {official}."
    if partial := [row for row in totals if row["rank"] is not None and row["ranked_on"] < row["n"]]:
        shared = count(partial[0]["ranked_on"], "question")
        yield f"Each accuracy is on the judge's own questions. Ranks are on the {shared} that they share."
    if unranked := [row["judge"] for row in totals if row["rank"] is None and row["judge"] != PANEL]:
        yield f"There is no rank for {some(unranked)}, which took too few of the other judges' questions."
    for departures in dict.fromkeys(row["departures"] for row in totals):
        if departures not in ("", RECORDED):
            yield f"Departures from the standard protocol: {departures}."


def _differing(totals: Sequence[Row], column: str) -> str:
    """Each judge's figure in `column`, where it is not its accuracy."""
    rows = [row for row in totals if row[column] is not None and abs(row[column] - row["accuracy"]) >= _VISIBLE]
    return some([f"{row[column]:.3f} for {row['judge']} (not {row['accuracy']:.3f})" for row in rows], 3)


def _faulted(errors: Row) -> str:
    whole = f"{errors['flawed']:,} of {errors['n']:,} questions ({errors['error_rate']:.2%})"
    flawed, taken = errors["flawed_taken"], errors["taken"]
    if taken in (0, errors["n"]):
        return f"People faulted {whole}."
    of_taken = f"{flawed:,} of the {count(taken, 'question')} that the judges took ({flawed / taken:.2%})"
    return f"People faulted {of_taken}. In the whole benchmark they faulted {whole}."


def _by_better_keys(ranked: pl.DataFrame) -> Iterator[str]:
    """What changes when the questions that people faulted are left out, or given the right keys."""
    before = dict(ranked.filter(subject=ALL, subset=ALL).select("judge", "rank").rows())
    after = ranked.filter(subject=ALL, subset="sound").select("judge", "rank").rows()
    moved = [f"{judge} {before[judge]} to {place}" for judge, place in after if before.get(judge, place) != place]
    if moved:
        yield f"On the sound questions, ranks change: {some(moved)}."
    changed = []
    for (subject,), firsts in ranked.remove(subject=ALL).filter(rank=1).group_by("subject", maintain_order=True):
        corrected = set(firsts.filter(subset="corrected")["judge"])
        if corrected and corrected != set(firsts.filter(subset=ALL)["judge"]):
            changed.append(str(subject))
    if changed:
        yield f"People's corrected keys change first place in {count(len(changed), 'subject')}: {some(changed)}."


def _warnings(totals: Sequence[Row]) -> Iterator[str]:
    for row in totals:
        if row["cut"]:
            yield (
                f"{row['judge']} was cut short on {count(row['cut'], 'question')}, which its accuracy leaves out. "
                "Run the exam again. If they are still cut, raise its `max_tokens`."
            )
        was_called = row["judge"] != PANEL and row["departures"] != RECORDED
        if was_called and row["unanswered"] > row["n"] / 10:
            is_told_how = INSTRUCTED in row["departures"] or ASKED_TO_REASON in row["departures"]
            remedy = "" if is_told_how else f" With {option('instruct', True)} it is told to answer with a letter."
            yield (
                f"{row['judge']} gave no readable answer to {row['unanswered']} of {row['n']} questions, "
                f"which count as wrong.{remedy}"
            )
