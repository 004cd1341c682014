"""A member that lacks many items moves no score, and every result says whose it is."""

import re
import subprocess
from pathlib import Path

import pytest

import judges
from tests.helpers import JUDGES, TASK, cli, items, notes, panel, task
from tests.scripted import error, honest

EARLIER = "These results are those of x, y and z alone, without w."


@pytest.fixture
def server(serve):
    return serve(lambda asked: 10 if asked.model == "w" else honest(asked))


def run(server, models, **options):
    return judges.run(task(), items(40), panel=panel(*map(server.entry, models)), **options)


@pytest.mark.parametrize("limit", [12, 60])
def test_a_judge_that_is_tried_on_some_items_leaves_the_earlier_ranking(server, limit):
    before = run(server, "xyz")
    exported = judges.export("notes", "out.jsonl")["rows"].select("overall", "votes")
    tried = run(server, "xyzw", limit=limit)
    assert tried["ranking"].equals(before["ranking"])  # with its signature
    assert tried["items"].equals(before["items"])
    assert "w" in tried["agreement_pairs"]["judge_b"]
    export = judges.export("notes", "out.jsonl")
    assert export["rows"].select("overall", "votes").equals(exported)
    for result in (tried, judges.report(), export):
        said = " ".join(result.summary)
        assert EARLIER in said
        assert f"w lacks {80 - limit} of the 80 scored items" in said
        assert "the last run was limited" in said
    assert "the median of 3 judges" in Path("outputs/report.html").read_text(encoding="utf-8")

    whole = run(server, "xyzw")
    assert (set(whole["items"]["votes"]), "alone" in whole.summary[0]) == ({4}, False)


def test_a_second_judge_that_is_tried_gives_the_whole_panel_s_ranking_of_those_items(server):
    run(server, "x")
    tried = run(server, "xw", limit=20)
    assert tried["ranking"].equals(run(server, "xw", limit=20, study="new")["ranking"])
    assert "The run was limited, so these results cover 20 of the 80 items." in tried.summary


def test_a_partial_import_has_no_vote(server):
    before = run(server, "xyz")
    result = judges.import_scores(TASK, [{"item_id": row["item_id"], "grammar": 10} for row in notes(5)], name="w")
    assert result["ranking"].equals(before["ranking"])
    assert EARLIER in result.summary[0]


def test_a_judge_that_stopped_has_no_vote_and_a_later_report_says_why(serve):
    def script(asked):
        if asked.model != "w":
            return honest(asked)
        return 10 if re.match(r"Note [0-5] ", asked.text) else error(401, "Wrong key")

    server = serve(script)
    before = run(server, "xyz")
    assert run(server, "xyzw")["ranking"].equals(before["ranking"])
    assert "w was stopped (key)" in cli("report").stdout


def test_an_arbiter_is_wanted_only_in_disputes(server):
    members = panel(server.entry("x"), server.entry("y"), server.entry("w", role="arbiter"))
    result = judges.run(task(), items(40), panel=members, arbiter="disputes", dispute_gap=2)
    assert ("w(" in result["ranking"]["signature"][0], result["missing"]["missing_votes"].sum()) == (True, 0)


def test_a_report_says_what_an_unfinished_run_lacks(server):
    judges.run(task(), items(40), judge=server.entry("x", price=[1, 1], concurrency=1, max_tokens=100), budget=0.003)
    said = " ".join(judges.report().warnings)
    assert f"The panel was not asked about {80 - len(server.asked) - len(server.asked) % 2} of 80 items" in said
    assert "x was stopped (budget)" in said


def test_a_report_says_what_a_killed_run_lacks(serve):
    def script(asked):
        if asked.number == 20:
            running.kill()
        return honest(asked)

    members = panel(serve(script).entry("x", concurrency=1))
    running = subprocess.Popen([*JUDGES, "run", task(), items(40), "--panel", members])
    running.wait()
    said = " ".join(judges.report().warnings)
    assert re.search(r"not asked about 6\d of 80 items.*the last run was killed", said)


def test_an_arbiter_that_waits_is_said_to_lack_the_disputed_items_alone(serve):
    def script(asked):
        if asked.model == "w":
            return error(400, "No such thing")
        return 1 if asked.model == "y" and re.match(r"Note [0-4] ", asked.text) else 8

    server = serve(script)
    members = panel(server.entry("x"), server.entry("y"), server.entry("w", role="arbiter"))
    result = judges.run(task(), items(40), panel=members, arbiter="disputes")
    assert "w lacks 10 of the 10 scored items, so it has no vote" in " ".join(result.summary)


def test_a_failure_on_an_earlier_text_is_no_failure_of_the_present_one(serve):
    server = serve(lambda asked: "unreadable" if asked.text.startswith("Note 9 ") else honest(asked))
    rows = notes(10)
    failing = judges.run(task(), rows, judge=server.judge())
    assert failing["usage"]["failed"].to_list() == [2]
    edited = [row | {"note": row["note"].replace("Note 9 ", "Note nine ")} for row in rows]
    limited = judges.run(task(), edited, judge=server.judge(), limit=4)
    assert limited["usage"]["failed"].to_list() == [0]
    assert limited["missing"]["unscored"].sum() == 0
