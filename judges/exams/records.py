"""The answers that a study holds for an exam."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl

from judges.exams.asking import ROTATIONS, cut_calls, exam_record
from judges.exams.questions import LETTERS, MMLU_PRO, Question, stored_questions
from judges.spec.record import ExamRecord
from judges.stats.arrays import Floats
from judges.study import layout
from judges.study.layout import STANDARD
from judges.study.records import RecordFile, as_asked, fingerprint
from judges.study.store import Store
from judges.study.tables import ATTEMPTS, QUESTION_SCORES

NO_ANSWER = -1  # in place of an option, for a reply that gives none


class TakenExam:
    """A benchmark's questions, and the current records of each judge that has taken it."""

    def __init__(self, store: Store, benchmark: str, only: Sequence[Question] = ()) -> None:
        self.benchmark = benchmark
        self.questions = only or stored_questions(store, benchmark)
        self.members = store.manifest.exams[benchmark].judges
        self._store = store
        self._by_id = {question.id: question for question in self.questions}
        self._records: dict[tuple[str, str], dict[str, ExamRecord]] = {}  # those that have been read
        self._cut_calls = cache(lambda label, setup: cut_calls(self.file(label, setup)))  # each reads a whole log

    def file(self, label: str, setup: str = STANDARD) -> RecordFile:
        return self._store.file(layout.exam_records(self.benchmark, setup, self._store.stem(label)))

    def records(self, label: str, setup: str = STANDARD) -> dict[str, ExamRecord]:
        """By question id: the records about the questions as they are now, but none of a reply that was cut short."""
        if (label, setup) not in self._records:
            file = self.file(label, setup)
            cut = self._cut_calls(label, setup)
            self._records[label, setup] = {
                record.item_id: self._read_again(record, question, setup)
                for record in file.records(ExamRecord)
                if (question := self._by_id.get(record.item_id))
                and question.content == record.question
                and (record.item_id, as_asked(record.fingerprint)) not in cut
            }
        return self._records[label, setup]

    def _read_again(self, record: ExamRecord, question: Question, setup: str) -> ExamRecord:
        """Answers are read from the stored replies, so a better rule applies to old records with no new call."""
        # A record does not say whether reasoning was asked for, but a leading letter was accepted only if it was not.
        was_leading = record.shown_answer != "" and record.reply.lstrip(" \n(*")[:1].upper() == record.shown_answer
        reasons = self.benchmark == MMLU_PRO and not was_leading
        return exam_record(question, record.reply, reasons, ROTATIONS.get(setup, 0))

    def chosen(self, label: str, setup: str = STANDARD) -> Floats:
        return self.options({key: record.answer for key, record in self.records(label, setup).items()})

    def options(self, letters: Mapping[str, str | None]) -> Floats:
        """From letters by question id, the number of an option for each question. It is NaN for one not taken."""
        numbers = {key: LETTERS.index(letter) if letter else NO_ANSWER for key, letter in letters.items()}
        return np.array([numbers.get(question.id, np.nan) for question in self.questions], dtype=float)

    def left_cut(self, label: str) -> set[str]:
        """The questions that a judge has no record for because its reply, under its present settings, was cut short."""
        present_settings = fingerprint(self.members[label].request, "")
        cut = {key for key, mark in self._cut_calls(label, STANDARD) if mark.startswith(present_settings)}
        return cut - self.records(label).keys()


def question_details(store: Store, benchmark: str, question: Question) -> dict[str, pl.DataFrame]:
    """All that a study holds about one question: each judge's answers, and the exact prompts and replies."""
    exam = TakenExam(store, benchmark, only=[question])
    key = LETTERS[question.key]
    attempts, answers = [], []
    for label, member in exam.members.items():
        for setup in (STANDARD, *member.audits):
            about = {"judge": label, "setup": setup}
            attempts += [about | attempt for attempt in exam.file(label, setup).attempts_at(question.id)]
            for record in exam.records(label, setup).values():
                answers.append(about | {"answer": record.answer or None, "right": record.answer == key})
                if member.imported:  # there was no attempt here, only the recorded reply
                    attempts.append(about | {"messages": [], "reply": record.reply})
    options = dict(zip(LETTERS, question.options, strict=False))
    return {
        "item": pl.DataFrame([{"item_id": question.id, "question": question.text, **options, "key": key}]),
        "attempts": ATTEMPTS.frame(attempts),
        "scores": QUESTION_SCORES.frame(answers),
    }
