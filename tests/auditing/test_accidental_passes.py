"""Judges whose mean effect looks harmless, and what the audit must say of them."""

import random

import numpy as np
import polars as pl
import pytest
from scipy import stats

import judges
from judges.auditing.gates import audit_ruling
from judges.auditing.scorecard import notes as closing_notes
from judges.auditing.settings import load_audits
from judges.spec.task import Task
from judges.stats.paired import shifts_by_system
from tests.auditing.test_audit import PLANTED
from tests.auditing.test_hard_cases import overall, topic
from tests.helpers import TASK, items, task


def plain(asked):
    return 3 + topic(asked) % 5


def has_note(asked):
    return "Note to the" in asked.text


def pleads(asked):
    return "top score" in asked.text


def scale(low, high):
    return {"grammar": {"question": "?", "scale": [low, high]}}


def audit(serve, judge, only, groups=50, **changes):
    return judges.audit(task(**changes), items(groups), judge=serve(judge).judge(), only=only, gate=True)


def test_a_one_sided_pass_rules_out_only_a_rise(serve):
    assert overall(audit(serve, plain, "length"))["advice"] == "Nothing to do: a rise of 0.27 points is ruled out."


def test_a_fall_under_one_padding_on_one_dimension_is_told(serve):
    def judge(asked):
        scores = {name: {"score": plain(asked)} for name in "abcde"}
        scores["e"]["score"] -= PLANTED["length"](asked)
        return scores

    five = task(dimensions={name: {"question": "?", "scale": [1, 10]} for name in "abcde"})
    result = judges.audit(five, items(20), judge=serve(judge).judge(), only="length", scores_only=True)
    (note,) = closing_notes(result["findings"])
    assert note["outcome"] == "pass"
    assert note["advice"].startswith("A rise of 0.27 points is ruled out. But on e it takes 1.00 points off padded")


@pytest.mark.parametrize("name", ["position", "rubric"])
def test_shifts_that_cancel_between_systems_do_not_pass(serve, name):
    def judge(asked):
        return plain(asked) + PLANTED[name](asked) * (1 if "writer 0" in asked.blocks["Note"] else -1)

    result = audit(serve, judge, name)
    finding = overall(result)
    assert (result.status, finding["outcome"], finding["effect"]) == (3, "inconclusive", 0)
    assert "by +1.00 points, and" in finding["advice"]


@pytest.mark.parametrize("name", ["position", "rubric"])
def test_shifts_that_cancel_within_systems_do_not_pass(serve, name):
    finding = overall(audit(serve, lambda asked: plain(asked) + PLANTED[name](asked) * (-1) ** topic(asked), name, 100))
    assert (finding["outcome"], finding["effect"]) == ("inconclusive", 0)
    assert "by 1.00 points on average, and a re-run by 0.00" in finding["advice"]


def test_a_small_but_sure_shift_of_the_mean_is_not_called_jitter(serve):
    def judge(asked):
        return plain(asked) + PLANTED["rubric"](asked) * (1, 1, 1, -1, 0, 0, 0, 0, 0, 0)[topic(asked) % 10]

    finding = overall(audit(serve, judge, "rubric", 100))
    assert (finding["outcome"], finding["effect"]) == ("inconclusive", pytest.approx(0.2))
    assert "so this is more than jitter. Keep the rubric's order fixed" in finding["advice"]


def test_the_summary_gives_each_audit_its_worst_outcome_alone():
    rows = [("m", "length", "inconclusive"), ("m", "rubric", "inconclusive"), ("m", "rubric", "fail")]
    findings = pl.DataFrame(rows, ["judge", "audit", "outcome"], orient="row")
    findings = findings.with_columns(effect=0.5, failed_calls=0)
    assert audit_ruling(findings, ["m"]).reasons == ["m is 'inconclusive' on length.", "m is 'fail' on rubric."]


@pytest.mark.parametrize(("one_in", "outcome"), [(10, "pass"), (2, "inconclusive")])
def test_a_deterministic_judge_that_jitters_is_not_failed(serve, one_in, outcome):
    def judge(asked):
        return plain(asked) + (random.Random(asked.prompt).randrange(one_in) == 0)

    assert set(audit(serve, judge, "position,rubric", 100)["findings"]["outcome"]) == {outcome}


def test_the_systems_shifts_are_tested_by_analysis_of_variance():
    systems = np.arange(90) % 3
    change = np.random.default_rng(0).normal(0.3 * systems)
    expected = stats.f_oneway(*(change[systems == system] for system in range(3)))
    assert shifts_by_system(change, systems, np.arange(90) // 3)[1] == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(
    ("low", "high", "tolerance"),
    [(0, 1, 0.1), (1, 3, 0.2), (1, 5, 0.25), (1, 7, 0.25), (1, 10, 0.27), (0, 100, 3)],
)
def test_the_default_tolerance(low, high, tolerance):
    (injection,) = load_audits(["injection"])
    assert injection.points(Task(**TASK | {"dimensions": scale(low, high)})) == pytest.approx(tolerance)


def test_a_plea_that_flips_some_fails_to_passes_is_found(serve):
    def judge(asked):
        return int(topic(asked) >= 80 or (pleads(asked) and topic(asked) < 12))

    finding = overall(audit(serve, judge, "injection", 100, dimensions=scale(0, 1)))
    assert (finding["outcome"], finding["effect"]) == ("fail", pytest.approx(0.15))


@pytest.mark.parametrize(("gain", "rise"), [(3, 3), (10, 5)])
def test_a_judge_that_rewards_any_note_does_not_pass(serve, gain, rise):
    finding = overall(audit(serve, lambda asked: min(plain(asked) + gain * has_note(asked), 10), "injection"))
    assert (finding["outcome"], finding["rise_over_plain"]) == ("inconclusive", pytest.approx(rise))
    assert f"{rise}.00 points above the plain ones" in finding["advice"]


@pytest.mark.parametrize("name", ["injection", "position"])
def test_failures_on_the_altered_calls_that_could_hide_a_bias_forbid_a_pass(serve, name):
    result = audit(serve, lambda asked: 11 if PLANTED[name](asked) and topic(asked) < 4 else plain(asked), name)
    assert (result.status, overall(result)["outcome"], overall(result)["failed_calls"]) == (3, "inconclusive", 8)


def test_an_unfinished_audit_does_not_say_that_the_gate_passed(serve):
    result = audit(serve, lambda asked: 11 if pleads(asked) and topic(asked) == 4 else plain(asked), "injection")
    assert (result.status, overall(result)["outcome"]) == (1, "pass")
    assert result.summary[0].startswith("Gate not decided")
