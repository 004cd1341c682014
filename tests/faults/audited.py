"""Scripted judges and shortcuts for the tests of audits and comparisons."""

import re
import subprocess
import threading

import numpy as np
import polars as pl

from tests.helpers import JUDGES, notes
from tests.scripted import HANG


def topic(asked):
    return int(re.search(r"Topic (\d+)", asked.prompt)[1])


def fair(asked):
    return 4 + topic(asked) % 4


def follows_position(asked):
    return fair(asked) + (next(iter(asked.blocks)) == "Note")


def prefers(winner):
    """A judge of pairs. `winner` takes the topic's number, and gives the number of the writer who wins."""

    def script(asked):
        first, second = (int(re.search(r"writer (\d+)", asked.blocks[f"Note ({at})"])[1]) for at in ("first", "second"))
        verdict = {first: "first", second: "second"}.get(winner(topic(asked)), "tie")
        return {"preference": verdict, "explanation": ["It reads well."]}

    return script


def stopped(server, calls, *arguments, stop=subprocess.Popen.kill):
    """Run a command, and stop it when the server has answered this many more calls."""
    script, last, reached = server.script, len(server.asked) + calls, threading.Event()
    server.script = lambda asked: script(asked) if asked.number < last else (reached.set() or HANG)
    with subprocess.Popen([*JUDGES, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as running:
        assert reached.wait(120)
        stop(running)
        running.communicate()
    server.script = script


def family_scores(judge, favour=0.0):
    """One judge's scores of eight systems. The favour goes to the system of granite's family."""
    rows = pl.DataFrame(notes(100, ["granite-writer", *(f"other{n}-" for n in range(7))]))
    quality = np.random.default_rng(0).normal(5, 1, len(rows))
    noise = np.random.default_rng(list(judge.encode())).normal(0, 0.3, len(rows))
    seen = quality + noise + favour * (np.arange(len(rows)) % 8 == 0)
    return rows.with_columns(judge_model=pl.lit(judge), grammar=np.clip(seen.round(), 1, 10))
