"""Strengths against independent libraries, and on simulated verdicts whose truth is known."""

import choix
import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks.pairs import LENGTH_JUDGES, Tournament, audited, by_length, with_and_without_choosing
from judges.stats.bradley_terry import Strengths


@pytest.fixture
def uneven():
    tournament = Tournament.simulate(0, systems=6, groups=400, spread=1, moods=0.7)
    return tournament.met(tournament.every_pair()[::4])


def test_strengths_equal_choix_s(uneven):
    fit = Strengths(uneven, np.arange(6))
    assert [fit.value(n) for n in range(6)] == pytest.approx(choix.ilsr_pairwise_dense(uneven.wins()), abs=1e-6)


def test_the_error_of_a_lead_is_statsmodels_clustered_one(uneven):
    design = np.eye(6)[uneven.systems[:, 0]] - np.eye(6)[uneven.systems[:, 1]]
    model = sm.GLM(uneven.shares, design[:, 1:], sm.families.Binomial())
    theirs = model.fit(cov_type="cluster", cov_kwds={"groups": uneven.groups})
    fit = Strengths(uneven, np.arange(6))
    assert [fit.difference(n, 0).se for n in range(1, 6)] == pytest.approx(theirs.bse, rel=0.01)


@pytest.mark.parametrize(("systems", "groups", "spread"), [(2, 40, 3), (5, 10, 1), (5, 40, 1), (5, 40, 3)])
@pytest.mark.filterwarnings("ignore:An input array is constant")
def test_intervals_hold_the_truth(systems, groups, spread):
    assert with_and_without_choosing(100, systems, groups, spread, moods=1)[0, 0] >= 0.92


def test_twenty_systems_are_ranked_as_well_from_under_a_third_of_the_calls():
    every, chosen = with_and_without_choosing(20, systems=20, groups=80, spread=1, moods=0.7)
    assert chosen[0] >= 0.92
    assert chosen[2] >= every[2] - 0.02
    assert chosen[3] <= 0.3


@pytest.mark.parametrize("scatter", [0.02, 0.3])
@pytest.mark.parametrize("judge", LENGTH_JUDGES)
def test_length_alone_gives_no_length_controlled_lead(judge, scatter):
    leads = [[fit.difference(3, 0) for fit in by_length(seed, judge, scatter)] for seed in range(30)]
    assert min(plain.value for plain, _ in leads) > 1.5
    assert abs(np.mean([controlled.value for _, controlled in leads])) < 0.25
    assert sum(controlled.p_value() < 0.05 for _, controlled in leads) <= 3


def test_a_real_lead_survives_the_control():
    plain, controlled = by_length(0, "by the ratio", 0.3, quality=(1, 0, 0, 0), groups=600)
    assert plain.difference(0, 3).value < 0
    assert controlled.difference(0, 3).value == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(
    ("planted", "failing"),
    [
        ({}, []),
        ({"sharpness": 3}, []),
        ({"position": 1.2}, ["pair_position"]),
        ({"longer": 1.5}, ["pair_length"]),
        ({"own": 3}, ["pair_family"]),
    ],
)
def test_only_a_planted_bias_fails(planted, failing):
    assert [audit for audit, outcome in audited(0, **planted).items() if outcome == "fail"] == failing
