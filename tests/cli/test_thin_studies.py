"""Every command prints something sound, and no traceback, on studies with very little in them."""

import json
from pathlib import Path

import pytest

from tests.helpers import TASK, cli, items, panel, task, write_jsonl
from tests.scripted import error

QUESTION = {"question": "Two and two?", "choices": ["3", "4"], "answer": 1}
STARTS = {
    "one item": lambda s: ("run", task(), items(1, "a"), "--judge", s.judge()),
    "one system": lambda s: ("run", task(), items(6, "a"), "--judge", s.judge("x"), "--judge", s.judge("y")),
    "no context": lambda s: (
        "run",
        task(blocks=TASK["blocks"][1:]),
        items(12),
        "--judge",
        s.judge(),
        "--until-settled",
        "best",
    ),
    "baselines alone": lambda s: ("run", task(), items(), "--panel", panel(baselines=[s.entry()])),
    "audit alone": lambda s: ("audit", task(), items(), "--judge", s.judge()),
    "choices alone": lambda s: ("run", "label_check", "--judge", s.judge("x"), "--judge", s.judge("y")),
    "exam alone": lambda s: ("exam", "mmlu", write_jsonl("q.jsonl", [QUESTION]), "--judge", s.judge(), "--robustness"),
}


@pytest.mark.parametrize("works", [True, False], ids=["answers", "fails"])
@pytest.mark.parametrize("start", STARTS)
def test_a_thin_study_runs_and_reports(serve, start, works):
    server = serve(lambda asked: (7 if asked.schema else "B") if works else error(401, "no"))
    arguments = STARTS[start](server)
    assert cli(*arguments).exit_code == (0 if works else 1)
    assert cli("report").exit_code == 0
    assert json.loads(cli("report", "--json").stdout, parse_constant=pytest.fail) or not works
    page = next(Path("outputs").rglob("report.html")).read_text(encoding="utf-8")
    assert not [word for word in (">nan", " nan ", ">None", " None") if word in page]
    if "task.yaml" in arguments:
        assert [cli(*more).exit_code for more in (("review", "notes"), ("show", "notes", "a0"))] == [0, 0]
        assert cli("audit", "notes", "--judge", server.judge("z")).exit_code == (0 if works else 1)


def test_people_alone():
    Path("ann.csv").write_text("item_id,grammar\na0,5\n")
    assert cli("import", task(), "ann.csv", "--items", items(), "--role", "human").exit_code == 0
    assert "this is the people's ranking" in cli("report").stdout
    refused = cli("audit", "notes")
    assert (refused.exit_code, "--judge" in refused.stderr) == (2, True)
