"""An exam's records become frames. Those of shared mistakes, people's faults and robustness are made here."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean

import numpy as np
import polars as pl

from judges.exams import tables
from judges.exams.asking import ROTATIONS
from judges.exams.marking import accuracy_frame, share, voters
from judges.exams.questions import ERROR_TYPES, LETTERS, SOUND, by_subject
from judges.exams.records import NO_ANSWER, TakenExam
from judges.exams.sentences import exam_sentences
from judges.exams.suspects import suspects
from judges.output.files import csv_files
from judges.output.results import Frames
from judges.output.table import Row
from judges.stats.arrays import Floats, Ints, present
from judges.stats.means import holm, mean
from judges.study.layout import STANDARD
from judges.study.store import Store

_SIGNIFICANCE = 0.05


def conclude_exam(store: Store, benchmark: str) -> Frames:
    """Write the result tables, and say what they show."""
    frames = exam_results(store, benchmark)
    store.write_files(csv_files(tables.TABLES, benchmark, frames))
    return Frames(frames, *exam_sentences(frames))


def exam_results(store: Store, benchmark: str) -> dict[str, pl.DataFrame]:
    """The frames of every judge that has taken this benchmark in the study."""
    exam = TakenExam(store, benchmark)
    for label, member in exam.members.items():
        member.check_unmixed(label)
    keys = np.array([question.key for question in exam.questions])
    sizes = np.array([len(question.options) for question in exam.questions])
    return {
        "exam": accuracy_frame(exam),
        "mistakes": tables.MISTAKES.frame(_shared_mistakes(exam, keys, sizes)),
        "errors": tables.ERRORS.frame(_errors(exam)),
        **_robustness(exam, keys, sizes),
        **suspects([exam], exam.questions, {}),
    }


def _shared_mistakes(exam: TakenExam, keys: Ints, sizes: Ints) -> Iterator[Row]:
    for (a, first), (b, second) in combinations(voters(exam).items(), 2):
        both_wrong = (first > NO_ANSWER) & (second > NO_ANSWER) & (first != keys) & (second != keys)
        if both_wrong.any():
            same = share("same_mistake", (first == second)[both_wrong])
            yield {"judge_a": a, "judge_b": b, **same, "by_chance": fmean(1 / (sizes[both_wrong] - 1))}


def _errors(exam: TakenExam) -> Iterator[Row]:
    """Over all of the benchmark's questions, and in the last two columns over those that some judge has taken."""
    found = [question.error_type for question in exam.questions]
    flawed = np.array(found) != SOUND
    taken = np.array([any(question.id in exam.records(label) for label in exam.members) for question in exam.questions])
    for subject, places in by_subject(exam.questions, found).items():
        kinds = Counter(found[place] for place in places)
        yield {
            "subject": subject,
            "flawed": int(flawed[places].sum()),
            **share("error_rate", flawed[places]),
            **{kind: kinds[kind] for kind in ERROR_TYPES},
            "taken": int(taken[places].sum()),
            "flawed_taken": int(np.sum(flawed[places] & taken[places])),
        }


def _robustness(exam: TakenExam, keys: Ints, sizes: Ints) -> dict[str, pl.DataFrame]:
    """How far a score depends on the wording and the options' order, on the questions answered in every set-up."""
    spreads, setups, letters = [], [], []
    for label, member in exam.members.items():
        names = [STANDARD, *member.audits]
        chosen = np.array([exam.chosen(label, name) for name in names])
        common = present(*chosen)
        if not member.audits or not common.any():
            continue
        chosen = chosen[:, common]
        right = chosen == keys[common]
        setups += [{"judge": label, "setup": name, **share("accuracy", right[n])} for n, name in enumerate(names)]
        rotated = chosen[[names.index(name) for name in ROTATIONS]]
        tested = _letter_preferences(rotated, keys[common], sizes[common])
        letters += [{"judge": label, **row} for row in tested]
        liked = [row for row in tested if row["p_holm"] is not None and row["p_holm"] < _SIGNIFICANCE]
        accuracies = right.mean(axis=1)
        spreads.append(
            {
                "judge": label,
                "lowest": accuracies.min(),
                "highest": accuracies.max(),
                "spread": np.ptp(accuracies),
                "same_answer": np.mean(np.ptp(chosen, axis=0) == 0),
                "likes": ", ".join(row["letter"] for row in liked if row["excess"] > 0),
                "n": chosen.shape[1],
            }
        )
    rows = {tables.ROBUSTNESS: spreads, tables.SETUPS: setups, tables.LETTERS: letters}
    return {table.name: table.frame(own) for table, own in rows.items()}


def _letter_preferences(rotated: Floats, keys: Ints, sizes: Ints) -> list[Row]:
    """How much more often each letter is chosen than it is the key. `rotated` has a row of answers per rotation."""
    shifts = np.array(list(ROTATIONS.values()))[:, None]
    rows: list[Row] = []
    for place, letter in enumerate(LETTERS[: sizes.max()]):
        chosen = np.mean((rotated != NO_ANSWER) & ((rotated + shifts) % sizes == place), axis=0)
        keyed = np.mean((rotated != NO_ANSWER) & ((keys + shifts) % sizes == place), axis=0)
        excess = mean(chosen - keyed)
        shares = {"chosen": chosen.mean(), "keyed": keyed.mean()}
        rows.append({"letter": letter, **shares, **excess.columns("excess"), "p_value": excess.p_value()})
    adjusted = holm([row.pop("p_value") for row in rows])
    return [row | {"p_holm": p} for row, p in zip(rows, adjusted, strict=True)]
