"""Rankings on studies that are uneven, have gaps, or crowd the ceiling."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import judges
from benchmarks import coverage
from benchmarks.scenarios import SCENARIOS, simulate
from judges.scores.ranking import Ranking
from judges.scores.sentences.ranking import best_sentence, sure_sentence
from judges.stats.ranking import ItemScores, Standings
from tests.helpers import TASK, items, needs_data, task
from tests.scores.studies import by_system, crossed, imported, judged, said
from tests.scripted import error

CLAIM = "is beyond chance"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_complete_study_has_plain_means_and_the_paired_t_test(rng):
    systems, prompts = crossed("AB", 80)
    scores = judged(6 + 0.4 * (systems == "A") + rng.normal(0, 1, 80)[prompts], rng, noise=1.5)
    result = imported(systems, prompts, scores)
    a, b = np.median(scores, axis=0).reshape(2, 80)
    first = result["ranking"].row(0, named=True)
    assert first["score"] == pytest.approx(a.mean())
    assert (first["ci_low"], first["ci_high"]) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    assert result["pairs"]["p_holm"][0] == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_hard_prompts_that_only_the_better_system_has():
    result = imported(["A"] * 10 + ["B"] * 6, [*range(10), *range(6)], [9] * 6 + [3] * 4 + [8] * 6)
    assert result["ranking"].select("system", "rank", "score", "raw_score").rows() == [
        ("A", 1, pytest.approx(6.6), pytest.approx(6.6)),
        ("B", 2, pytest.approx(5.6), 8),
    ]
    assert result["pairs"].select("system_a", "difference", "n").row(0) == ("A", 1, 6)
    assert result.summary[0].startswith("A ranks first")


@needs_data
def test_systems_that_share_almost_no_prompts_are_not_ranked(replica):
    result = judges.report(study=replica)
    assert result["ranking"].filter(task="tf2_translation")["rank"].is_null().all()
    assert result["pairs"].filter(task="tf2_translation")["p_holm"].is_null().all()
    sentences = " ".join(line for line in result.summary if line.startswith("tf2"))
    assert "cannot be ranked, because they share too few prompts" in sentences
    assert "ranks first" not in sentences


def test_one_system_with_prompts_of_its_own_leaves_the_others_ranked(rng):
    systems, prompts = crossed("ABC", 40)
    quality = np.select([systems == "A", systems == "B"], [7, 4], 9)
    result = imported(systems, prompts + 40 * (systems == "C"), judged(quality, rng))
    assert by_system(result["ranking"], "rank") == {"A": 1, "B": 2, "C": None}
    assert "C could not be ranked" in result.summary[0]
    assert "every other ranked system" in result.summary[1]


def test_a_lead_says_which_prompts_it_does_not_rest_on(rng):
    systems, prompts = (column[10:] for column in crossed("AB", 60))
    result = imported(systems, prompts, judged(np.where(systems == "A", 8, 6), rng))
    assert CLAIM in result.summary[1]
    assert "A has no item for 10 prompts" in result.summary[1]


def test_items_with_no_prompts_are_compared_unpaired(serve):
    server = serve(lambda asked: 3 + 4 * ("writer 0" in asked.text) + int(asked.text.split()[1]) % 2)
    result = judges.run(task(blocks=TASK["blocks"][1:]), items(20), judge=server.judge())
    assert result["pairs"].select("system_a", "difference", "paired", "reason").row(0) == ("a", 4, False, None)


def test_groups_weigh_the_same(rng):
    prompts = np.tile(np.repeat(np.arange(60), [31] * 5 + [1] * 55), 2)
    systems = np.repeat(["A", "B"], len(prompts) // 2)
    quality = np.where(systems == "B", 7, np.where(prompts < 5, 9, 6))
    result = imported(systems, prompts, judged(quality, rng, noise=0.1))
    assert by_system(result["ranking"], "score") == pytest.approx({"B": 7, "A": 6.25})
    assert result["pairs"].select("system_a", "difference").row(0) == ("B", 0.75)
    assert set(result["leave_one_out"]["first_system"]) == {"B"}


@pytest.fixture
def failing_on_broken_texts(rng):
    """A is 8.4. B is 8.8, but 15% of its texts are broken, and two judges fail on those."""
    systems, prompts = crossed("AB", 400)
    broken = (systems == "B") & (prompts % 20 < 3)
    quality = np.where(broken, 2, np.where(systems == "A", 8.4, 8.8))
    scores = judged(quality, rng)
    scores[:2, broken] = np.nan
    return systems, prompts, quality, imported(systems, prompts, scores)


def test_unscored_items_are_shown_and_make_no_winner(failing_on_broken_texts):
    *_, result = failing_on_broken_texts
    assert by_system(result["ranking"], "unscored") == {"A": 0, "B": 60}
    assert "60 of 400 for B" in said(result)
    assert CLAIM not in said(result)
    assert result["neighbours"].select("separable", "reason").row(0) == (False, "missing answers")
    assert by_system(result["ranking"], "ci_low")["B"] < 0.85 * 8.8 + 0.15 * 2


def test_a_rated_item_counts_where_the_panel_failed(failing_on_broken_texts, rng):
    systems, prompts, quality, _ = failing_on_broken_texts
    ratings = np.where(rng.permutation(800) < 200, judged(quality, rng, raters=1), np.nan)
    result = imported(systems, prompts, ratings, role="human", names=["ann"])
    row = result["corrected"].filter(system="B", dimension="overall").row(0, named=True)
    assert row["ci_low"] < 0.85 * 8.8 + 0.15 * 2 < row["ci_high"] < 8.6
    assert row["n"] == np.isfinite(ratings[0, 400:]).sum()


def test_a_lead_that_the_unscored_items_cannot_reverse_stands(rng):
    systems, prompts = crossed("AB", 100)
    scores = judged(np.where(systems == "A", 8, 6), rng)
    scores[:2, :3] = np.nan
    assert CLAIM in imported(systems, prompts, scores).summary[1]


def test_an_item_that_every_judge_failed_on_is_unscored_and_one_beyond_the_limit_is_not(serve):
    server = serve(lambda asked: error(400, "content_filter") if asked.text.startswith("Note 3 ") else 7)
    result = judges.run(task(), items(30), judge=server.judge(), limit=20)
    assert result["missing"].select("scored", "unscored", "not_asked").rows() == [(9, 1, 20)] * 2


def test_items_that_an_early_stop_left_out_are_not_unscored(serve):
    server = serve(lambda asked: 9 if "writer 0" in asked.text else 2)
    result = judges.run(task(), items(80), judge=server.judge(), until_settled="best")
    assert result["missing"]["unscored"].sum() == 0 < result["missing"]["not_asked"].sum()
    assert CLAIM in result.summary[1]


@pytest.mark.parametrize("aggregate", ["median", "mean"])
def test_the_absence_of_a_harsh_judge_makes_no_winner(rng, aggregate):
    systems, prompts = crossed("AB", 300)
    scores = judged(7 + 0.2 * (systems == "A"), rng) + np.array([[1], [0], [-3]])
    scores[2, systems == "B"] = np.nan
    imported(systems, prompts, scores)
    result = judges.report(aggregate=aggregate)
    assert by_system(result["ranking"], "raw_score")["B"] > by_system(result["ranking"], "raw_score")["A"]
    assert result["pairs"].select("system_a", "difference").row(0) == ("A", pytest.approx(0.2, abs=0.1))
    assert CLAIM not in said(result)


def test_the_judge_who_decides_the_median_is_named(rng):
    systems, prompts = crossed("AB", 300)
    centres = np.array([[8.5], [7], [5.5]]) + np.array([[0.28], [-0.31], [0.23]]) * (systems == "A")
    result = imported(systems, prompts, np.round(centres + rng.normal(0, 0.4, (3, 600))))
    assert result.summary[0].startswith("B ranks first")
    assert "The median is the vote of y on" in said(result)
    assert "this panel only: by the mean of the votes, A is first; leaving out x, y or z, A" in result.summary[1]
    assert "does not harm" not in said(result)


def test_with_many_systems_the_first_is_tested_against_all():
    systems, prompts = crossed([f"s{n:02}" for n in range(62)], 120)
    scores = np.select([systems == "s00", systems == "s01", systems == "s02"], [6.0, 5, 1 + 9 * (prompts < 53)], 2)
    result = imported(systems, prompts, scores)
    leads = result["pairs"].filter(system_a="s00", dimension="overall")
    assert (len(leads), leads.drop_nulls("reason")["system_b"].to_list()) == (61, ["s02"])
    assert "cannot be told apart from s02" in result.summary[1]


@pytest.mark.parametrize(("better_on", "practical"), [(1, False), (9, True)])
def test_more_items_is_a_practical_number_or_none(better_on, practical):
    systems, prompts = crossed("AB", 100)
    scores = np.where(systems == "A", 5 + (-1) ** prompts + (prompts < better_on), 5)
    result = imported(systems, prompts, scores)
    assert (result["neighbours"]["more_items"][0] is not None) == practical
    assert ("no practical number" in result.summary[1]) != practical


def test_a_steady_lead_on_few_items_could_hide_rare_broken_texts():
    systems, prompts = crossed("AB", 20)
    result = imported(systems, prompts, np.where(systems == "A", 9, 8.5))
    assert result["neighbours"].select("separable", "more_items").row(0) == (False, 27)
    assert "rare outliers" in result.summary[1]


@pytest.mark.parametrize(
    ("items", "values", "chances"),
    [(40, [10, 9, 2], [0.9, 0.08, 0.02]), (100, [9, 8, 1], [0.6, 0.36, 0.04]), (15, [1, 2, 10], [0.8, 0.1, 0.1])],
)
def test_intervals_hold_at_the_end_of_the_scale_with_rare_outliers(rng, items, values, chances):
    hits = []
    for scores in rng.choice(np.array(values, float), (600, items), p=chances):
        standings = Standings(
            ItemScores(scores, scores, scores), np.zeros(items, int), np.arange(items), [[0]], (1, 10)
        )
        low, high = standings.interval(0)
        hits.append(low <= np.dot(values, chances) <= high)
    assert np.mean(hits) >= 0.9


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_hard_set_gives_few_wrong_winners_and_covers(scenario):
    found = coverage.rankings(scenario, runs=80, systems=3, groups=60, gap=0.05)
    assert found["wrong"] <= 0.05
    assert min(found["scores"], found["pairs"]) >= 0.9


def test_the_headline_never_contradicts_the_ranking_or_the_pairs(rng):
    claims = 0
    for seed in range(150):
        size = {"systems": rng.integers(2, 6), "groups": rng.integers(12, 60), "gap": rng.choice([0, 0.5, 2])}
        study = simulate(rng.choice(list(SCENARIOS)), seed, **size)
        study.scores[rng.random(study.scores.shape) < rng.choice([0, 0.05, 0.4])] = np.nan
        answers = coverage.answers_of(study)
        ranking = Ranking(answers)
        ranked = ranking.frames["ranking"].drop_nulls("rank")
        best, sure = best_sentence(answers, ranking), sure_sentence(answers, ranking, None)
        if len(ranked) < 2:
            assert "first" not in best
            continue
        assert ranked["score"].round(9).is_sorted(descending=True)
        assert best.startswith(ranked["system"][0])
        assert f"{ranked['score'][0]:.2f}" in best
        score = by_system(ranked, "score")
        pairs = ranking.frames["pairs"].filter(pl.col("system_b").is_in(list(score)), dimension="overall").to_dicts()
        for pair in pairs:
            assert pair["difference"] == pytest.approx(score[pair["system_a"]] - score[pair["system_b"]], abs=1e-9)
            assert pair["reason"] or pair["ci_low"] > 0
        leads = [pair["p_holm"] for pair in pairs if pair["system_a"] == ranked["system"][0]]
        assert (CLAIM in sure) == all(p is not None and p < 0.05 for p in leads)
        claims += CLAIM in sure
    assert 10 < claims < 140


def test_more_samples_of_the_same_prompts_rule_out_no_broken_prompt():
    systems, prompts = (np.repeat(column, 5) for column in crossed("AB", 20))
    result = imported(systems, prompts, np.where(systems == "A", 9, 8.5))
    assert by_system(result["ranking"], "ci_low")["A"] == pytest.approx(9 - 8 * (1 - 0.1 ** (1 / 20)))
    assert result["pairs"]["p_holm"][0] == pytest.approx((1 - 0.5 / 8) ** 20)
    assert result["neighbours"].select("separable", "more_items").row(0) == (False, 130)

    ratings = np.where(np.arange(200) % 5 < 2, 9, np.nan)
    corrected = imported(systems, prompts, ratings, role="human", names=["ann"])["corrected"].row(0, named=True)
    assert corrected["ci_low"] == corrected["people_ci_low"] == pytest.approx(9 - 8 * (1 - 0.1 ** (1 / 20)))


def test_a_system_with_no_score_on_a_dimension_that_does_not_count_gets_a_blank():
    extra = {"question": "Is it short?", "scale": [1, 5], "weight": 0}
    rows = [
        {"item_id": f"{s}{n}", "system": s, "topic": n, "grammar": 1 + n, "brevity": None if s == "c" else 1 + n % 2}
        for n in range(10)
        for s in "abc"
    ]
    ranking = judges.import_scores(task(dimensions=TASK["dimensions"] | {"brevity": extra}), rows, name="m")["ranking"]
    assert dict(ranking["system", "brevity"].rows()) == {"a": 1.5, "b": 1.5, "c": None}
