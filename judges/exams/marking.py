"""An exam's records, marked."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import polars as pl

from judges.exams.questions import ERROR_TYPES, LETTERS, SOUND, Question, stored_questions
from judges.exams.sitting import STANDARD
from judges.spec.judge import VOTING
from judges.stats.means import wilson
from judges.study import layout
from judges.study.disk import read_objects
from judges.study.folder import Study

Answers = dict[str, int | None]  # the option chosen, by question id; None for a reply that gives none
PANEL = "panel"
ALL = "all"


def exam_records(
    study: Study, benchmark: str, setup: str, label: str, questions: Sequence[Question]
) -> dict[str, dict[str, Any]]:
    """The records that are about the questions as they are now."""
    content = {question.id: question.content for question in questions}
    records = read_objects(study.root / layout.exam_records(benchmark, setup, study.stem(label)))
    return {record["item_id"]: record for record in records if content.get(record["item_id"]) == record["question"]}


def chosen(records: Mapping[str, Mapping[str, Any]]) -> Answers:
    return {key: LETTERS.index(record["answer"]) if record["answer"] else None for key, record in records.items()}


def sheets(study: Study, benchmark: str, questions: Sequence[Question]) -> dict[str, Answers]:
    return {
        label: chosen(exam_records(study, benchmark, STANDARD, label, questions))
        for label in study.manifest.exams[benchmark].judges
    }


def _majority(members: Sequence[Answers]) -> Answers:
    """The most chosen option, where more than half of the members sat the question. A tie is no answer."""
    answers: Answers = {}
    for key, sat in Counter(key for member in members for key in member).items():
        if 2 * sat > len(members):
            top = Counter(member[key] for member in members if member.get(key) is not None).most_common(2)
            answers[key] = top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None
    return answers


def share(groups: Sequence[Sequence[bool]], name: str = "accuracy") -> dict[str, Any]:
    """The mean of the groups' shares, with Wilson's interval at the effective number of questions."""
    value = fmean(fmean(group) for group in groups)
    effective = len(groups) ** 2 / sum(1 / len(group) for group in groups)
    low, high = wilson(value * effective, effective)
    return {name: value, "ci_low": low, "ci_high": high, "n": sum(map(len, groups))}


def _right_options(question: Question, subset: str) -> list[int] | None:
    if subset == "corrected":
        return question.corrected
    return [question.key] if subset == ALL or question.error_type == SOUND else None


def _marks(questions: Sequence[Question], answers: Answers, subset: str, by_subject: bool) -> Iterator[dict[str, Any]]:
    subjects: dict[str, list[tuple[bool, bool]]] = {}
    for question in questions:
        if question.id in answers and (right := _right_options(question, subset)):
            subjects.setdefault(question.subject, []).append(
                (answers[question.id] in right, answers[question.id] is None)
            )
    everything = list(subjects.values()) if by_subject else [[mark for marks in subjects.values() for mark in marks]]
    for subject, groups in (
        [(ALL, everything), *((name, [marks]) for name, marks in subjects.items() if name != ALL)] if subjects else ()
    ):
        unanswered = sum(blank for marks in groups for _, blank in marks)
        yield {
            "subject": subject,
            "subset": subset,
            **share([[right for right, _ in marks] for marks in groups]),
            "unanswered": unanswered,
        }


def _shared_mistakes(questions: Sequence[Question], members: Mapping[str, Answers]) -> Iterator[dict[str, Any]]:
    for (a, first), (b, second) in combinations(members.items(), 2):
        both = [q for q in questions if first.get(q.id) not in (None, q.key) and second.get(q.id) not in (None, q.key)]
        if both:
            same = share([[first[q.id] == second[q.id] for q in both]], "same_mistake")
            yield {"judge_a": a, "judge_b": b, **same, "by_chance": fmean(1 / (len(q.options) - 1) for q in both)}


def _errors(questions: Sequence[Question]) -> Iterator[dict[str, Any]]:
    labelled = [question for question in questions if question.error_type]
    for subject in (ALL, *dict.fromkeys(question.subject for question in labelled)) if labelled else ():
        types = [question.error_type for question in labelled if subject in (ALL, question.subject)]
        rate = share([[kind != SOUND for kind in types]], "error_rate")
        yield {
            "subject": subject,
            "flawed": len(types) - types.count(SOUND),
            **rate,
            **{kind: types.count(kind) for kind in ERROR_TYPES},
        }


def mark(study: Study, benchmark: str) -> dict[str, pl.DataFrame]:
    """Accuracy for every judge that has sat the benchmark in this study, and for the majority of its panel members."""
    questions, seats = stored_questions(study, benchmark), study.manifest.exams[benchmark].judges
    answers = sheets(study, benchmark, questions)
    members = {label: given for label, given in answers.items() if given and seats[label].judge.role in VOTING}
    majority = {PANEL: _majority(list(members.values()))} if len(members) > 1 and PANEL not in answers else {}
    subsets = (ALL, "sound", "corrected") if any(question.error_type for question in questions) else (ALL,)
    rows = [
        {"judge": label, **row, "departures": "; ".join(seats[label].notes) if label in seats else ""}
        for label, given in (answers | majority).items()
        for subset in subsets
        for row in _marks(questions, given, subset, by_subject=benchmark != "mmlu-pro")
    ]
    exam = pl.DataFrame(rows)
    if rows:
        accuracy = pl.when(~pl.col("judge").is_in(list(majority))).then(pl.col("accuracy").round(10))
        exam = exam.with_columns(rank=accuracy.rank("min", descending=True).over("subject", "subset"))
    return {
        "exam": exam,
        "mistakes": pl.DataFrame(_shared_mistakes(questions, members)),
        "errors": pl.DataFrame(_errors(questions)),
    }
