"""What --until-settled and --arbiter disputes save, replaying recorded scores:  python -m benchmarks.settling DATA"""

import logging
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np

import judges
from benchmarks.people import hanna
from judges.stats.arrays import means_by
from judges.stats.sequential import beaten, looks
from judges.study.folder import Study
from judges.study.ratings import load_ratings


def _table(ratings):
    """Overall scores, with a row per system and a column per group."""
    groups = ratings.groups.max() + 1
    table = means_by(ratings.overall(ratings.panel("median")), ratings.systems * groups + ratings.groups).reshape(
        -1, groups
    )
    return table[[name != "Human" for name in ratings.system_names]]


def real_tables(data):
    folder, study = Path(data, "tinyfabulist"), Path(tempfile.mkdtemp())
    judges.import_scores(
        "tf1", folder / "tf1_generation_o3-mini.jsonl", items=folder / "tf1_samples.jsonl", study=study
    )
    return {"TF1": _table(load_ratings(Study(study), "tf1")), "HANNA": _table(hanna(data))}


def replay(table, orders=200):
    """The mean share of the calls that was used, and how often the full run's best was dropped."""
    best, used, lost = np.nanmean(table, axis=1).argmax(), [], []
    for seed in range(orders):
        shuffled = table[:, np.random.default_rng(seed).permutation(table.shape[1])]
        alive, calls, before = list(range(len(table))), 0, 0
        for seen in looks(table.shape[1]):
            calls, before = calls + len(alive) * (seen - before), seen
            alive = sorted(set(alive) - set(beaten(shuffled[:, :seen], alive)))
            if len(alive) == 1:
                break
        used.append(calls / table.size)
        lost.append(best not in alive)
    return np.mean(used), np.mean(lost)


def _spared(ratings, pairs):
    shares = [np.mean([1 - ratings.disputes(list(pair), gap).mean() for pair in pairs]) for gap in (0, 1, 2)]
    return ", ".join(
        f"gap {gap}: {share:.1%} of the arbiter's calls, {share / 3:.1%} of all" for gap, share in enumerate(shares)
    )


if __name__ == "__main__":
    logging.disable()
    data = Path(sys.argv[1])
    for name, table in real_tables(data).items():
        print("{}: {:.1%} of the calls; the best dropped in {:.1%}".format(name, *replay(table)))
    for task in ("tf1", "tf2", "tf3"):
        print(
            f"replica {task}:", _spared(load_ratings(Study(data / "study-replica"), task), [("sim-a:30b", "sim-b:32b")])
        )
    ratings = hanna(data)
    print("HANNA, over all pairs of primaries:", _spared(ratings, list(combinations(ratings.entry.voters, 2))))
