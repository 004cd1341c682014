"""What Ollama's penalties do to scores:  python -m benchmarks.penalties DATA MODEL@URL"""

import sys

import numpy as np

import judges
from benchmarks.embedded import translations

PENALTIES = {
    "none": {},
    "none, again": {},
    "repeat_penalty 1.1": {"repeat_penalty": 1.1},
    "presence_penalty 1.5": {"presence_penalty": 1.5},
}


def main(data, model):
    rows = translations(data, range(40))
    scales = list(judges.Task.load("translation").scales)
    neutral = None
    for name, options in PENALTIES.items():
        judge = {"model": model, "scores_only": True, "concurrency": 1, "extra_body": {"options": options}}
        scores = judges.Panel([judge]).score("translation", rows).select(scales).to_numpy()
        neutral = scores if neutral is None else neutral
        change = scores - neutral
        figures = f"{np.mean(change != 0):.0%} of {change.size} | {np.abs(change).mean():.2f} | {change.mean():+.2f}"
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
