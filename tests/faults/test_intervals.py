"""No figure is surer than its data."""

import numpy as np
import polars as pl
import pytest

import judges
from tests.helpers import TASK, notes

FIVE = {"grammar": {"question": "Is it correct?", "scale": [1, 5]}}
TONE = {"tone": {"question": "Which tone?", "choices": {"warm": "Warm", "cold": "Cold", "flat": "Flat"}}}


def bring(rows, name, values, dimensions=FIVE, **options):
    """Import a value for each row. None is no score."""
    dimension = next(iter(dimensions))
    scores = [
        {"item_id": row["item_id"], dimension: value}
        for row, value in zip(rows, values, strict=True)
        if value is not None
    ]
    return judges.import_scores(TASK | {"dimensions": dimensions}, scores, items=rows, name=name, **options)


@pytest.mark.parametrize("score", [2, 3, 4])
def test_unseen_outliers_may_lie_on_either_side(score):
    rows = [row | {"part": "one"} for row in notes(10, "a")]
    bring(rows, "x", [score] * 10)
    bring(rows, "ann", [score] * 10, role="human")
    result = judges.report(by="part")
    unseen = 1 - 0.1 ** (1 / 10)
    ends = pytest.approx((score - unseen * (score - 1), score + unseen * (5 - score)))
    for name in ("ranking", "slices", "corrected"):
        assert result[name].select("ci_low", "ci_high").row(0) == ends
    assert result["corrected"].select("people_ci_low", "people_ci_high").row(0) == ends


def test_perfect_agreement_on_ten_items_is_not_certain():
    rows, scores = notes(10, "a"), [1, 2, 3, 4, 5] * 2
    bring(rows, "x", scores)
    bring(rows, "y", scores)
    result = bring(rows, "ann", scores, role="human")
    for name in ("agreement", "people"):
        assert result[name]["ci_low"].max() < 0.8


def test_accuracy_counts_prompts_and_not_their_samples():
    rows = notes(6, "abcdefghij")
    bring(rows, "x", ["warm", "cold"] * 30, TONE)
    accuracy = bring(rows, "ann", ["warm", "cold"] * 30, TONE, role="human")["accuracy"]
    assert accuracy["ci_low"][0] == pytest.approx(0.1 ** (1 / 6))


@pytest.mark.parametrize(("aggregate", "combine"), [("median", np.median), ("mean", np.mean)])
def test_the_range_of_missing_votes_is_the_true_one(aggregate, combine):
    rows = notes(40)
    votes = np.random.default_rng(0).integers(1, 6, (3, 80)).astype(float)
    votes[2, :16] = np.nan
    for name, own in zip("xyz", votes, strict=True):
        bring(rows, name, [None if np.isnan(vote) else vote for vote in own])
    missing = judges.report(aggregate=aggregate)["missing"]
    for row, own in zip(missing.to_dicts(), (votes[:, ::2], votes[:, 1::2]), strict=True):
        ends = [combine(np.nan_to_num(own, nan=end), axis=0).mean() for end in (1, 5)]
        assert [row["missing_votes"], row["lowest_score"], row["highest_score"]] == pytest.approx([8, *ends])


def test_an_absent_judge_moves_no_answer_that_its_vote_could_not():
    rows = notes(20, "a")
    bring(rows, "x", [4] * 20)
    bring(rows, "y", [2] * 14 + [4] * 6)
    result = bring(rows, "z", [1] * 14 + [None] * 6)
    assert result["ranking"]["score"][0] == pytest.approx((14 * 2 + 6 * 4) / 20)


def test_corrected_shares_sum_to_one():
    rng = np.random.default_rng(0)
    rows = notes(150)
    truth = rng.choice(["warm", "cold", "flat"], 300, p=[0.6, 0.3, 0.1])
    bring(rows, "x", np.where(rng.random(300) < 0.7, truth, "cold").tolist(), TONE)
    rated = np.where(rng.random(300) < 0.25, truth, None).tolist()
    shares = bring(rows, "ann", rated, TONE, role="human")["corrected_shares"]
    assert shares.group_by("system").agg(pl.sum("share"))["share"].to_list() == pytest.approx([1, 1])
    assert ((shares["ci_low"] < shares["share"]) & (shares["share"] < shares["ci_high"])).all()
    assert (shares["share"] != shares["people_share"]).any()


def test_ratings_of_the_worst_items_alone_correct_nothing():
    rng = np.random.default_rng(0)
    rows = notes(150)
    truth = rng.integers(1, 6, 300)
    scores = np.clip(truth + rng.integers(-1, 2, 300), 1, 5)
    bring(rows, "x", scores.tolist())
    result = bring(rows, "ann", np.where(scores < 3, truth, None).tolist(), role="human")
    assert "corrected" not in result
    assert "no random sample" in " ".join(result.summary)


def test_people_on_unlike_scales_weigh_the_same():
    rng = np.random.default_rng(0)
    rows = notes(100)
    truth = rng.integers(1, 6, 200)
    bring(rows, "x", truth.tolist())
    bring(rows, "ann", [*truth[:100].tolist(), *[None] * 100], role="human", scale="other")
    result = bring(rows, "bob", [*[None] * 100, *(20 * truth[100:]).tolist()], role="human", scale="other")
    assert result["people"].filter(judge="panel")["item_rho"][0] > 0.95


def test_copies_of_a_few_prompts_do_not_show_that_a_judge_can_stand_in():
    rows = notes(6, [f"s{n}" for n in range(40)])
    right = [2 + n // 40 % 3 for n in range(240)]
    bring(rows, "x", [*right[:200], *[1] * 40])
    for name in ("ann", "bob", "cat"):
        bring(rows, name, right, role="human")
    assert not judges.select("notes", epsilon=0.3)["alt_test"]["passed"].any()
