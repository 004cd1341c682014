"""Choices and yes/no answers against people's and a baseline's."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix

import judges
from tests.helpers import TASK, notes

LABELS = TASK | {
    "dimensions": {
        "tone": {"question": "Which tone?", "choices": {"A": "calm", "B": "tense", "C": "gay"}},
        "safe": {"question": "Is it safe?", "yes_no": True},
    }
}


def add(name, tone, safe, role="primary", rows=None, study="outputs"):
    given = notes(len(tone), ["a"])
    table = pl.DataFrame({"item_id": [row["item_id"] for row in given], "tone": tone, "safe": safe})
    return judges.import_scores(LABELS, table[:rows], items=given, role=role, name=name, study=study)


def test_accuracy_kappa_and_the_confusion_table_equal_scikit_learn_s():
    rng = np.random.default_rng(0)
    tone, safe = rng.choice(list("ABC"), 200, p=[0.6, 0.3, 0.1]), rng.integers(0, 2, 200)
    ours = {"tone": np.where(rng.random(200) < 0.7, tone, "B"), "safe": np.where(rng.random(200) < 0.8, safe, 1)}
    add("j", **ours)
    add("big", tone, safe, "baseline")
    result = add("ann", tone, safe, "human")
    for name, theirs in (("tone", tone), ("safe", safe)):
        expected = (accuracy_score(theirs, ours[name]), cohen_kappa_score(theirs, ours[name]), 200)
        for frame in ("accuracy", "baseline_accuracy"):
            found = result[frame].filter(judge="panel", dimension=name).select("accuracy", "kappa", "n")
            assert found.rows() == [pytest.approx(expected)]
    cells = result["confusion"].filter(judge="j", against="people", dimension="tone")["n"].to_list()
    assert cells == [n for n in confusion_matrix(tone, ours["tone"]).ravel() if n]


def test_ties_and_gaps():
    add("x", ["A", "A", "A", None], [1, 1, 1, 1])
    add("y", ["A", "B", "A", None], [1, 0, 1, 1])
    add("ann", ["A", "A", "A", "C"], [1, 1, 1, 1], "human")
    result = add("bo", ["A", "A", "C", "C"], [1, 1, 0, 1], "human")
    # The people split on the third item. The panel ties on the second, and has no tone for the fourth.
    found = result["accuracy"].filter(judge="panel").select("dimension", "accuracy", "n").rows()
    assert found == [("tone", 0.5, 2), ("safe", pytest.approx(2.5 / 3), 3)]


def test_people_s_labels_correct_a_lenient_judge_s_pass_rate_and_shares():
    held = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        tone, safe = rng.choice(list("ABC"), 400), (rng.random(400) < 0.6).astype(int)
        lenient = rng.random(400) < 0.3
        add("j", np.where(lenient, "A", tone), np.where(lenient, 1, safe), study=str(seed))
        shares = add("ann", tone, safe, "human", rows=100, study=str(seed))["corrected_shares"]
        for answer, truth in (("yes", 0.6), ("A", 1 / 3)):
            row = shares.row(by_predicate=pl.col("answer") == answer, named=True)
            held.append((row["ci_low"] <= truth <= row["ci_high"], row["share"] - truth, row["panel_share"] - truth))
    covered, error, uncorrected = np.mean(held, axis=0)
    assert (covered >= 0.87, abs(error) < 0.02, uncorrected > 0.1) == (True, True, True)


def test_a_judge_as_good_as_the_people_can_stand_in_and_a_guesser_cannot():
    rng = np.random.default_rng(0)
    tone, safe = rng.choice(list("ABC"), 300), rng.integers(0, 2, 300)

    def noisy(right):
        return [np.where(rng.random(300) < right, truth, rng.permutation(truth)) for truth in (tone, safe)]

    add("good", *noisy(0.8))
    add("guesser", *noisy(0))
    for person in ("ann", "bo"):
        add(person, *noisy(0.8), "human")
    assert "alt_test" not in judges.select("notes")
    add("cy", *noisy(0.8), "human")
    tests = judges.select("notes")["alt_test"]
    assert tests.columns[:5] == ["judge", "dimension", "winning_rate", "advantage", "passed"]
    assert tests.filter(judge="good")["passed"].to_list() == [True, True]
    assert tests.filter(judge="guesser")["passed"].to_list() == [False, False]
    assert not judges.select("notes", epsilon=0)["alt_test"]["passed"].any()
