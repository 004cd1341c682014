"""Where a panel strays: the arithmetic against statsmodels, and false alarms on placebos made of real scores."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks import straying as placebos
from judges.stats.arrays import rows_by
from judges.stats.straying import Gaps, contrast, places
from tests.helpers import DATA, needs_data


def scores(seed, prompt_effect):
    """Three systems on 40 prompts. The panel likes the first system better on some prompts, and worse on others."""
    rng = np.random.default_rng(seed)
    systems, groups = np.tile([0, 0, 1, 1, 2, 2], 40), np.repeat(np.arange(40), 6)
    people = rng.normal(size=240) + systems / 2
    liking = (0.5 + prompt_effect * rng.normal(size=40)[groups]) * (systems == 0)
    return people + liking + rng.normal(size=240), people, systems, groups


def by_statsmodels(values, held_equal, own, groups):
    """The coefficient, its error by the jackknife, and the regression's own."""
    design = sm.add_constant(np.column_stack([own, *held_equal]).astype(float))
    fit = sm.OLS(values, design).fit()
    without = [sm.OLS(values[groups != each], design[groups != each]).fit().params[1] for each in np.unique(groups)]
    return fit.params[1], np.sqrt((len(without) - 1) * np.var(without)), fit.bse[1]


def test_the_error_is_the_larger_of_the_jackknife_s_and_the_regression_s():
    panel, people, systems, groups = scores(0, prompt_effect=2)
    steady = np.where(systems == 0, people + 0.5, people + (panel - people) * 3)
    larger = []
    for values in (panel, steady):
        value, *errors = by_statsmodels(values, [people, people**2], systems == 0, groups)
        found = contrast(values, [people, people**2], systems == 0, groups)
        assert (found.value, found.se, found.df) == pytest.approx((value, max(errors), 39))
        larger.append(np.argmax(errors))
    assert larger == [0, 1]


def test_the_p_value_is_the_largest_of_three_with_holm_s_correction():
    panel, people, systems, groups = scores(1, prompt_effect=0.5)
    ours, theirs = ((stats.rankdata(each) - 0.5) / 240 for each in (panel, people))
    np.testing.assert_allclose(places(panel), ours)
    halves = [systems == 0, systems > 0]
    expected = []
    for own in halves:
        tests = [(ours, [theirs, theirs**2]), (-theirs, [ours, ours**2]), (panel - people, [])]
        fits = [by_statsmodels(*test, own, groups) for test in tests]
        assert len({np.sign(fit[0]) for fit in fits}) == 1
        expected.append(max(2 * stats.t.sf(abs(value) / max(errors), 39) for value, *errors in fits))
    found = Gaps(panel, people, groups, same_scale=True).strayings([(0, np.flatnonzero(own)) for own in halves])
    assert [each.p_value for each in found] == pytest.approx(multipletests(expected, method="holm")[1])
    assert [each.sign for each in found] == [1, -1]


def test_the_offset_s_interval_takes_a_prompt_as_one_draw():
    panel, people, systems, groups = scores(2, prompt_effect=2)
    own = systems == 0
    fit = sm.OLS((panel - people)[own], np.ones(80)).fit(
        cov_type="cluster", cov_kwds={"groups": groups[own]}, use_t=True
    )
    found = Gaps(panel, people, groups, same_scale=True).offset(np.flatnonzero(own))
    assert found.interval() == pytest.approx(fit.conf_int()[0])


def test_a_part_that_the_people_s_ratings_alone_set_apart_is_not_tested():
    systems = np.repeat([0, 1], 20)
    gaps = Gaps(np.where(systems, 9.0, 2), np.where(systems, 6.0, 5), np.arange(40), same_scale=True)
    assert [each.p_value for each in gaps.strayings([(0, rows) for rows in rows_by(systems)])] == [None, None]


@needs_data
@pytest.mark.parametrize("placebo", [placebos.lenient, placebos.narrow, placebos.z_scores])
def test_a_placebo_that_fools_the_simpler_rules_raises_no_alarm(placebo):
    rated = placebos.summeval(DATA, "faithfulness", "relevance", "coherence", "fluency")
    table, plain_gap, one_regression = placebos.false_alarms(rated, placebo, None, runs=20)
    assert table <= 0.05
    assert min(plain_gap, one_regression) > 0.5


@needs_data
def test_one_system_that_strays_does_not_get_another_named():
    rated = placebos.summeval(DATA, "faithfulness")
    _, another = placebos.power(rated, placebos.one_as_the_panel, 1, None, runs=100, systems=3)
    assert another <= 0.05
