"""The accuracy and the rank of each judge in an exam, and of the majority of its panel."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from statistics import fmean, multimode

import polars as pl

from judges.exams.answers import official_letter
from judges.exams.questions import ALL, LETTERS, MMLU_PRO, SOUND, Question, with_subjects
from judges.exams.records import Chosen, TakenExam
from judges.exams.tables import EXAM
from judges.output.table import Row
from judges.spec.judge import VOTING
from judges.stats.means import wilson

PANEL = "panel"
OF_SUBJECTS = "mean of subjects"
OF_QUESTIONS = "share of questions"
RANKED_SHARE = 0.9  # of the most questions that any judge took; a judge with fewer has no rank


def accuracy_frame(exam: TakenExam) -> pl.DataFrame:
    has_labels = any(question.error_type for question in exam.questions)
    subsets = [_Subset(exam, name) for name in ((ALL, "sound", "corrected") if has_labels else (ALL,))]
    rows = []
    for label, member in exam.members.items():
        letters = {key: official_letter(exam.benchmark, record.reply) for key, record in exam.records(label).items()}
        official = {key: LETTERS.index(letter) if letter else None for key, letter in letters.items()}
        cut = exam.left_cut(label)
        for subset in subsets:
            for row in subset.rows(label, exam.chosen(label), official, cut):
                rows.append(row | {"departures": "; ".join(member.notes)})
    if len(votes := voters(exam)) > 1 and PANEL not in exam.members:
        majority = _majority(list(votes.values()))
        rows += [row | {"departures": ""} for subset in subsets for row in subset.rows(PANEL, majority, None, set())]
    return EXAM.frame(rows)


def voters(exam: TakenExam) -> dict[str, Chosen]:
    """The answers of each member of the panel that has any."""
    labels = [label for label, member in exam.members.items() if member.judge.role in VOTING]
    return {label: exam.chosen(label) for label in labels if exam.records(label)}


def share(groups: Sequence[Sequence[bool]], name: str = "accuracy") -> Row:
    """The mean of the groups' shares, with Wilson's interval at the effective number of questions."""
    value = fmean(map(fmean, groups))
    effective = len(groups) ** 2 / sum(1 / len(group) for group in groups)
    low, high = wilson(value * effective, effective)
    return {name: value, "ci_low": low, "ci_high": high, "n": sum(map(len, groups))}


def _majority(votes: Sequence[Chosen]) -> Chosen:
    """The most chosen option, where more than half of the voters took the question. A tie is no answer."""
    majority: Chosen = {}
    for key, takers in Counter(chain.from_iterable(votes)).items():
        if 2 * takers > len(votes):
            leaders = multimode(chosen[key] for chosen in votes if chosen.get(key) is not None)
            majority[key] = leaders[0] if len(leaders) == 1 else None
    return majority


class _Subset:
    """The questions of `all`, `sound` or `corrected`, with the options that count as right there."""

    def __init__(self, exam: TakenExam, name: str) -> None:
        self._name = name
        self._averages_subjects = exam.benchmark != MMLU_PRO
        self._right = {question.id: self._right_options(question) for question in exam.questions}
        self._questions = [question for question in exam.questions if self._right[question.id]]
        self._by_subject = with_subjects(self._questions)
        judges = {label: exam.chosen(label) for label in exam.members}
        self._ranks = {subject: self._rank(questions, judges) for subject, questions in self._by_subject.items()}

    def _right_options(self, question: Question) -> list[int]:
        """Empty for a question that is not in the subset."""
        if self._name == "corrected":
            return question.corrected or []
        return [question.key] if self._name == ALL or question.error_type == SOUND else []

    def rows(self, label: str, chosen: Chosen, official: Chosen | None, cut: set[str]) -> Iterator[Row]:
        """A row for the whole benchmark, then one for each subject. `official` is read by the benchmark's own rule."""
        for subject, taken in with_subjects([each for each in self._questions if each.id in chosen]).items():
            marks = self._marks(taken, chosen)
            rank, ranked_on = self._ranks[subject].get(label, (None, None))
            yield {
                "judge": label,
                "subject": subject,
                "subset": self._name,
                **share(marks),
                "unanswered": sum(chosen[question.id] is None for question in taken),
                "average": OF_SUBJECTS if len(marks) > 1 else OF_QUESTIONS,
                "subjects": len({question.subject for question in taken}),
                "pooled_accuracy": fmean(chain.from_iterable(marks)),
                "official_accuracy": self._accuracy(taken, official) if official else None,
                "rank": rank,
                "ranked_on": ranked_on,
                "cut": sum(question.id in cut for question in self._by_subject[subject]),
            }

    def _rank(self, questions: Sequence[Question], judges: Mapping[str, Chosen]) -> dict[str, tuple[int, int]]:
        """Each judge's place, and the number of questions behind it: those that all the ranked judges took."""
        taken = {label: sum(question.id in chosen for question in questions) for label, chosen in judges.items()}
        ranked = [label for label in judges if taken[label] >= RANKED_SHARE * max(taken.values())]
        shared = [question for question in questions if all(question.id in judges[label] for label in ranked)]
        if not shared:
            return {}
        scores = {label: round(self._accuracy(shared, judges[label]), 10) for label in ranked}
        return {label: (1 + sum(other > scores[label] for other in scores.values()), len(shared)) for label in ranked}

    def _accuracy(self, questions: Sequence[Question], chosen: Chosen) -> float:
        return fmean(map(fmean, self._marks(questions, chosen)))

    def _marks(self, questions: Sequence[Question], chosen: Chosen) -> list[list[bool]]:
        """Whether each answer is right, in a list for each subject or in one list."""
        marks: dict[str, list[bool]] = {}
        for question in questions:
            part = question.subject if self._averages_subjects else ALL
            marks.setdefault(part, []).append(chosen[question.id] in self._right[question.id])
        return list(marks.values())
