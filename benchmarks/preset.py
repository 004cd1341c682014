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
from benchmarks.embedded import rho, study_of, with_interval
from benchmarks.pairs import llmbar_items
from judges.stats.correlation import spearman

SETS = ("roen", "ruen", "ende", "summary", "ragtruth", "chat", "hanna")
SIGNS = {"1": 1, "2": -1}  # of a lead, by LLMBar's output
WEIGHTS = (0.02, 0.1, 0.5, 1)  # of the second judge's vote, had it one


def alone(member):
    """Without the guard, whose effect `benchmarks.guard` measures."""
    voter = member.model_copy(update={"guard": False, "role": "primary", "sample": None})
    return judges.Panel([voter], aggregate="expected")


def compared(data, member, work):
    """LLMBar's pairs, each asked in both orders."""
    task, items, _ = llmbar_items(data)
    with alone(member) as panel:
        return panel.compare(task, items, study=study_of(work, "llmbar", member.model))


def llmbar_rows(data, work):
    """How often each judge, and then the longer text, takes the side that people took. A tie counts as half."""
    _, items, gold = llmbar_items(data)
    columns = []
    for member in judges.Panel.load("embedded").judges:
        result = compared(data, member, work)
        pairs = result["preferences"].join(result["rows"], left_on="item_a", right_on="item_id")
        leads = pairs.select("pair", lead=(pl.col("preference") - 0.5) * pl.col("system_a").replace_strict(SIGNS))
        columns.append(gold.join(leads, on="pair", maintain_order="left")["lead"].to_numpy())
    lengths = items.select(pl.col("answer").str.len_chars().cast(int)).to_numpy().reshape(2, -1)
    columns.append(lengths[0] - lengths[1])
    right = (1 + np.sign(columns) * np.where(gold["verdict"] == "first", 1, -1)) / 2
    is_natural = (gold["subset"] == "Natural").to_numpy()
    for name, part in (("all", slice(None)), ("natural", is_natural), ("adversarial", ~is_natural)):
        cells = (with_interval(np.mean, each[part]) for each in right)
        yield f"| LLMBar, {name} | {len(right[0][part])} | {' | '.join(cells)} |"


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
    for name in names or (*SETS, "llmbar"):
        rows = llmbar_rows(data, work) if name == "llmbar" else [row(name, labelled.load(data, name), Path(work))]
        print(*rows, sep="\n", flush=True)
