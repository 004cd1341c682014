"""The panel and each judge against people, by the measures that translation research reports."""

import numpy as np
import polars as pl

from judges.scores.answers import Answers
from judges.scores.members import PANEL
from judges.scores.spans import span_overlap
from judges.spec.task import OVERALL
from judges.stats.arrays import present
from judges.stats.orders import pairwise_accuracy, tau, tau_by_segment

_SCHEMA: dict[str, type] = {
    "judge": str,
    "against": str,
    "pairwise_accuracy": float,
    "pairs": int,
    "tau": float,
    "n": int,
    "tau_by_segment": float,
    "segments": int,
    "span_precision": float,
    "span_recall": float,
    "span_f1": float,
}


def measures_frame(answers: Answers) -> pl.DataFrame:
    ratings = answers.ratings
    judges = {PANEL: (answers.panel, ratings.entry.voters)} if ratings.entry.voters else {}
    judges |= {label: (ratings.scores[label], [label]) for label in answers.against_people}
    rows = []
    for reference in answers.references:
        theirs = np.where(ratings.disputed, np.nan, reference.mean[OVERALL])
        for label, (values, labels) in judges.items():
            ours = ratings.overall(values)
            both = np.flatnonzero(present(ours, theirs))
            if not len(both):
                continue
            row = {"judge": label, "against": reference.name, "tau": tau(ours, theirs), "n": len(both)}
            row["pairwise_accuracy"], row["pairs"] = pairwise_accuracy(ours, theirs, ratings.systems, ratings.groups)
            row["tau_by_segment"], row["segments"] = tau_by_segment(ours, theirs, ratings.systems, ratings.groups)
            if ratings.task.with_spans:
                row |= span_overlap(ratings, labels, reference.labels, both.tolist())
            rows.append(row)
    return pl.DataFrame(rows, _SCHEMA) if rows else pl.DataFrame()
