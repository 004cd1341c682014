"""50 runs killed at random moments against a server that fails 30% of calls:  python -m benchmarks.crashes"""

import contextlib
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import loopback

ITEMS, SLOTS, KILLS = 1500, 8, 50
RUN = [*loopback.JUDGES, "run", "tf1", "items.jsonl"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def records(model):
    path = Path(f"outputs/tf1_panel/tf1_generation_{model}.jsonl")
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []


def written():
    return sum(path.stat().st_size for path in Path("outputs/tf1_panel").glob("tf1_generation_?.jsonl"))


if __name__ == "__main__":
    rng, lost, stored, midway = random.Random(0), [], 0, 0
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), loopback.running(0.02, failing=0.3) as url:
        loopback.write_items("items.jsonl", ITEMS)
        loopback.write_panel("panel.yaml", url, slots=SLOTS)
        for kill in range(KILLS):
            size = written()
            with subprocess.Popen(RUN, **QUIET) as run:
                while kill % 5 and written() == size and run.poll() is None:  # every fifth dies while it starts
                    time.sleep(0.01)
                time.sleep(rng.uniform(0, 0.5 if kill % 5 else 1.5))
                run.kill()
            time.sleep(0.1)
            before, stored = stored, sum(len(records(model)) for model in "xyz")
            lost.append(loopback.seen(url).get("answered", 0) - (stored - before))
            midway += before < stored < 3 * ITEMS
        assert any(subprocess.call(RUN, **QUIET) == 0 for _ in range(5))
        for model in "xyz":
            found = sorted(
                (int(r["item_id"]), [r["scores"][name] for name in loopback.DIMENSIONS]) for r in records(model)
            )
            assert found == [(n, loopback.right_score(model, n)) for n in range(ITEMS)]
    assert max(lost) <= 3 * SLOTS
    print(f"every item once, every score right; {midway} of {KILLS} kills came while records were being made")
    print(f"repeated calls: {sum(lost)} in all, at most {max(lost)} a kill, with {3 * SLOTS} slots")
