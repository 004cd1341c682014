"""Agreement within systems, the panel against people, and corrected means."""

import krippendorff
import numpy as np
import pytest

import judges
from benchmarks import coverage
from judges.stats.agreement import agreement, alpha_within
from judges.stats.means import wilson
from tests.helpers import DATA, needs_data
from tests.scores.studies import crossed, imported, judged, said


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_judges_who_only_tell_systems_apart_do_not_agree_well(rng):
    systems, prompts = crossed(range(6), 100)
    quality = 2 + 1.3 * systems
    imported(systems, prompts, judged(quality, rng, noise=0.9))
    imported(systems, prompts, judged(quality, rng, noise=0.9, raters=1), role="baseline", names=["big"])
    result = imported(systems, prompts, judged(quality, rng, noise=0.9, raters=1), role="human", names=["ann"])
    alpha = result["agreement"].row(0, named=True)
    assert (alpha["value"] > 0.8, alpha["alpha_within"]) == (True, pytest.approx(0, abs=0.06))
    for name in ("baselines", "people"):
        row = result[name].row(0, named=True)
        assert (row["item_rho"] > 0.85, row["rho_within"]) == (True, pytest.approx(0, abs=0.1))
    assert "agree little on single items" in said(result)
    assert said(result).count("within a system") == 3
    assert result["diagnosis"]["cause"].item() == "disagreement"


def test_judges_who_follow_single_items_agree_well(rng):
    systems, prompts = crossed("AB", 100)
    assert "agree well on single items" in said(imported(systems, prompts, judged(rng.normal(6, 2, 200), rng)))


@pytest.mark.parametrize("level", ["ordinal", "nominal"])
def test_alpha_within_copies_of_one_system_is_that_systems_alpha(rng, level):
    votes = judged(rng.normal(6, 1.5, 60), rng, noise=1)
    votes[rng.random(votes.shape) < 0.2] = np.nan
    far_apart = np.hstack([votes, votes + 20])
    found = alpha_within(far_apart, np.arange(120) // 60, nominal=level == "nominal")
    assert found == pytest.approx(krippendorff.alpha(votes, level_of_measurement=level))


def test_a_few_large_groups_lower_the_degrees_of_freedom_of_alpha(rng):
    groups = np.repeat(np.arange(100), [150] * 8 + [5] * 92)
    votes = judged(rng.normal(6, 1.5, len(groups)), rng)
    assert agreement(votes, groups, 1, 10)["krippendorff_alpha"].df == pytest.approx(7, abs=0.5)


def test_full_agreement_has_an_interval_like_wilsons():
    found = agreement(np.full((2, 100), 10.0), np.arange(100), 1, 10)["exact_agreement"]
    assert found.interval(0, 1) == pytest.approx(wilson(100, 100), abs=0.002)


def test_a_panel_as_good_as_a_person_equals_the_person(rng):
    systems, prompts = crossed("AB", 1500)
    scores = judged(rng.normal(5.5, 1, 3000), rng, noise=1.2, raters=4)
    imported(systems, prompts, scores[0])
    result = imported(systems, prompts, scores[1:], role="human", names=["ann", "bob", "cy"])
    panel, person = (
        result["panel_or_person"].filter(dimension="overall").select("panel_rho", "person_rho").mean().row(0)
    )
    assert panel == pytest.approx(person, abs=0.025)
    assert result["people"]["item_rho"][0] > person + 0.025  # against all three, which is easier
    assert f"the panel's rho is {panel:.2f} and one person's {person:.2f}" in said(result)


@needs_data
def test_the_panel_against_people_within_hannas_systems():
    folder = DATA / "hanna"
    for file, role in (("llm_scores.csv", "primary"), ("human_scores.csv", "human")):
        result = judges.import_scores(
            folder / "task.yaml", folder / file, items=folder / "items.csv", role=role, skip_invalid=True
        )
    assert result["people"].select("item_rho", "rho_within").row(0) == pytest.approx((0.58, 0.34), abs=0.006)


def test_corrected_means_cover_with_eight_items_a_group():
    assert 0.93 <= coverage.corrected("ordinary", runs=150, groups=30, samples=8) <= 0.97


@pytest.mark.parametrize("scenario", ["ceilings", "broken_prompts", "failures", "uneven_groups", "sparse_overlap"])
def test_corrected_means_cover_on_the_hard_set(scenario):
    assert coverage.corrected(scenario, runs=40) >= 0.9


def test_the_gain_from_ten_ratings_is_not_overstated():
    claimed, true = coverage.effective(runs=1500, ratings=10, noise_sd=1.2)
    assert claimed == pytest.approx(true, abs=0.07)
