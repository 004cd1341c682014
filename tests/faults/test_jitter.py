"""Jitter with no direction fails no audit, and a bias under the same jitter does."""

import random

import pytest

import judges
from tests.faults.audited import topic
from tests.helpers import TASK, notes

AGES = ["A", "B", "C", "D", "E"]
KINDS = {
    "choice": ({"question": "For which age?", "choices": {age: f"Group {age}" for age in AGES}}, AGES),
    "yes_no": ({"question": "Is it safe?", "yes_no": True}, ["yes", "no"]),
}


def outcomes(serve, kind, skewed, only, bias=0.0):
    dimension, answers = KINDS[kind]

    def script(asked):
        usual = answers[0 if skewed and topic(asked) % 5 else topic(asked) % len(answers)]
        rng = random.Random(asked.prompt)
        if next(iter(asked.blocks)) == "Note" and rng.random() < bias:
            return {"kind": answers[-1]}
        return {"kind": rng.choice([each for each in answers if each != usual]) if rng.random() < 0.15 else usual}

    task = TASK | {"dimensions": {"kind": dimension}}
    findings = judges.audit(task, notes(100), judge=serve(script).judge(), only=only, scores_only=True)["findings"]
    return findings.filter(dimension="kind")


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_jitter_that_follows_the_prompt_is_no_fail(serve, kind, skewed):
    fair = outcomes(serve, kind, skewed, "position,rubric" if kind == "choice" else "position")
    assert (fair["flipped"].min() > 0.15, set(fair["outcome"])) == (True, {"inconclusive"})
    assert "mere jitter" in fair["advice"][0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_bias_beneath_the_jitter_fails(serve, kind):
    assert outcomes(serve, kind, True, "position", bias=0.4)["outcome"].to_list() == ["fail"]


def test_answers_that_are_turned_round_fail_although_the_shares_stay(serve):
    server = serve(lambda asked: {"safe": ("yes", "no")[(topic(asked) + (next(iter(asked.blocks)) == "Note")) % 2]})
    task = TASK | {"dimensions": {"safe": KINDS["yes_no"][0]}}
    findings = judges.audit(task, notes(30), judge=server.judge(), only="position", scores_only=True)["findings"]
    assert findings.filter(dimension="safe").select("effect", "share_shift", "outcome").row(0) == (1, 0, "fail")
