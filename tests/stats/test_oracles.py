"""Each statistic against an independent library, on seeded data with ties and gaps."""

from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from judges.stats.aggregate import combine, majority
from judges.stats.agreement import agreement, kappa
from judges.stats.correlation import effective_judges, rho_within, spearman
from judges.stats.diagnosis import is_constant, shares
from judges.stats.means import holm, mean, wilson
from judges.stats.ppi import corrected_mean
from judges.stats.ranking import win_rate
from judges.stats.system_scores import SystemScores, linked_sets, samples

GROUPS = np.arange(90) // 3
NAN = np.nan


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def votes(rng):
    scores = np.clip(np.round(rng.normal(6, 1.5, 90) + rng.normal(0, 1, (4, 90)) + rng.normal(0, 0.7, (4, 1))), 1, 10)
    return np.where(rng.random(scores.shape) < 0.25, NAN, scores)


@pytest.mark.parametrize("level", ["ordinal", "nominal"])
def test_alpha_and_its_jackknife(votes, level):
    def oracle(data):
        return krippendorff.alpha(data, level_of_measurement=level)

    found = agreement(votes, GROUPS, 1, 10, nominal=level == "nominal")["krippendorff_alpha"]
    without = np.array([oracle(votes[:, group != GROUPS]) for group in range(30)])
    assert (found.value, found.se) == pytest.approx((oracle(votes), np.sqrt(29 * without.var())))


def test_alpha_of_fractional_scores(votes):
    thirds = votes / 3 + 1
    found = agreement(thirds, GROUPS, 1, 10)
    assert found["krippendorff_alpha"].value == pytest.approx(
        krippendorff.alpha(thirds, level_of_measurement="ordinal")
    )
    assert (found["gwet_ac2"].value, found["gwet_ac2"].reason) == (None, "needs whole scores")


@pytest.mark.parametrize("weights", ["quadratic", None])
def test_kappa(votes, weights):
    pairs = [(a[both], b[both]) for a, b in combinations(votes, 2) for both in [~np.isnan(a + b)]]
    oracle = np.mean([cohen_kappa_score(a, b, labels=range(1, 11), weights=weights) for a, b in pairs])
    assert agreement(votes, GROUPS, 1, 10, nominal=not weights)["weighted_kappa"].value == pytest.approx(oracle)


def test_a_crowd_has_an_alpha_and_no_kappa():
    """Two of 300 raters share an item or two, where their kappa would be 0 however well they agree."""
    rng = np.random.default_rng(0)
    votes = np.full((300, 1000), np.nan)
    for item, quality in enumerate(rng.integers(2, 10, 1000)):
        votes[rng.choice(300, 3, replace=False), item] = quality + rng.integers(-1, 2, 3)
    votes[:, 0] = 5  # everyone rated one item
    found = agreement(votes, np.arange(1000), 1, 10)
    assert found["krippendorff_alpha"].value == pytest.approx(krippendorff.alpha(votes, level_of_measurement="ordinal"))
    same = [np.mean([a == b for a, b in combinations(item[~np.isnan(item)], 2)]) for item in votes.T]
    assert found["exact_agreement"].value == pytest.approx(np.mean(same))
    assert (found["weighted_kappa"].value, found["weighted_kappa"].reason) == (None, "no two raters share enough items")


def test_kappa_is_weighted_over_the_scale():
    assert kappa(np.array([1.0, 2, 10]), np.array([2.0, 1, 10]), np.ones(3)) == pytest.approx(0.979, abs=5e-4)


@pytest.mark.parametrize("weights", ["quadratic", "identity"])
def test_gwet(votes, weights):
    raw = pytest.importorskip("irrCAC.raw", reason="install it with: pip install --no-deps irrCAC")
    oracle = raw.CAC(pd.DataFrame(votes.T), weights=weights, categories=list(range(1, 11)), digits=10).gwet()["est"]
    found = agreement(votes, GROUPS, 1, 10, nominal=weights == "identity")
    assert found["gwet_ac2"].value == pytest.approx(oracle["coefficient_value"])
    assert weights == "quadratic" or found["exact_agreement"].value == pytest.approx(oracle["pa"])


def test_no_variation_is_undefined_and_not_zero():
    found = agreement(np.full((3, 90), 7.0), GROUPS, 1, 10)
    assert [(found[k].value, found[k].reason) for k in ("krippendorff_alpha", "weighted_kappa")] == [
        (None, "no variation")
    ] * 2
    assert found["exact_agreement"].value == 1


def test_within_one():
    found = agreement(np.array([[1.0, 5, 5, 9], [2, 5, 7, NAN]]), np.arange(4), 1, 10)
    assert (found["exact_agreement"].value, found["within_one_agreement"].value) == pytest.approx((1 / 3, 2 / 3))
    assert (found["exact_agreement"].interval(), found["exact_agreement"].reason) == (
        (None, None),
        "no interval: fewer than 5 groups",
    )


def test_the_mean_is_cluster_robust(votes):
    keep = ~np.isnan(votes[0])
    fit = sm.OLS(votes[0, keep], np.ones(keep.sum())).fit(
        cov_type="cluster", cov_kwds={"groups": GROUPS[keep]}, use_t=True
    )
    assert mean(votes[0], GROUPS).interval() == pytest.approx(fit.conf_int()[0])


def test_paired_and_unpaired_differences(votes):
    a, b = votes[:2]
    both = samples(np.concatenate([a, b]), np.arange(180) // 90, np.arange(180) % 90)
    paired = SystemScores(both, [[0, 1]])
    assert paired.difference(0, 1, paired).se == pytest.approx(stats.sem(a - b, nan_policy="omit"))
    assert paired.difference(0, 1, paired).p_value() == pytest.approx(stats.ttest_rel(a, b, nan_policy="omit").pvalue)
    apart = SystemScores(both, [])
    a, b = a[~np.isnan(a)], b[~np.isnan(b)]
    assert apart.difference(0, 1, apart).p_value() == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    assert win_rate(*both, paired=False)[0] == pytest.approx(stats.mannwhitneyu(a, b).statistic / len(a) / len(b))


def test_holm_and_wilson(rng):
    p = rng.random(12) ** 4
    assert holm([None, *p])[1:] == pytest.approx(multipletests(p, method="holm")[1])
    assert wilson(3, 40) == pytest.approx(proportion_confint(3, 40, method="wilson"))


def test_adjusted_means_are_two_way_least_squares(votes):
    systems, keep = np.arange(90) % 3, ~np.isnan(votes[0])
    design = np.column_stack([np.eye(3)[systems][:, 1:], np.eye(30)[GROUPS][:, np.unique(GROUPS[keep])]])
    oracle = sm.OLS(votes[0, keep], design[keep]).fit(
        cov_type="cluster", cov_kwds={"groups": GROUPS[keep], "use_correction": False}
    )
    fit = SystemScores(samples(votes[0], systems, GROUPS), [[0, 1, 2]])
    assert fit.score(0).value == pytest.approx(oracle.params[2:].mean())
    for system in (1, 2):
        found = fit.difference(system, 0, fit)
        assert found.value == pytest.approx(oracle.params[system - 1])
        assert found.se * np.sqrt(found.df / (found.df + 1)) == pytest.approx(oracle.bse[system - 1])
    assert linked_sets(fit.samples) == [[0, 1, 2]]
    assert linked_sets(samples(votes[0], systems, np.arange(90))) == []


def test_correlations(votes):
    a, b = votes[:2]
    assert spearman(a, b, GROUPS).value == pytest.approx(stats.spearmanr(a, b, nan_policy="omit").statistic)
    frame = pd.DataFrame({"a": a, "b": b, "s": np.arange(90) % 3}).dropna()
    assert rho_within(a, b, np.arange(90) % 85) is None
    ranks = frame[["a", "b"]].rank()
    assert rho_within(a, b, np.arange(90) % 3) == pytest.approx(
        (ranks - ranks.groupby(frame.s).transform("mean")).corr().a.b
    )


def test_effective_judges(rng):
    noise = rng.normal(size=(3, 5000))
    assert effective_judges(noise) == pytest.approx(3, abs=0.15)
    assert effective_judges(noise[[0, 0, 0]]) == pytest.approx(1)
    assert effective_judges(noise[[0, 0, 1]]) == pytest.approx(9 / 5, abs=0.1)


def test_the_causes_of_disagreement(rng):
    truth = rng.normal(0, 2, 500)
    assert shares(np.array([truth, truth + 2])).offset == pytest.approx(1)
    assert shares(np.array([truth, truth / 4])).compression > 0.95
    assert shares(np.array([truth, rng.permutation(truth)])).disagreement == pytest.approx(1)
    assert (is_constant(np.array([8.0] * 996 + [7, 9, 9, 9])), is_constant(np.array([8.0] * 9 + [7]))) == (True, False)


def test_the_panels_answer(votes):
    enough = (~np.isnan(votes)).sum(axis=0) > 2
    assert combine(votes, median=True)[enough] == pytest.approx(np.nanmedian(votes[:, enough], axis=0))
    assert combine(votes[::-1], median=False)[enough] == pytest.approx(np.nanmean(votes[:, enough], axis=0))
    assert np.isnan(combine(votes, median=True)[~enough]).all()
    choices = np.array([[0, 0, 2, 1], [0, 1, NAN, 1], [1, 2, NAN, NAN]])
    np.testing.assert_array_equal(majority(choices), [0, NAN, NAN, 1])


def test_prediction_powered_mean(rng):
    from ppi_py import ppi_mean_pointestimate

    people = rng.normal(3, 1, 200)
    panel = people + rng.normal(0.5, 0.6, 200)
    found = corrected_mean(np.where(np.arange(200) < 30, people, NAN), panel, np.arange(200), (-5, 10))
    assert found.estimate.value == pytest.approx(ppi_mean_pointestimate(people[:30], panel[:30], panel[30:]).item())
    assert found.effective_ratings > 40
