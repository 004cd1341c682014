"""`Panel.score` with and without a study, and `run` with `export`, give the same rows and causes."""

import itertools
import json
import zlib

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import judges
from tests.helpers import TASK
from tests.scripted import error

GRADED = TASK | {
    "reasons": "none",
    "score_format": "flat",
    "dimensions": TASK["dimensions"]
    | {"tone": {"question": "What is its tone?", "choices": {"warm": "Warm", "cold": "Cold", "flat": "Flat"}}},
}
COLUMNS = ["grammar", "tone", "overall", "votes", "failure", "verdicts"]
# How many of every ten texts a judge fails on, and how.
HABITS = {"sound": 0, "long": 2, "mute": 3, "patchy": 7, "keyless": 10}
STUDIES = itertools.count()


def script(asked):
    habit = asked.model.partition("-")[0]
    luck = zlib.crc32(f"{asked.model} {asked.text}".encode())
    if habit == "keyless":
        return error(401, "invalid key")
    if asked.text.startswith("Note") and luck // 100 % 10 < HABITS[habit]:
        return error(400, "maximum context length exceeded") if habit == "long" else "I would rather not say."
    return json.dumps({"grammar": luck % 3 + 4, "tone": ["warm", "cold", "flat"][luck // 10 % 3]})


members = st.lists(st.tuples(st.sampled_from(list(HABITS)), st.sampled_from([1, 1, 2, 0.5])), min_size=1, max_size=4)
texts = st.lists(st.tuples(st.integers(0, 7), st.sampled_from("ab")), min_size=1, max_size=12)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(members, st.sampled_from([None, 0, 1]), st.sampled_from(["median", "mean"]), texts)
@example([("keyless", 1)], None, "median", [(n, "a") for n in range(8)])
@example([("sound", 1), ("sound", 2), ("patchy", 1)], None, "mean", [(n, "a") for n in (0, 0, 0, 1, 2, 3, 4, 5, 6)])
@example([("sound", 1), ("mute", 1), ("keyless", 1)], 0, "median", [(n, "b") for n in range(8)])
def test_the_three_ways_give_the_same_rows_and_causes(serve, members, gap, aggregate, texts):
    server = serve(script)
    listed = [server.entry(f"{habit}-{n}", weight=weight, concurrency=2) for n, (habit, weight) in enumerate(members)]
    cascade = {}
    if gap is not None and len(listed) > 2:
        listed[-1]["role"] = "arbiter"
        cascade = {"arbiter": "disputes", "dispute_gap": gap}
    panel = judges.Panel(listed, aggregate=aggregate, **cascade)
    rows = [{"system": system, "topic": "Topic", "note": f"Note {number}."} for number, system in texts]
    scored, ran = (f"study-{next(STUDIES)}" for _ in range(2))

    in_memory = panel.score(GRADED, rows)
    in_a_study = panel.score(GRADED, rows, study=scored)
    judges.run(GRADED, rows, panel=panel, study=ran)
    exported = judges.export("notes", f"{ran}.jsonl", study=ran)["rows"]

    assert_frame_equal(in_a_study, in_memory)
    assert_frame_equal(exported.select(COLUMNS), in_memory.select(COLUMNS))
    if all(habit == "keyless" for habit, _ in members):
        assert set(exported["failure"]) == {"key"}
