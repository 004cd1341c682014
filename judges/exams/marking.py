"""The accuracy and the rank of each judge in an exam, and of the majority of its panel."""

from collections.abc import Iterator
from itertools import compress
from statistics import fmean

import numpy as np
import polars as pl

from judges.exams.answers import official_letter
from judges.exams.questions import ALL, MMLU_PRO, SOUND, by_subject
from judges.exams.records import NO_ANSWER, TakenExam
from judges.exams.tables import EXAM
from judges.output.table import Row
from judges.spec.judge import VOTING
from judges.stats.aggregate import majority
from judges.stats.arrays import Floats, Ints, Mask, codes, present
from judges.stats.means import wilson

PANEL = "panel"
OF_SUBJECTS = "mean of subjects"
OF_QUESTIONS = "share of questions"
RANKED_SHARE = 0.9  # of the most questions that any judge took; a judge with fewer has no rank


def accuracy_frame(exam: TakenExam) -> pl.DataFrame:
    right = {ALL: [[question.key] for question in exam.questions]}  # by subset; none for a question outside it
    if any(question.error_type for question in exam.questions):
        right["sound"] = [[question.key] if question.error_type == SOUND else [] for question in exam.questions]
        right["corrected"] = [question.corrected or [] for question in exam.questions]
    chosen = {label: exam.chosen(label) for label in exam.members}
    subsets = [_Subset(exam, name, options, chosen) for name, options in right.items()]
    rows = []
    for label, member in exam.members.items():
        letters = {key: official_letter(exam.benchmark, record.reply) for key, record in exam.records(label).items()}
        official, cut, notes = exam.options(letters), exam.left_cut(label), {"departures": "; ".join(member.notes)}
        rows += [row | notes for subset in subsets for row in subset.rows(label, chosen[label], official, cut)]
    if len(votes := np.array(list(voters(exam).values()))) > 1 and PANEL not in exam.members:
        # The most chosen option, where more than half of the voters took the question. A tie is no answer.
        panel = np.nan_to_num(majority(votes, quorum=False), nan=NO_ANSWER)
        panel[2 * np.isnan(votes).sum(axis=0) >= len(votes)] = np.nan
        rows += [row | {"departures": ""} for subset in subsets for row in subset.rows(PANEL, panel, None, set())]
    return EXAM.frame(rows)


def voters(exam: TakenExam) -> dict[str, Floats]:
    """The answers of each member of the panel that has any."""
    labels = [label for label, member in exam.members.items() if member.judge.role in VOTING]
    return {label: exam.chosen(label) for label in labels if exam.records(label)}


def share(name: str, marks: Mask, parts: Ints | None = None) -> Row:
    """The share of true marks, or the mean of the parts' shares, with Wilson's interval at the effective number."""
    part = np.zeros(len(marks), int) if parts is None else codes(parts.tolist())
    sizes = np.bincount(part).tolist()
    value = fmean(np.bincount(part, marks) / sizes)
    effective = len(sizes) ** 2 / sum(1 / size for size in sizes)
    low, high = wilson(value * effective, effective)
    return {name: value, "ci_low": low, "ci_high": high, "n": len(marks)}


class _Subset:
    """The questions of `all`, `sound` or `corrected`, with the options that count as right there."""

    def __init__(self, exam: TakenExam, name: str, right: list[list[int]], chosen: dict[str, Floats]) -> None:
        self._questions, self._name, self._right = exam.questions, name, right
        self._inside = np.array([len(options) for options in right]) > 0
        self._subjects = codes(question.subject for question in exam.questions)
        self._parts = np.zeros_like(self._subjects) if exam.benchmark == MMLU_PRO else self._subjects
        self._by_subject = by_subject(exam.questions, self._inside)
        self._ranks = {subject: self._rank(places, chosen) for subject, places in self._by_subject.items()}

    def rows(self, label: str, chosen: Floats, official: Floats | None, cut: set[str]) -> Iterator[Row]:
        """A row for the whole benchmark, then one for each subject. `official` is read by the benchmark's own rule."""
        for subject, taken in by_subject(self._questions, self._inside & present(chosen)).items():
            marks = self._marks(chosen, taken)
            yield {
                "judge": label,
                "subject": subject,
                "subset": self._name,
                **share("accuracy", marks, self._parts[taken]),
                "unanswered": int(np.sum(chosen[taken] == NO_ANSWER)),
                "average": OF_SUBJECTS if np.ptp(self._parts[taken]) else OF_QUESTIONS,
                "subjects": len(set(self._subjects[taken])),
                "pooled_accuracy": marks.mean(),
                "official_accuracy": None if official is None else self._accuracy(official, taken),
                **self._ranks[subject].get(label, {}),
                "cut": sum(self._questions[place].id in cut for place in self._by_subject[subject]),
            }

    def _rank(self, places: list[int], chosen: dict[str, Floats]) -> dict[str, Row]:
        """Each judge's place on the questions that all the ranked judges took."""
        took = {label: present(own[places]) for label, own in chosen.items()}
        most = max((own.sum() for own in took.values()), default=0)
        ranked = [label for label in took if took[label].sum() >= RANKED_SHARE * most]
        shared = list(compress(places, np.all([took[label] for label in ranked], axis=0))) if ranked else []
        scores = {label: round(self._accuracy(chosen[label], shared), 10) for label in ranked if shared}
        ahead = {label: sum(other > own for other in scores.values()) for label, own in scores.items()}
        return {label: {"rank": 1 + ahead[label], "ranked_on": len(shared)} for label in scores}

    def _accuracy(self, chosen: Floats, places: list[int]) -> float:
        return float(share("accuracy", self._marks(chosen, places), self._parts[places])["accuracy"])

    def _marks(self, chosen: Floats, places: list[int]) -> Mask:
        return np.array([chosen[place] in self._right[place] for place in places])
