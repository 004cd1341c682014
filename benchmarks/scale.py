"""Large studies, with three judges: a run, resuming it, and its report:  python -m benchmarks.scale [RECORDS...]

The run is timed once. Resuming and the report are timed three times, and their share of the run's time is the median's.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import loopback

RUN, REPORT = ("run", "tf1", "items.jsonl", "--study", "study"), ("report", "--study", "study")


def timed(name, url, arguments):
    start = time.time()
    _, status, usage = os.wait4(
        subprocess.Popen([*loopback.JUDGES, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0
    )
    seconds = time.time() - start
    assert status == 0
    calls = loopback.seen(url).get("answered", 0)
    print(f"{name}: {seconds:.1f} s, {usage.ru_maxrss / 1024:.0f} MB, {calls:,} calls", flush=True)
    return seconds


def measure(records):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), loopback.running() as url:
        loopback.write_panel("panel.yaml", url)
        loopback.write_items("items.jsonl", records // 3)
        run = timed(f"{records:,} records", url, RUN)
        for name, arguments in (("resume", RUN), ("report", REPORT)):
            seconds = statistics.median(timed(name, url, arguments) for _ in range(3))
            print(f"{name} takes {seconds / run:.1%} of the run's time")
        size = sum(path.stat().st_size for path in Path("study").rglob("*"))
        print(f"report.html: {Path('study/report.html').stat().st_size / 1e6:.1f} MB; the study: {size / 1e9:.2f} GB")


if __name__ == "__main__":
    for records in sys.argv[1:] or (100_000, 300_000, 1_000_000):
        measure(int(records))
