"""The audits' statistics against independent implementations."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.sandbox.regression.gmm import IV2SLS

from judges.stats.arrays import Estimate, means_by
from judges.stats.censoring import uncensored
from judges.stats.favour import favour, readings_agree, spanning, unshared_slope
from judges.stats.paired import has_room, mean_change

SYSTEMS, GROUPS = np.arange(2000) % 10, np.arange(2000) // 10


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_favour_is_a_t_test_on_the_systems_mean_residuals_from_two_stage_least_squares(rng):
    own = SYSTEMS < 2
    quality = rng.normal(6, 1, 2000)
    scores, first, second = quality + rng.normal(0, 0.7, (3, 2000))
    scores += rng.normal(0, 0.5, 10)[SYSTEMS]
    residuals = np.zeros(2000)
    for reading, instrument in ((first, second), (second, first)):
        fit = IV2SLS(scores[~own], sm.add_constant(reading[~own]), sm.add_constant(instrument[~own])).fit()
        residuals += (scores - fit.predict(sm.add_constant(reading))) / 2
    draws = means_by(residuals, SYSTEMS)
    found = favour(scores, own, first, second, SYSTEMS, GROUPS).estimate
    assert found.value == pytest.approx(draws[:2].mean() - draws[2:].mean())
    assert found.interval() == pytest.approx(stats.ttest_ind(draws[:2], draws[2:]).confidence_interval(), abs=0.005)
    assert readings_agree(first, second)
    assert not readings_agree(first, rng.normal(size=2000))


@pytest.mark.parametrize("shared_spread", [True, False])
def test_uncensored_scores_average_to_the_censored_normal_fit(rng, shared_spread):
    scores = np.clip(rng.normal(8.5, 2, 500).round(), 6, 10)
    between = scores[(scores > 6) & (scores < 10)]
    data = stats.CensoredData(between, left=[6.5] * (scores == 6).sum(), right=[9.5] * (scores == 10).sum())
    adjusted = uncensored(scores, np.zeros(500, dtype=int), shared_spread)
    assert adjusted.mean() == pytest.approx(stats.norm.fit(data)[0], abs=1e-3)


@pytest.mark.parametrize("shared_spread", [True, False])
def test_the_spread_of_uncensored_scores_is_the_error_of_their_mean(rng, shared_spread):
    systems = np.arange(400) % 2
    means, errors = [], []
    for _ in range(200):
        scores = np.clip(rng.normal(8 + 2 * systems, 1.5).round(), 1, 10)
        top_system = uncensored(scores, systems, shared_spread)[systems == 1]
        means.append(top_system.mean())
        errors.append(stats.sem(top_system))
    assert np.mean(means) == pytest.approx(10, abs=0.06)
    assert np.mean(errors) == pytest.approx(np.std(means), rel=0.15)


def test_a_spanning_estimate_holds_both_intervals():
    first, second = Estimate(0.0, 50, 0.1, 8), Estimate(1.0, 50, 0.3, 8)
    assert spanning([first, second]).interval() == pytest.approx((first.interval()[0], second.interval()[1]))


def test_with_room_everywhere_the_change_has_the_usual_t_interval(rng):
    change = rng.normal(0.3, 1, 200)
    found = mean_change(change, np.arange(200))
    assert found.interval() == pytest.approx(stats.ttest_1samp(change, 0).confidence_interval())


def test_choosing_the_items_with_room_does_not_bias_the_change(rng):
    before, after = np.clip(rng.normal(10.3, 0.8, (2, 100_000)).round(), 1, 10)
    assert (after - before)[before < 10].mean() > 0.8  # what choosing by the first score would find
    found = mean_change(after - before, np.arange(100_000), has_room(before, after, 10))
    assert found.value == pytest.approx(0, abs=0.02)


def test_the_unshared_slope_is_least_squares_within_systems(rng):
    trait = rng.normal(SYSTEMS, 1)
    reference = rng.normal(0.3 * trait, 2)
    scores = rng.normal(0.8 * trait + SYSTEMS, 0.5)
    fit = sm.OLS(scores - reference, np.column_stack([trait, np.eye(10)[SYSTEMS]]))
    expected = fit.fit(cov_type="cluster", cov_kwds={"groups": GROUPS})
    found = unshared_slope(scores, reference, trait, SYSTEMS, GROUPS)
    assert (found.value, found.se) == pytest.approx((expected.params[0], expected.bse[0]), rel=0.01)
