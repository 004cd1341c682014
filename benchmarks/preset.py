"""The embedded preset against people:  python -m benchmarks.preset DATA WORK [SET...]

It takes hours on a small CPU. Records lie under WORK, so a run that was stopped goes on where it was.
"""

import logging
import sys
from pathlib import Path

import numpy as np
import polars as pl

import judges
from benchmarks import labelled
from benchmarks.embedded import rho, study_of
from benchmarks.pairs import llmbar_items
from judges.stats.correlation import spearman

SETS = ("roen", "ruen", "ende", "summary", "ragtruth", "chat", "hanna")
WEIGHTS = (0.02, 0.1, 0.5, 1)  # of the second judge's vote, had it one


def alone(member):
    """Without the guard, whose effect `benchmarks.guard` measures."""
    return judges.Panel([member.model_copy(update={"guard": False, "role": "primary"})], aggregate="expected")


def compared(data, member, work):
    """LLMBar's pairs, each asked in both orders."""
    task, items, _ = llmbar_items(data)
    return alone(member).compare(task, items, study=study_of(work, "llmbar", member.model))


def overall_scores(name, of, member, work):
    return alone(member).score(of.task, of.sample(), study=study_of(work, name, member.model))["overall"].to_numpy()


def row(name, of, work):
    rows = of.sample()
    truth, groups = of.truth(rows, "overall"), of.groups(rows)
    first, second = (overall_scores(name, of, member, work) for member in judges.Panel.load("embedded").judges)
    cells = []
    for scores in (first, second, of.lengths(rows).astype(float)):
        found = spearman(scores, truth, groups)
        cells.append("{:.2f} ({:.2f} to {:.2f})".format(found.value, *found.interval(-1, 1)))
    by_weight = np.round([rho(first + weight * second, truth) for weight in WEIGHTS], 3)
    return f"| {name} | {len(rows)} | {' | '.join(cells)} | {by_weight} |"


if __name__ == "__main__":
    data, work, *names = sys.argv[1:]
    logging.getLogger("judges").setLevel(logging.ERROR)
    print("| data | items | SmolLM3 | Granite | length | with a weight for Granite |")
    for name in names or SETS:
        print(row(name, labelled.load(data, name), Path(work)), flush=True)
