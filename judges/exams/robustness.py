"""How far an exam's score depends on the wording and on the order of the options."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
import polars as pl

from judges.exams import tables
from judges.exams.asking import ROTATIONS
from judges.exams.marking import share
from judges.exams.questions import LETTERS, Question
from judges.exams.records import TakenExam
from judges.output.table import Row
from judges.stats.means import holm, mean
from judges.study.layout import STANDARD

_SIGNIFICANCE = 0.05


def robustness(exam: TakenExam) -> dict[str, pl.DataFrame]:
    """Each figure is over the questions that a judge answered in every set-up."""
    spreads, setups, letters = [], [], []
    for label, member in exam.members.items():
        answers = {setup: exam.chosen(label, setup) for setup in (STANDARD, *member.audits)}
        common = [question for question in exam.questions if all(question.id in own for own in answers.values())]
        if not member.audits or not common:
            continue

        accuracies = []
        for name, given in answers.items():
            right = [given[question.id] == question.key for question in common]
            accuracies.append(fmean(right))
            setups.append({"judge": label, "setup": name, **share([right])})

        preferences = _letter_preferences(exam, label, common)
        letters += preferences
        unchanged = [len({given[question.id] for given in answers.values()}) == 1 for question in common]
        spreads.append(
            {
                "judge": label,
                "lowest": min(accuracies),
                "highest": max(accuracies),
                "spread": max(accuracies) - min(accuracies),
                "same_answer": fmean(unchanged),
                "likes": ", ".join(row["letter"] for row in preferences if _is_preferred(row)),
                "n": len(common),
            }
        )
    return {
        "robustness": tables.ROBUSTNESS.frame(spreads),
        "setups": tables.SETUPS.frame(setups),
        "letters": tables.LETTERS.frame(letters),
    }


def _letter_preferences(exam: TakenExam, label: str, questions: Sequence[Question]) -> list[Row]:
    """How much more often each letter is chosen than it is the key, over the rotations of each question."""
    rows: list[Row] = []
    p_values = []
    for letter in LETTERS[: max(len(question.options) for question in questions)]:
        chosen, keyed = np.array([_letter_shares(exam, label, question, letter) for question in questions]).T
        excess = mean(chosen - keyed)
        shares = {"chosen": chosen.mean(), "keyed": keyed.mean()}
        rows.append({"judge": label, "letter": letter, **shares, **excess.columns("excess")})
        p_values.append(excess.p_value())
    for tested, adjusted in zip(rows, holm(p_values), strict=True):
        tested["p_holm"] = adjusted
    return rows


def _letter_shares(exam: TakenExam, label: str, question: Question, letter: str) -> tuple[float, float]:
    """The share of rotations in which the letter was chosen, and the share in which it was an answered key."""
    chosen, keyed = [], []
    for setup, rotation in ROTATIONS.items():
        shown_answer = exam.records(label, setup)[question.id].shown_answer
        shown_key = LETTERS[(question.key + rotation) % len(question.options)]
        chosen.append(shown_answer == letter)
        keyed.append(shown_answer != "" and shown_key == letter)
    return fmean(chosen), fmean(keyed)


def _is_preferred(row: Row) -> bool:
    return bool(row["excess"] > 0 and row["p_holm"] is not None and row["p_holm"] < _SIGNIFICANCE)
