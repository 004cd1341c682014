"""Choosing a panel:  python -m benchmarks.selection DATA RUNS PART...

The parts are `public`, `noise`, `bias`, `size` and `alt_test`. The last needs the folder `data` of the authors'
repository (github.com/nitaytech/AltTest) as DATA.
"""

import json
import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

import judges
from benchmarks.pairs import llmbar, vicuna80
from benchmarks.people import hanna
from judges.stats import alt_test as annotators
from judges.stats.plans import Accuracy, Correlation, LabelledVotes, PairVotes
from judges.stats.selection import Search

WITHIN = 0.02
FRESH = 5000  # items


def public(data, _runs):
    for load in (vicuna80, llmbar, hanna):
        study = tempfile.mkdtemp()
        load(data, study)
        result = judges.select(load.__name__, study=study)
        print(result["selection"].write_csv(float_precision=3), *result.summary, *result.warnings, sep="\n")
        if "alt_test" in result:
            print(result["alt_test"].head(6).write_csv(float_precision=2))


def simulate(rng, skills, items, of_pairs):
    """Judges see an item's quality as well as their skill allows, and share a part of their errors."""
    quality, shared = rng.normal(size=(2, items))
    people = quality + rng.normal(0, 0.6, items)
    seen = skills[:, None] * (quality + 0.5 * shared) + rng.normal(size=(len(skills), items))
    if of_pairs:
        given = rng.binomial(2, expit(2 * seen)) / 2
        votes = PairVotes(given)
        return votes, Accuracy((people[:, None] > 0).astype(float), [True], of_pairs=True)
    given = np.clip(np.round(3 + seen), 1, 5)[:, :, None]
    votes = LabelledVotes(given, given, [True], [False], median=False)
    votes.gaps = lambda _: [0, 1]
    return votes, Correlation(people, lambda answers: answers[:, 0])


def stated_and_fresh(seed, judges, labels, most_skill, of_pairs):
    """The chosen plan's stated agreement, its interval, and its agreement on new items."""
    rng = np.random.default_rng(seed)
    skills = most_skill * rng.uniform(0.2, 1, judges)
    (votes, measure), groups = simulate(rng, skills, labels, of_pairs), np.arange(labels)
    search = Search(votes, measure, np.ones(judges), groups, WITHIN)
    new_votes, new_measure = simulate(rng, skills, FRESH, of_pairs)
    marks = new_measure.marks(new_votes.answers(search.plans[search.chosen]))
    return *search.stated(search.chosen), new_measure.value(marks, np.ones(FRESH, dtype=bool))


def noise(_data, runs):
    for of_pairs, chance in ((False, 0), (True, 0.5)):
        stated, low, high, _ = np.transpose([stated_and_fresh(seed, 30, 100, 0, of_pairs) for seed in range(runs)])
        held = np.mean((low <= chance) & (chance <= high))
        print(f"pairs {of_pairs}: the interval holds chance in {held:.1%}; stated {stated.mean():.3f}", flush=True)


def bias(_data, runs):
    for judges_tried, labels in ((6, 100), (6, 200), (15, 200)):
        for of_pairs in (False, True):
            found = [stated_and_fresh(seed, judges_tried, labels, 1.2, of_pairs) for seed in range(runs)]
            stated, low, high, fresh = np.transpose(found)
            error = f"{np.mean(stated - fresh):+.4f} ± {np.std(stated - fresh) / np.sqrt(runs):.4f}"
            held = np.mean((low <= fresh) & (fresh <= high))
            print(f"{judges_tried} judges, {labels} labels, pairs {of_pairs}: {error}; held {held:.1%}", flush=True)


SELECT = """
import resource, sys, judges
judges.select("translation", study=sys.argv[1])
print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
"""


def size(_data, _runs, candidates=30, items=2000):
    """The whole command in a process of its own, on four dimensions, with three people."""
    rng, study = np.random.default_rng(0), tempfile.mkdtemp()
    about = pl.DataFrame({"item_id": range(items), "system": [f"s{n % 10}" for n in range(items)]})
    quality = rng.normal(size=items)
    for role, raters in (("primary", candidates), ("human", 3)):
        tables = []
        for n in range(raters):
            seen = rng.uniform(0.2, 1) * quality + rng.normal(size=(4, items))
            scores = dict(zip(judges.Task.load("translation").scales, np.clip(np.round(3 + seen), 1, 5), strict=True))
            tables.append(about.hstack(pl.DataFrame(scores)).with_columns(judge=pl.lit(f"{role}{n}")))
        judges.import_scores("translation", pl.concat(tables), role=role, study=study)
    start = time.perf_counter()
    memory = subprocess.check_output([sys.executable, "-c", SELECT, study], text=True).strip()
    print(f"{time.perf_counter() - start:.1f} s, {memory}")


def alt_test(data, _runs):
    sets = {"mtbench": (True, 0.2), "framing": (True, 0.15), "wax": (True, 0.1)}
    for name, (nominal, epsilon) in (sets | {"cebab_stars": (False, 0.1), "10k_prompts": (False, 0.15)}).items():
        people, models = (
            json.loads(Path(data, name, f"{who}_annotations.json").read_bytes()) for who in ("human", "llm")
        )
        ids = sorted({item for labels in people.values() for item in labels})
        codes = {}
        rows = {}
        for who, labels in (people | models).items():
            numbers = {
                item: codes.setdefault(str(said), len(codes)) if nominal else said for item, said in labels.items()
            }
            rows[who] = np.array([numbers.get(item, np.nan) for item in ids], dtype=float)
        for model in models:
            found = annotators.alt_test(rows[model], np.array([rows[who] for who in people]), nominal, epsilon)
            print(name, model, f"{found.winning_rate:.2f} {found.advantage:.2f}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    data, runs, *parts = sys.argv[1:]
    by_name = {part.__name__: part for part in (public, noise, bias, size, alt_test)}
    for name in parts:
        by_name[name](data, int(runs))
