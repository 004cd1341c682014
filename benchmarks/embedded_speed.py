"""SmolLM3-3B's items a second, three ways:  python -m benchmarks.embedded_speed DATA EARLIER_CHECKOUT LLAMA_URL

EARLIER_CHECKOUT is this project at e63838b, the last release with no 8-bit path. LLAMA_URL is a llama-server with the
same model in Q8_0. Each way runs in a process of its own, and is timed after it has loaded and scored a few rows.
A shared machine's speed drifts, so the two embedded ways take turns, and the table has the median of their rounds.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.embedded import BEST, judge, translations

WARMING, TIMED = range(100, 104), range(104, 136)  # rows of MLQE-PE
ROUNDS = 3

PROGRAM = """
import json, sys, time
import judges

entry, warming, timed = json.load(sys.stdin)
with judges.Panel([entry], aggregate="expected") as panel:
    panel.score("translation", warming)
    start = time.perf_counter()
    scored = panel.score("translation", timed)
    assert scored["failure"].null_count() == len(timed), scored["failure"]
    print((time.perf_counter() - start) / len(timed))
"""


def seconds_an_item(data, checkout, entry):
    given = json.dumps([entry, translations(data, WARMING).to_dicts(), translations(data, TIMED).to_dicts()])
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, "-c", PROGRAM]
    return float(subprocess.check_output(command, input=given, text=True, cwd=checkout, env=environment))


def main(data, earlier, llama_url):
    here = Path(__file__).parents[1]
    asking = {"scores_only": True, "probabilities": True}
    served = {"model": BEST, "base_url": llama_url, "disable_thinking": True, "concurrency": 8}
    ours, before = [], []
    for _ in range(ROUNDS):
        ours.append(seconds_an_item(data, here, judge(BEST)))
        before.append(seconds_an_item(data, Path(earlier).resolve(), {"model": f"local/{BEST}"} | asking))
    llama = [seconds_an_item(data, here, served | asking)]  # once: a second round would find its prompts cached
    for name, times in {"8-bit weights": ours, "the earlier path": before, "llama.cpp, Q8_0": llama}.items():
        rounds = ", ".join(f"{seconds:.2f}" for seconds in times)
        print(f"| {name} | {median(times):.2f} s an item ({rounds}) | {median(times) / median(ours):.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
