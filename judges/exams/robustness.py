"""How far an exam's score depends on the wording and on the order of the options."""

from collections import Counter
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from judges.exams.marking import chosen, exam_records, share
from judges.exams.questions import LETTERS, stored_questions
from judges.exams.sitting import ROBUSTNESS, STANDARD
from judges.stats.means import holm, mean
from judges.study.folder import Study

_ROTATIONS = {STANDARD: 0} | {setup.name: setup.rotation for setup in ROBUSTNESS if setup.rotation}


def robustness(study: Study, benchmark: str) -> dict[str, pl.DataFrame]:
    """Each figure is over the questions that a judge answered in every set-up."""
    questions = stored_questions(study, benchmark)
    setups: list[dict[str, Any]] = []
    spreads, letters = [], []
    for label, seat in study.manifest.exams[benchmark].judges.items():
        records = {name: exam_records(study, benchmark, name, label, questions) for name in (STANDARD, *seat.audits)}
        common = [q for q in questions if all(q.id in sheet for sheet in records.values())]
        if not seat.audits or not common:
            continue
        answers = {name: chosen(sheet) for name, sheet in records.items()}
        own = [
            {"judge": label, "setup": name, **share([[given[q.id] == q.key for q in common]])}
            for name, given in answers.items()
        ]
        setups += own
        # A liking is a letter chosen more often than it is the key, over the rotations of each question.
        rows = []
        for n, letter in enumerate(LETTERS[: max(len(q.options) for q in common)]):
            picked = np.array(
                [fmean(records[name][q.id]["shown_answer"] == letter for name in _ROTATIONS) for q in common]
            )
            keyed = np.array(
                [
                    fmean(
                        bool(records[name][q.id]["answer"]) and (q.key + turn) % len(q.options) == n
                        for name, turn in _ROTATIONS.items()
                    )
                    for q in common
                ]
            )
            excess = mean(picked - keyed)
            rows.append(
                (
                    {"judge": label, "letter": letter, "chosen": picked.mean(), "keyed": keyed.mean()}
                    | excess.columns("excess"),
                    excess.p_value(),
                )
            )
        tested: list[dict[str, Any]] = [
            row | {"p_holm": p} for (row, _), p in zip(rows, holm([p for _, p in rows]), strict=True)
        ]
        letters += tested
        liked = [
            row["letter"] for row in tested if row["excess"] > 0 and row["p_holm"] is not None and row["p_holm"] < 0.05
        ]
        low, high = min(row["accuracy"] for row in own), max(row["accuracy"] for row in own)
        steady = fmean(len(Counter(given[q.id] for given in answers.values())) == 1 for q in common)
        spreads.append(
            {
                "judge": label,
                "lowest": low,
                "highest": high,
                "spread": high - low,
                "same_answer": steady,
                "likes": ", ".join(liked),
                "n": len(common),
            }
        )
    return {"robustness": pl.DataFrame(spreads), "setups": pl.DataFrame(setups), "letters": pl.DataFrame(letters)}
