"""The panel and each judge against people, by the measures that translation research reports."""

import numpy as np
import polars as pl

from judges.people.agreement import contenders
from judges.people.tables import MEASURES
from judges.scores.answers import Answers
from judges.scores.members import PANEL
from judges.scores.spans import span_overlap
from judges.spec.task import OVERALL
from judges.stats.arrays import present
from judges.stats.orders import pairwise_accuracy, tau, tau_by_segment


def measures_frame(answers: Answers) -> pl.DataFrame:
    rows = []
    for reference in answers.references:
        theirs = np.where(answers.picked_for_dispute, np.nan, reference.mean[OVERALL])
        for label, values in contenders(answers).items():
            ours = answers.overall(values)
            both = np.flatnonzero(present(ours, theirs))
            if not len(both):
                continue
            row = {"judge": label, "against": reference.name, "tau": tau(ours, theirs), "n": len(both)}
            row["pairwise_accuracy"], row["pairs"] = pairwise_accuracy(ours, theirs, answers.systems, answers.groups)
            row["tau_by_segment"], row["segments"] = tau_by_segment(ours, theirs, answers.systems, answers.groups)
            if answers.task.with_spans:
                labels = answers.voters if label == PANEL else [label]
                row |= span_overlap(answers, labels, reference.labels, both.tolist())
            rows.append(row)
    return MEASURES.frame(rows)
