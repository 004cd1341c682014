"""An exam's records become frames. Two small ones are made here: shared mistakes, and the faults that people found."""

from collections.abc import Iterator
from itertools import combinations
from statistics import fmean

import polars as pl

from judges.exams.marking import accuracy_frame, share, voters
from judges.exams.questions import ERROR_TYPES, SOUND, Question, with_subjects
from judges.exams.records import Chosen, TakenExam
from judges.exams.robustness import robustness
from judges.exams.sentences import exam_sentences
from judges.exams.suspects import suspects
from judges.exams.tables import ERRORS, MISTAKES, TABLES
from judges.output.files import csv_files
from judges.output.results import Frames
from judges.output.table import Row
from judges.study.store import Store


def conclude_exam(store: Store, benchmark: str) -> Frames:
    """Write the result tables, and say what they show."""
    frames = exam_results(store, benchmark)
    store.write_files(csv_files(TABLES, benchmark, frames))
    return Frames(frames, *exam_sentences(frames))


def exam_results(store: Store, benchmark: str) -> dict[str, pl.DataFrame]:
    """The frames of every judge that has taken this benchmark in the study."""
    exam = TakenExam(store, benchmark)
    for label, member in exam.members.items():
        member.check_unmixed(label)
    return {
        "exam": accuracy_frame(exam),
        "mistakes": MISTAKES.frame(_shared_mistakes(exam)),
        "errors": ERRORS.frame(_errors(exam)),
        **robustness(exam),
        **suspects([exam], exam.questions, {}),
    }


def _shared_mistakes(exam: TakenExam) -> Iterator[Row]:
    for (a, first), (b, second) in combinations(voters(exam).items(), 2):
        if both_wrong := [each for each in exam.questions if _is_wrong(each, first) and _is_wrong(each, second)]:
            same = [first[question.id] == second[question.id] for question in both_wrong]
            by_chance = fmean(1 / (len(question.options) - 1) for question in both_wrong)
            yield {"judge_a": a, "judge_b": b, **share([same], "same_mistake"), "by_chance": by_chance}


def _is_wrong(question: Question, chosen: Chosen) -> bool:
    return chosen.get(question.id) not in (None, question.key)


def _errors(exam: TakenExam) -> Iterator[Row]:
    """Over all of the benchmark's questions, and in the last two columns over those that some judge has taken."""
    taken = {key for label in exam.members for key in exam.records(label)}
    for subject, group in with_subjects([question for question in exam.questions if question.error_type]).items():
        flawed = [question.error_type != SOUND for question in group]
        yield {
            "subject": subject,
            "flawed": sum(flawed),
            **share([flawed], "error_rate"),
            **{kind: sum(question.error_type == kind for question in group) for kind in ERROR_TYPES},
            "taken": sum(question.id in taken for question in group),
            "flawed_taken": sum(question.id in taken and question.error_type != SOUND for question in group),
        }
