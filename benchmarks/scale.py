"""10,000 and 100,000 items x 3 judges; then resuming, and the report:  python -m benchmarks.scale"""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import loopback


def timed(name, url, *arguments):
    start = time.time()
    _, status, usage = os.wait4(
        subprocess.Popen([*loopback.JUDGES, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0
    )
    assert status == 0
    calls = loopback.seen(url).get("answered", 0)
    print(f"{name}: {time.time() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB, {calls:,} calls", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), loopback.running() as url:
        loopback.write_panel("panel.yaml", url)
        for n in (10_000, 100_000):
            loopback.write_items("items.jsonl", n)
            timed(f"{n:,} items", url, "run", "tf1", "items.jsonl", "--study", str(n))
        timed("resume", url, "run", "tf1", "items.jsonl", "--study", "100000")
        timed("report", url, "report", "--study", "100000")
        size = sum(path.stat().st_size for path in Path("100000").rglob("*"))
        print(f"report.html: {Path('100000/report.html').stat().st_size / 1e6:.1f} MB; the study: {size / 1e9:.2f} GB")
