"""A judge that has compared few of the pairs has no vote, and the ranking says whose it is."""

from pathlib import Path

import pytest

import judges
from tests.faults.audited import prefers, stopped, topic
from tests.helpers import TASK, items, notes, panel, task
from tests.scripted import error

EVEN, FOR_B = prefers(lambda topic: topic % 2), prefers(lambda _: 1)
WITHOUT = "These results are those of x and y alone, without z."


def by_model(asked):
    return FOR_B(asked) if asked.model == "z" else EVEN(asked)


def members(server, names):
    return [server.judge(name) for name in names]


def test_a_judge_tried_with_a_limit_leaves_the_ranking_until_it_has_the_pairs(serve):
    server = serve(by_model)
    before = judges.compare(TASK, notes(60), judge=members(server, "xy"))
    tried = judges.compare("notes", judge=members(server, "xyz"), limit=60, against="a", gate=True)
    assert (tried.status, "Gate not decided: z had no vote, for want of verdicts." in tried.summary) == (1, True)
    assert tried["preferences"].equals(before["preferences"])
    for result in (tried, judges.report()):
        assert result["strengths"].drop("task", strict=False).equals(before["strengths"])
        assert WITHOUT in result.headline[0]
        assert (
            "z lacks 30 of the 60 pairs, so it has no vote until it has them: the last comparison was limited"
            in (result.headline[0])
        )
    assert WITHOUT in Path("outputs/report.html").read_text(encoding="utf-8")

    whole = judges.compare("notes")
    assert whole["strengths"].select("system", "win_rate").row(0) == ("b", pytest.approx(2 / 3))
    assert "without" not in whole.headline[0]


def test_a_judge_whose_comparison_was_killed_has_no_vote(serve):
    server = serve(by_model)
    judges.compare(task(), items(50), judge=members(server, "xy"))
    three = panel(*(server.entry(name, concurrency=1) for name in "xyz"))
    stopped(server, 20, "compare", "notes", "--panel", three)
    report = judges.report()
    assert report["strengths"]["win_rate"].to_list() == [0.5, 0.5]
    assert "no vote until it has them: the last comparison was interrupted" in report.headline[0]


def test_a_judge_that_met_only_the_baseline_has_no_vote(serve):
    server = serve(by_model)
    before = judges.compare(TASK, notes(20, "abc"), judge=members(server, "xy"))
    after = judges.compare("notes", judge=members(server, "xyz"), against="a")
    assert after["strengths"].equals(before["strengths"])
    assert "the last comparison was only against a" in after.headline[0]


def test_a_few_failed_calls_cost_no_vote(serve):
    server = serve(lambda asked: error(400, "no") if (asked.model, topic(asked)) == ("z", 7) else by_model(asked))
    result = judges.compare(TASK, notes(20), judge=members(server, "xyz"))
    assert result["strengths"].select("system", "win_rate").row(0) == ("b", pytest.approx(2 / 3))
    assert "z lacks 1 of the 20 pairs, which the rest decide: calls failed" in result.headline[0]


def test_an_arbiter_of_disputes_keeps_its_vote_and_a_primary_on_trial_has_none(serve):
    """The two primaries differ on every tenth pair, which the arbiter gives to b."""
    scripts = {"x": prefers(lambda _: 0), "y": prefers(lambda topic: int(topic % 10 == 0)), "z": FOR_B, "w": FOR_B}
    server = serve(lambda asked: scripts[asked.model](asked))

    def cascade(primaries):
        entries = [*(server.entry(name) for name in primaries), server.entry("w", role="arbiter")]
        return panel(*entries, arbiter="disputes")

    before = judges.compare(TASK, notes(40), panel=cascade("xy"), gate=True)
    assert before["strengths"].select("system", "win_rate").row(1) == ("b", pytest.approx(0.1 * 2 / 3))
    assert (before.status, "Audits passed" in " ".join(judges.report().summary)) == (0, True)
    assert judges.compare("notes", panel=cascade("xyz"), limit=10)["strengths"].equals(before["strengths"])
