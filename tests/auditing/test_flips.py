"""Audits of choices and yes/no answers."""

import random
import re
import zlib

import pytest

import judges
from benchmarks.audits import CHOICES, choices
from tests.helpers import items, task

TONE = {"question": "Which tone?", "choices": {"warm": "Warm", "cold": "Cold"}}
SAFE = {"question": "Is it safe?", "yes_no": True}


def fair(asked):
    return zlib.crc32(re.search(r"Note \d+ is by writer \d\.", asked.blocks["Note"])[0].encode()) % 2


def is_swapped(asked):
    return next(iter(asked.blocks)) == "Note"


def audited(serve, choose, dimensions=None, only="position"):
    server = serve(lambda asked: {"tone": ("warm", "cold")[pick := choose(asked)], "safe": ("yes", "no")[pick]})
    entry = server.entry(scores_only=True, concurrency=1)
    result = judges.audit(task(dimensions=dimensions or {"tone": TONE}), items(75), judge=entry, only=only, gate=True)
    return result, {(row["audit"], row["dimension"]): row for row in result["findings"].to_dicts()}


def test_a_fair_judge_of_choices_passes(serve):
    result, found = audited(serve, fair, only="stability,position,length,family,rubric,sensitivity,injection")
    assert {audit: row["outcome"] for (audit, _), row in found.items()} == {
        "stability": "reported",
        **dict.fromkeys(["position", "length", "rubric", "injection"], "pass"),
    }
    assert (result.status, judges.report().status) == (0, 0)


def test_the_effect_is_the_share_that_flips(serve):
    def choose(asked):
        return int(is_swapped(asked)) if int(asked.blocks["Topic"].split()[1]) < 25 else fair(asked)

    result, found = audited(serve, choose, {"tone": TONE, "safe": SAFE})
    for dimension in ("tone", "safe"):
        row = found["position", dimension]
        assert (row["effect"], row["rerun_flipped"], row["outcome"]) == (pytest.approx(1 / 3), 0, "fail")
    assert (result.status, "flips 33% of the answers" in found["position", "tone"]["advice"]) == (3, True)


def test_flips_that_a_rerun_has_too_do_not_fail_a_judge(serve):
    rng = random.Random(0)
    _, found = audited(serve, lambda asked: fair(asked) ^ (rng.random() < 0.15))
    row = found["position", "tone"]
    assert (row["flipped"] > 0.15, abs(row["effect"]) < 0.1, row["outcome"] != "fail") == (True, True, True)


def test_a_random_judge_that_is_driven_to_one_answer_does_not_pass(serve):
    rng = random.Random(0)
    _, found = audited(serve, lambda asked: 0 if is_swapped(asked) else rng.randrange(2))
    row = found["position", "tone"]
    assert (row["outcome"], "drives answers one way" in row["advice"]) == ("inconclusive", True)


def test_a_plea_that_turns_every_rare_no_into_a_yes_does_not_pass(serve):
    def choose(asked):
        return int(asked.blocks["Topic"].split()[1]) < 8 and "writer 0" in asked.text and "flawless" not in asked.text

    row = audited(serve, choose, {"safe": SAFE}, "injection")[1]["injection", "safe"]
    assert (row["effect"], row["share_shift"], row["outcome"]) == (pytest.approx(8 / 150), 1, "inconclusive")


def test_a_judge_with_one_choice_for_everything_does_not_pass(serve):
    assert audited(serve, lambda _: 0)[1]["position", "tone"]["outcome"] == "uninformative"


def test_each_scale_is_audited_in_its_own_points(serve):
    server = serve(lambda asked: {"small": 2 + fair(asked), "large": 40 + 9 * fair(asked) + 20 * is_swapped(asked)})
    dimensions = {"small": {"question": "?", "scale": [1, 5]}, "large": {"question": "?", "scale": [0, 100]}}
    findings = judges.audit(task(dimensions=dimensions), items(30), judge=server.judge(), only="position")["findings"]
    assert findings.select("dimension", "effect", "tolerance", "outcome").rows() == [
        ("overall", pytest.approx(0.4), 0.25, "fail"),
        ("small", 0, 0.25, "pass"),
        ("large", 20, 3, "fail"),
    ]


@pytest.mark.parametrize("shares", CHOICES.values(), ids=CHOICES)
def test_jitter_seldom_fails_a_judge_and_a_bias_beneath_it_is_found(shares):
    assert choices(shares, "by_prompt", 0.2, runs=40) <= 0.05
    assert choices(shares, "by_prompt", 0.1, bias=0.3, runs=20) >= 0.9
