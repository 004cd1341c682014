"""`diff --agreement` on 100 labels:  python -m benchmarks.agreement_change DATA [RUNS]

False alarms are counted in each scenario of the hard set, and on placebos made from real scores.
"""

import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import brentq

from benchmarks.scenarios import SCENARIOS, simulate
from judges.changes.agreement import agreement_rows
from judges.changes.contests import RHO, Contest
from judges.stats.arrays import codes, present, t_quantile
from judges.stats.correlation import rho

LABELS, GAIN = 100, 0.2


def outcome(old, new, people, groups):
    contest = Contest("overall", RHO, people, old, new)
    return agreement_rows([contest], groups, np.ones(len(groups), dtype=bool), tolerance=0)[0]["outcome"]


def panel(study, shift=0.0):
    """The median of the three judges, asked anew. It has no answer where most of them have none."""
    votes = np.ma.masked_invalid([study.rerun(judge, shift) for judge in range(3)])
    return np.where(votes.count(axis=0) > 1, np.ma.median(votes, axis=0), np.nan)


def false_alarms(scenario, runs):
    """Two rubrics of the same worth, each with faults of its own."""
    found = Counter()
    for seed in range(runs):
        study = simulate(scenario, seed)
        old, new = (panel(study, study.rng.normal(0, study.scenario.item_sd, len(study.groups))) for _ in range(2))
        found[outcome(old, new, study.people(LABELS / len(old)), study.groups)] += 1
    return (found["better"] + found["worse"]) / runs


def _two_rubrics(study, later_error, mended_error, keeps_faults):
    """The later rubric is rid of one fault. Its other faults are those of the earlier one, or else new ones."""
    later, other, mended = study.rng.normal(0, 1, (3, len(study.groups)))
    old = later_error * (later if keeps_faults else other) + mended_error * mended
    return panel(study, old), panel(study, later_error * later)


def williams(old, new, people):
    """Whether Williams's test finds a gain. It is the usual one for bell-shaped scores of independent items."""
    rated = present(people)
    n, before, after, between = rated.sum(), rho(old, people), rho(new, people), rho(old[rated], new[rated])
    determinant = 1 - before**2 - after**2 - between**2 + 2 * before * after * between
    variance = 2 * determinant * (n - 1) / (n - 3) + ((before + after) / 2) ** 2 * (1 - between) ** 3
    return (after - before) * np.sqrt((n - 1) * (1 + between) / variance) > t_quantile(n - 3)


def power(later_error, keeps_faults, runs):
    """The later rubric's true rho, and how often a gain of 0.2 is found in ordinary studies: here, and by Williams."""

    def true_rhos(mended_error):
        study = simulate("ordinary", 0, groups=6000)
        people = study.people()
        return [rho(scores, people) for scores in _two_rubrics(study, later_error, mended_error, keeps_faults)]

    mended_error = brentq(lambda error: np.diff(true_rhos(error))[0] - GAIN, 0, 12, xtol=0.01)
    found = []
    for seed in range(runs):
        study = simulate("ordinary", seed)
        old, new = _two_rubrics(study, later_error, mended_error, keeps_faults)
        people = study.people(LABELS / len(old))
        found.append((outcome(old, new, people, study.groups) == "better", williams(old, new, people)))
    return true_rhos(mended_error)[1], *np.mean(found, axis=0)


def placebos(data, runs):
    """HANNA's three raters of a story are dealt at random to the earlier panel, the later one and the people."""
    ratings = pl.read_csv(Path(data, "hanna", "human_scores.csv"))
    stories = pl.read_ndjson(Path(data, "hanna", "stories.jsonl"))
    table = ratings.group_by("item_id", maintain_order=True).agg("engagement").join(stories, on="item_id")
    scores, groups = table["engagement"].list.to_array(3).to_numpy().astype(float), codes(table["prompt"])
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(runs):
        rows = rng.choice(len(scores), LABELS, replace=False)
        found[outcome(*rng.permuted(scores[rows], axis=1).T, groups[rows])] += 1
    return (found["better"] + found["worse"]) / runs


if __name__ == "__main__":
    data, runs = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 2000
    for name in SCENARIOS:
        print(f"false alarms, {name}: {false_alarms(name, runs):.1%}", flush=True)
    print(f"false alarms, placebos on HANNA: {placebos(data, runs):.1%}")
    for later_error, keeps_faults in ((0, True), *product((0.8, 1.3, 1.8), (True, False))):
        later, ours, usual = power(later_error, keeps_faults, runs // 2)
        faults = "the same" if keeps_faults else "new"
        print(f"a gain up to {later:.2f}, with {faults} faults: found in {ours:.0%}; Williams {usual:.0%}", flush=True)
