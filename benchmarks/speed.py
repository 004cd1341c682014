"""3,000 calls of 200 ms, 3 judges x 32 slots, side by side:  python -m benchmarks.speed [PYTHON_WITH_INSPECT_AI]

CPU per call is the whole process's CPU time at 3,000 calls, less that at 300, over the difference. That leaves out
imports, and for judge-panel it takes in reading the items, checking, storing and the statistics.
"""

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
from judges.scores.asking.prompt import Prompt
from judges.spec.judge import Judge
from judges.spec.task import Task

RIVALS = Path(__file__).with_name("rivals.py")


def measure(command, url):
    start = time.time()
    usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)[2]
    seen = loopback.seen(url)
    return {
        "start": seen["first"] - start,
        "span": seen["last"] - seen["first"],
        "cpu": usage.ru_utime + usage.ru_stime,
        "calls": seen["answered"],
    }


def main(inspect_python=None):
    loopback.compile_package()
    os.chdir(tempfile.mkdtemp())
    for n in (100, 1000):
        loopback.write_items(f"{n}.jsonl", n)
    prompt, item = Prompt(Task.load("tf1"), reasons=True), json.loads(Path("100.jsonl").read_text().splitlines()[0])
    Path("request.json").write_text(
        json.dumps(openai_api.body(Judge(model="x"), Request(prompt.messages(item), prompt.schema, 4096)))
    )
    with loopback.running(delay=0.2) as url:
        loopback.write_panel("panel.yaml", url)

        def rival(name, python=sys.executable):
            return lambda n: [python, RIVALS, name, url, str(n)]

        clients = {
            "bare aiohttp": (rival("aiohttp"), 3),
            "judge-panel": (
                lambda n: [*loopback.JUDGES, "run", "tf1", f"{n}.jsonl", "--study", tempfile.mkdtemp(dir=".")],
                3,
            ),
            "bare litellm": (rival("litellm"), 1),
        } | ({"inspect-ai": (rival("inspect", inspect_python), 1)} if inspect_python else {})
        for name, (command, repeats) in clients.items():
            small, large = ([measure(command(n), url) for _ in range(repeats)] for n in (100, 1000))
            assert {run["calls"] for run in large} == {3000}
            cpu = (median(run["cpu"] for run in large) - median(run["cpu"] for run in small)) / 2.7
            span, start = (median(run[key] for run in large) for key in ("span", "start"))
            print(
                f"{name}: first request to last reply {span:.2f} s, CPU {cpu:.2f} ms a call, start to first request"
                f" {start:.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
