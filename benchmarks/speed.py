"""3,000 calls of 200 ms, 3 judges x 32 slots:  python -m benchmarks.speed [--litellm] [--inspect PYTHON]

CPU per call is the whole process's CPU time at 3,000 calls, less that at 300, over the difference. That leaves out
imports, and for judge-panel it takes in reading the items, checking, storing and the statistics.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import loopback
from judges.backends import openai_api
from judges.backends.base import Request
from judges.spec.judge import Judge
from judges.spec.prompt import Prompt
from judges.spec.task import Task

RIVALS = Path(__file__).with_name("rivals.py")
FEW, MANY = 100, 1000  # items, which each of three judges scores
REPEATS = 11


def measure(command, url):
    start = time.time()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    assert status == 0, command
    seen = loopback.seen(url)
    return {
        "start": seen["first"] - start,
        "span": seen["last"] - seen["first"],
        "cpu": usage.ru_utime + usage.ru_stime,
        "calls": seen["answered"],
    }


def write_inputs(url):
    loopback.write_panel("panel.yaml", url)
    for items in (FEW, MANY):
        loopback.write_items(f"{items}.jsonl", items)
    prompt = Prompt(Task.load("tf1"), reasons=True)
    item = json.loads(Path(f"{FEW}.jsonl").read_text().splitlines()[0])
    body = openai_api.body(Judge(model="x"), Request(prompt.messages(item), prompt.schema, 4096))
    Path("request.json").write_text(json.dumps(body))


def judge_panel(_url, items):
    return [*loopback.JUDGES, "run", "tf1", f"{items}.jsonl", "--study", tempfile.mkdtemp(dir=".")]


def rival(name, python=sys.executable):
    return lambda url, items: [python, RIVALS, name, url, str(items)]


def row(name, command, url, repeats):
    """Print a client's row of the table, and return its time and its CPU per call."""
    few, many = ([measure(command(url, items), url) for _ in range(repeats)] for items in (FEW, MANY))
    assert {run["calls"] for run in many} == {3 * MANY}
    cpu = (median(run["cpu"] for run in many) - median(run["cpu"] for run in few)) / (3 * (MANY - FEW))
    span, start = (median(run[key] for run in many) for key in ("span", "start"))
    print(f"| {name} | {span:.2f} s | {cpu * 1000:.2f} ms | {start:.2f} s |", flush=True)
    return span, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--litellm", action="store_true", help="also time litellm")
    parser.add_argument("--inspect", metavar="PYTHON", help="also time inspect-ai, which this Python has")
    options = parser.parse_args()
    loopback.compile_package()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), loopback.running(delay=0.2) as url:
        write_inputs(url)
        print("| client | first request to last reply | CPU per call | start to first request |\n|---|---:|---:|---:|")
        bare_time, bare_cpu = row("bare aiohttp loop", rival("aiohttp"), url, REPEATS)
        own_time, own_cpu = row("judge-panel, with checking, storing and statistics", judge_panel, url, REPEATS)
        if options.litellm:
            row("bare litellm", rival("litellm"), url, 1)
        if options.inspect:
            row("inspect-ai", rival("inspect", options.inspect), url, 1)
    print(f"\nAgainst the loop: {own_time / bare_time:.3f} times the time, {own_cpu / bare_cpu:.2f} times the CPU.")


if __name__ == "__main__":
    main()
