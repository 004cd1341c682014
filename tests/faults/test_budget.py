"""A budget counts the calls that were made before their judge had a price, and is shared among the judges."""

from functools import partial

import pytest

import judges
from tests.helpers import TASK, notes
from tests.scripted import RESET, completion

PRICED = {"price": [100, 400], "max_tokens": 10}
DOLLARS_A_CALL = (100 * 100 + 10 * 400) / 1e6


@pytest.mark.parametrize("earlier", ["run", "fresh", "another task", "audit"])
def test_earlier_tokens_are_priced(server, earlier):
    unpriced = server.entry(max_tokens=10)
    if earlier == "audit":
        judges.audit(TASK, notes(10), judge=unpriced, only="length")
    else:
        task = TASK | {"name": "other"} if earlier == "another task" else TASK
        judges.run(task, notes(100), judge=unpriced, limit=40)
    result = judges.run(TASK, notes(100), judge=server.entry(**PRICED), budget=1, fresh=earlier == "fresh")
    assert "budget" in result["calls"]["stopped"][0]
    assert 0.85 < len(server.asked) * DOLLARS_A_CALL <= 1


@pytest.mark.parametrize("first", [lambda: RESET, lambda: completion('{"grammar": 7}', usage=None)])
def test_an_earlier_call_with_no_counts_is_priced_at_its_most(serve, first):
    server = serve(lambda asked: first() if asked.number == 0 else 7)
    judges.run(TASK, notes(), judge=server.entry(max_tokens=1000), limit=2)
    result = judges.run("notes", judge=server.entry(max_tokens=1000, price=[0, 1000]), budget=1.5)
    assert result["calls"]["new"][0] == 0


def test_a_judge_that_has_left_needs_its_own_price(server):
    judges.run(TASK, notes(100), judge=server.entry("gone", max_tokens=10), limit=40)
    cheap = server.entry(price=[1, 4], max_tokens=10)
    with pytest.raises(judges.InputError, match="the price of gone was never given"):
        judges.run("notes", judge=cheap, budget=0.5)
    judges.run("notes", judge=[cheap, server.entry("gone", **PRICED)], budget=0)
    assert len(server.asked) == 40
    said = judges.run("notes", judge=cheap, budget=0.5)["calls"]["stopped"][0]
    assert f"has spent ${40 * DOLLARS_A_CALL:.4f}" in said


@pytest.mark.parametrize("command", ["run", "exam"])
def test_a_dry_runs_most_covers_replies_that_are_cut_and_asked_for_again(serve, command):
    server = serve(lambda asked: completion("Let me see", "length"))
    questions = [{"question": "Two and two?", "choices": ["3", "4"], "answer": 1}]
    given = (TASK, notes(1)) if command == "run" else ("mmlu", questions)
    ask = partial(getattr(judges, command), *given, judge=server.entry(price=[0, 1e6]))
    most = ask(dry_run=True)["estimate"]["dollars_at_most"][0]
    ask()
    assert most == sum(asked.body["max_tokens"] for asked in server.asked)


def test_a_tight_budget_is_shared_among_the_judges(server):
    """A call could cost $1 and does cost a cent, so only one at a time fits."""
    entries = [server.entry(model, price=[0, 1000], max_tokens=1000, concurrency=1) for model in "xyz"]
    made = judges.run(TASK, notes(groups=20), judge=entries, budget=1.3)["calls"]["new"]
    assert made.sum() >= 30
    assert made.min() >= 7
