"""A program written against a release keeps working.

released_8691a9d.json holds that release's names, arguments and flags, and the frames and columns that it gave for
`program`. It is never edited: a later release adds a file beside it.
"""

import inspect
import json
from pathlib import Path

import pytest

import judges
from judges.cli.main import main
from tests.helpers import items, notes, panel, task, write_jsonl
from tests.scripted import honest

RELEASED = json.loads(Path(__file__).with_name("released_8691a9d.json").read_text(encoding="utf-8"))
# What the changelog names, by frame.
WITHDRAWN = {"ranking": {"adjusted_score"}}
MOVED = {"diagnosis": {"reading"}, "exam": {"departures", "rank"}}


def program(server):
    """A program written against the release. It returns each result."""
    members = [server.entry("x"), server.entry("y"), server.entry("z", role="arbiter")]
    judged = panel(*members, baselines=[server.entry("w")])
    ratings = [
        {"item_id": row["item_id"], "rater": rater, "grammar": 1 + (n * step) % 7}
        for n, row in enumerate(notes(12))
        for rater, step in (("ann", 3), ("bo", 5))
    ]
    questions = [
        {"question": f"What is {n} and 1?", "choices": [str(n + k) for k in range(4)], "answer": n % 4}
        | {"error_type": "ok" if n else "bad_question_clarity"}
        for n in range(8)
    ]
    return {
        "init": judges.init("new"),
        "dry run": judges.run(task(), items(12), panel=judged, dry_run=True),
        "check": judges.check(task(), items(12), panel=judged),
        "run": judges.run(task(), items(12), panel=judged),
        "audit": judges.audit("notes", judge=server.judge("x")),
        "review": judges.review("notes", sample=4, format="csv"),
        "import": judges.import_scores("notes", write_jsonl("people.jsonl", ratings), role="human"),
        "exam": judges.exam("mmlu-redux", write_jsonl("q.jsonl", questions), panel=judged, robustness=True),
        "show": judges.show("notes", "a1"),
        "report": judges.report(),
    }


def test_every_name_and_flag_is_still_there():
    assert set(RELEASED["names"]) <= set(judges.__all__)
    for command, flags in RELEASED["commands"].items():
        assert set(flags) <= {flag for parameter in main.commands[command].params for flag in parameter.opts}


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_every_argument_keeps_its_name_its_default_and_its_place(name):
    now = inspect.signature(getattr(judges, name)).parameters
    for place, (argument, kind, *default) in enumerate(RELEASED["functions"][name]):
        assert now[argument].kind.name.lower() == kind
        assert kind == "keyword_only" or list(now)[place] == argument
        assert default in ([], [repr(now[argument].default)])


def test_every_frame_keeps_its_columns_and_new_ones_come_after_them(serve):
    def script(asked):
        if not asked.schema:
            return "B"
        return honest(asked) if asked.blocks else 3

    results = program(serve(script))
    for step, frames in RELEASED["frames"].items():
        for name, columns in frames.items():
            now = results[step][name].columns
            if step == "report":  # its last column is always the task
                assert now[-1] == columns[-1]
                columns = columns[:-1]
            withdrawn, moved = WITHDRAWN.get(name, set()), MOVED.get(name, set())
            assert (withdrawn & set(now), moved - set(now)) == (set(), set()), (step, name)
            kept = [column for column in columns if column not in withdrawn | moved]
            assert now[: len(kept)] == kept, (step, name)
