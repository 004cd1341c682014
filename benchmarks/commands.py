"""Time and memory of every command and library call, on few items and on many:  python -m benchmarks.commands

Each row runs once, in a process of its own, against a loopback server that answers at once. The rows build on one
another, so a row that `--only` names is preceded by those that it needs.
"""

import argparse
import contextlib
import csv
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks import loopback

PANEL = "import judges, polars; panel = judges.Panel.load('one.yaml'); rows = polars.read_ndjson('items.jsonl'); "


@dataclass(frozen=True)
class Row:
    line: str  # a command's arguments, or a Python program
    needs: str = ""  # the row that must have run first


# The study `outputs` has ten systems and three judges. `wide` has a system for every 20 items.
ROWS = {
    "init": Row("init new"),
    "check": Row("check tf1 items.jsonl"),
    "run --dry-run": Row("run tf1 items.jsonl --dry-run"),
    "run": Row("run tf1 items.jsonl"),
    "run again": Row("run tf1 items.jsonl", "run"),
    "report": Row("report", "run"),
    "show": Row("show tf1 7", "run"),
    "export to JSONL": Row("export tf1 rows.jsonl", "run"),
    "export to Parquet": Row("export tf1 rows.parquet", "run"),
    "review": Row("review tf1", "run"),
    "diff": Row("diff outputs outputs", "run"),
    "audit": Row("audit tf1", "run"),
    "tables": Row("tables", "audit"),
    "import, from 300 people": Row("import tf1 people.csv --role human", "run"),
    "select": Row("select tf1", "import, from 300 people"),
    "import, many systems": Row("import tf1 scores.csv --items wide.jsonl --study wide"),
    "report, many systems": Row("report --study wide", "import, many systems"),
    "diff, many systems": Row("diff wide wide", "import, many systems"),
    "compare": Row("compare tf1 items.jsonl --against system-0 --panel one.yaml --study compared"),
    "import --pairs": Row("import tf1 verdicts.csv --pairs --items items.jsonl --study verdicts"),
    "exam": Row("exam mmlu questions.jsonl --panel one.yaml --study examined"),
    "exam --predictions": Row("exam mmlu questions.jsonl --predictions answers.jsonl --study marked"),
    "Panel.score": Row(PANEL + "assert panel.score('tf1', rows)['votes'].min() == 1"),
    "Panel.compare": Row(PANEL + "assert panel.compare('tf1', rows, against='system-0').status == 0"),
}


def write_csv(path, header, rows):
    with Path(path).open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)


def write_jsonl(path, rows):
    with Path(path).open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def write_inputs(size, url):
    rng, numbers = random.Random(0), range(size)
    loopback.write_panel("panel.yaml", url)
    loopback.write_panel("one.yaml", url, models="x")
    systems = 10 if size >= 100 else 3
    loopback.write_items("items.jsonl", size, systems)
    loopback.write_items("wide.jsonl", size, max(size // 20, systems))
    scores = ((n, "x", *loopback.right_score("x", n)) for n in numbers)
    write_csv("scores.csv", ["item_id", "judge_model", *loopback.DIMENSIONS], scores)
    ratings = ((n, f"person-{n % 300}", *loopback.right_score(rng.choice("xyz"), n)) for n in numbers)
    write_csv("people.csv", ["item_id", "rater", *loopback.DIMENSIONS], ratings)
    # Each item meets the next one of its group, and the last one meets the first.
    pairs = ((n, n - n % systems + (n + 1) % systems) for n in range(size - size % systems))
    verdicts = ((*pair, rng.choice(["first", "second", "tie"]), "x") for pair in pairs)
    write_csv("verdicts.csv", ["first", "second", "verdict", "judge"], verdicts)
    question = {"choices": ["One", "Two", "Three", "Four"], "answer": 1}
    questions = ({"question_id": n, "subject": f"subject-{n % 5}", "question": f"Is it {n}?"} for n in numbers)
    write_jsonl("questions.jsonl", (each | question for each in questions))
    write_jsonl("answers.jsonl", ({"question_id": n, "model": "x", "reply": rng.choice("ABCD")} for n in numbers))


def measure(row, checkout):
    """Wall time and CPU time in seconds, and peak memory in MB."""
    is_program = row.line.startswith(PANEL)
    command = [sys.executable, "-c", row.line] if is_program else [*loopback.JUDGES, *shlex.split(row.line)]
    environment = os.environ | {"PYTHONPATH": checkout}
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            output.seek(0)
            sys.exit(f"`{row.line}` failed:\n{output.read()[-2000:]}")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def with_needs(name):
    return [*with_needs(ROWS[name].needs), name] if name else []


def measure_all(names, size, checkout):
    needed = {each for name in names for each in with_needs(name)}
    cells = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), loopback.running() as url:
        write_inputs(size, url)
        for name in filter(needed.__contains__, ROWS):
            cells[name] = "{:.1f} s | {:.1f} s | {:,.0f} MB".format(*measure(ROWS[name], checkout))
            print(f"{size:,} items, {name}: {cells[name]}", file=sys.stderr)
        on_disk = sum(path.stat().st_size for path in Path("outputs").rglob("*"))
        print(f"{size:,} items: the study takes {on_disk / 1e6:,.0f} MB", file=sys.stderr)
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[15, 50_000], metavar="ITEMS")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW")
    parser.add_argument("--checkout", type=Path, default=loopback.ROOT, help="the code to measure")
    options = parser.parse_args()
    loopback.compile_package(options.checkout)
    measured = [measure_all(options.only, size, str(options.checkout.resolve())) for size in options.sizes]
    print("| |", *(f"{size:,} items: time | CPU | memory |" for size in options.sizes))
    print("|---|" + "---:|" * 3 * len(measured))
    for name in options.only:
        print(f"| {name} |", *(f"{cells[name]} |" for cells in measured))


if __name__ == "__main__":
    main()
