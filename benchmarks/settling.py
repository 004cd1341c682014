"""What --until-settled and --arbiter disputes save, and what they risk:  python -m benchmarks.settling DATA"""

import logging
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np

import judges
from benchmarks.people import hanna
from benchmarks.scenarios import HIGH, LOW, SCENARIOS, simulate
from judges.stats.aggregate import combine
from judges.stats.arrays import means_by
from judges.stats.sequential import Elimination, looks
from judges.study.folder import Study
from judges.study.ratings import load_ratings


def settle(lowest, highest, systems, groups, scale, stops=None):
    """Replay items whose groups are numbered in the order drawn. Returns the systems left and the share scored."""
    elimination = Elimination(systems.max() + 1, scale)
    scored = 0
    before = 0
    for seen in stops or looks(groups.max() + 1):
        asked = (before <= groups) & (groups < seen) & np.isin(systems, elimination.left)
        elimination.look(lowest[asked], highest[asked], systems[asked], groups[asked])
        scored += asked.sum()
        before = seen
        if len(elimination.left) == 1:
            break
    return elimination.left, scored / len(groups)


def settle_table(table, scale, stops=None):
    """The same for complete scores, with a row per system and a column per group."""
    systems, groups = np.indices(table.shape)
    return settle(table.ravel(), table.ravel(), systems.ravel(), groups.ravel(), scale, stops)


def in_scenario(name, systems, gap, runs, groups=1000):
    """How often the best system was dropped, and the mean share of the calls that was used."""
    lost = []
    used = []
    for seed in range(runs):
        study = simulate(name, seed, systems=systems, groups=groups, gap=gap)
        lowest = combine(np.nan_to_num(study.scores, nan=LOW), median=True)
        highest = combine(np.nan_to_num(study.scores, nan=HIGH), median=True)
        left, share = settle(lowest, highest, study.systems, study.groups, (LOW, HIGH))
        lost.append(study.true_means.argmax() not in left)
        used.append(share)
    return np.mean(lost), np.mean(used)


def steady_against_brittle(steady, runs, groups=1000):
    """How often a steady system is dropped for one that scores 9, but 2 one time in ten, and so 8.3 on average."""
    rng = np.random.default_rng(0)
    lost = []
    for _ in range(runs):
        brittle = np.where(rng.random(groups) < 0.1, 2.0, 9.0)
        left, _ = settle_table(np.array([np.full(groups, steady), brittle]), (LOW, HIGH))
        lost.append(0 not in left)
    return np.mean(lost)


def coin_tosses(runs, groups=1000):
    """How often one of two tied systems is dropped, where every score is at an end of the scale and every group is
    followed by a look. The guarantee is nearest to its limit there."""
    rng = np.random.default_rng(0)
    lost = []
    for _ in range(runs):
        first = rng.integers(0, 2, groups).astype(float)
        left, _ = settle_table(np.array([first, 1 - first]), (0, 1), stops=range(1, groups + 1))
        lost.append(0 not in left)
    return np.mean(lost)


def _table(ratings):
    """Overall scores, with a row per system and a column per group; and their scale."""
    groups = ratings.groups.max() + 1
    overall = ratings.overall(ratings.under("median").combined)
    table = means_by(overall, ratings.systems * groups + ratings.groups).reshape(-1, groups)
    return table[[name != "Human" for name in ratings.system_names]], ratings.task.scale


def fables(data):
    folder = Path(data, "tinyfabulist")
    with tempfile.TemporaryDirectory() as study:
        scores = folder / "tf1_generation_o3-mini.jsonl"
        judges.import_scores("tf1", scores, items=folder / "tf1_samples.jsonl", study=study)
        return _table(load_ratings(Study(Path(study)), "tf1"))


def real_tables(data):
    return {"TF1": fables(data), "HANNA": _table(hanna(data))}


def resampled(table, scale, prompts, runs):
    """How often the best system was dropped, and the mean share of the calls, on prompts drawn with replacement."""
    best = np.nanmean(table, axis=1).argmax()
    rng = np.random.default_rng(0)
    lost = []
    used = []
    for _ in range(runs):
        left, share = settle_table(table[:, rng.integers(table.shape[1], size=prompts)], scale)
        lost.append(best not in left)
        used.append(share)
    return np.mean(lost), np.mean(used)


def _spared(ratings, pairs):
    """The share of all calls that an arbiter of two primaries is spared."""
    figures = []
    for gap in (0, 1, 2):
        undisputed = np.mean([1 - ratings.disputes(list(pair), gap).mean() for pair in pairs])
        figures.append(f"gap {gap}: {undisputed / 3:.1%}")
    return ", ".join(figures)


def main(data):
    stories = hanna(data)
    for name, (table, scale) in real_tables(data).items():
        for prompts in (100, 1000, 10_000):
            lost, used = resampled(table, scale, prompts, runs=200)
            print(f"{name}, {prompts:,} prompts: {used:.1%} of the calls; the best dropped in {lost:.1%}")
    for name in SCENARIOS:
        tied, _ = in_scenario(name, systems=2, gap=0, runs=2000)
        lost, used = in_scenario(name, systems=5, gap=0.2, runs=300)
        print(f"{name}: the best dropped in {tied:.1%} of two tied, {lost:.1%} of five apart; {used:.1%} of the calls")
    for steady in (8.5, 8.3):
        print(f"A steady {steady} against a brittle 9: dropped in {steady_against_brittle(steady, runs=1000):.1%}")
    print(f"Coin tosses: dropped in {coin_tosses(runs=500, groups=300):.1%}")
    for task in ("tf1", "tf2", "tf3"):
        ratings = load_ratings(Study(data / "study-replica"), task)
        print(f"replica {task}:", _spared(ratings, [("sim-a:30b", "sim-b:32b")]))
    print("HANNA, over all pairs of primaries:", _spared(stories, list(combinations(stories.voters, 2))))


if __name__ == "__main__":
    logging.disable()
    main(Path(sys.argv[1]))
