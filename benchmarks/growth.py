"""How the analysis grows with raters, judges and systems:  python -m benchmarks.growth [PART...]

The parts are `raters`, `judges`, `systems` and `edit`. Each time is the best of three runs of `judges report`, in a
process of its own.
"""

import contextlib
import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import judges
from benchmarks import loopback

TASK = "translation"


def simulated_study(study, systems=10, groups=100, members=3, raters=0):
    """Each judge scores all but one item in fifty. With raters, three of them rate each item."""
    rng, size = np.random.default_rng(0), systems * groups
    items = pl.DataFrame(
        {"item_id": str(n), "system": f"s{n % systems}", "source": f"Source {n // systems}", "translation": f"Text {n}"}
        for n in range(size)
    )
    quality = np.tile(rng.normal(0, 0.5, systems), groups) + rng.normal(size=size)

    def scores(who):
        names = judges.Task.load(TASK).scales
        given = {name: np.clip(np.round(3 + quality + rng.normal(size=size)), 1, 5) for name in names}
        return items.select("item_id", judge=pl.Series(who), **given)

    panel = [scores([f"judge{n}"] * size).filter(rng.random(size) > 0.02) for n in range(members)]
    judges.import_scores(TASK, pl.concat(panel), items=items, study=study)
    if raters:
        drawn = np.transpose([rng.choice(raters, 3, replace=False) for _ in range(size)])
        people = pl.concat(scores([f"person{n}" for n in turn]) for turn in drawn)
        judges.import_scores(TASK, people, role="human", study=study)


def report_seconds(**sizes):
    with tempfile.TemporaryDirectory() as study:
        simulated_study(study, **sizes)
        times = []
        for _ in range(3):
            start = time.perf_counter()
            subprocess.run([*loopback.JUDGES, "report", "--study", study], check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    return min(times)


def growth(name, few, many, **sizes):
    first, second = (report_seconds(**sizes, **{name: number}) for number in (few, many))
    print(f"| {few:,} {name} | {first:.1f} s | {many:,} {name} | {second:.1f} s | {second / first:.1f} |", flush=True)


def edit():
    """What the study gains when one item of 10,000 is edited, and scored again by three judges."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), loopback.running() as url:
        loopback.write_panel("panel.yaml", url)
        loopback.write_items("items.jsonl", 10_000)
        sizes = []
        for _ in range(2):
            judges.run("tf1", "items.jsonl", study="study")
            sizes.append(sum(path.stat().st_size for path in Path("study").rglob("*") if path.is_file()))
            Path("items.jsonl").write_text(Path("items.jsonl").read_text().replace("The fox", "The hen", 1))
    print(f"One edit adds {sizes[1] - sizes[0]:,} bytes to {sizes[0]:,}.")


PARTS = {
    "raters": lambda: growth("raters", 3, 300),
    "judges": lambda: growth("members", 3, 30, groups=200),
    "systems": lambda: growth("systems", 300, 3000, groups=20),
    "edit": edit,
}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
