"""The statistics behind the choice of a panel."""

import numpy as np
import pytest
from scipy.stats import pearsonr, ttest_1samp
from statsmodels.stats.multitest import multipletests

from benchmarks.selection import stated_and_fresh
from judges.stats.aggregate import combine, majority
from judges.stats.alt_test import alt_test
from judges.stats.plans import Accuracy, Correlation, PairVotes
from judges.stats.selection import PlanKind, Search


def test_a_whole_weight_is_as_many_votes():
    votes = np.random.default_rng(0).integers(0, 4, (4, 300)).astype(float)
    weights = [1, 3, 2, 2]
    repeated = np.repeat(votes, weights, axis=0)
    np.testing.assert_allclose(combine(votes, True, weights), np.median(repeated, axis=0))
    np.testing.assert_allclose(combine(votes, False, weights), repeated.mean(axis=0))
    np.testing.assert_array_equal(majority(votes, weights=weights), majority(repeated))
    assert combine(np.array([[2.0], [np.nan], [8.0]]), False, [1, 5, 3]) == [6.5]


def test_the_correlation_and_its_interval_are_close_to_scipy_s():
    rng = np.random.default_rng(0)
    theirs = rng.normal(size=2000)
    ours = theirs + rng.normal(size=2000)
    measure = Correlation(theirs, lambda answers: answers[:, 0])
    found, expected = measure.estimate(measure.marks(ours[:, None]), np.arange(2000)), pearsonr(ours, theirs)
    assert found.value == pytest.approx(expected.statistic)
    assert found.interval() == pytest.approx(tuple(expected.confidence_interval()), abs=0.002)


def test_the_search_gets_past_two_voters_who_only_tie():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 1500).astype(float)
    given = np.array([np.where(rng.random(1500) < right, truth, 1 - truth) for right in (0.8, 0.8, 0.8, 0.5, 0.5, 0.3)])
    votes = PairVotes(given)
    votes.fewest_primaries = 2
    search = Search(votes, Accuracy(truth[:, None], [True]), np.ones(6), np.arange(1500), 0.02)
    assert search.plans[PlanKind.SUBSET].primaries == (0, 1, 2)
    assert search.agreement[PlanKind.CASCADE].value == pytest.approx(0.896, abs=0.02)
    assert search.cost(search.plans[PlanKind.CASCADE]) == pytest.approx(2.32, abs=0.05)
    assert 5 not in search.plans[PlanKind.WEIGHTED].primaries


@pytest.mark.parametrize(("of_pairs", "chance"), [(False, 0), (True, 0.5)])
def test_the_best_of_thirty_judges_of_noise_is_stated_as_chance(of_pairs, chance):
    stated, low, high, _ = np.transpose([stated_and_fresh(seed, 30, 100, 0, of_pairs) for seed in range(15)])
    assert np.sum((low <= chance) & (chance <= high)) >= 13
    assert stated.mean() < chance + 0.12


@pytest.mark.parametrize("nominal", [True, False])
def test_the_alternative_annotator_test_follows_the_paper_s_steps(nominal):
    rng = np.random.default_rng(1)
    truth = rng.integers(1, 4, 150)
    judge, *people = (np.round(truth + rng.normal(0, noise, 150)) for noise in (0.7, 0.3, 0.5, 0.6, 0.7, 1.0, 1.3))
    people = np.where(rng.random((6, 150)) < 0.3, np.nan, people)
    p_values, advantages = [], []
    for left_out in range(6):
        wins = []
        for item in range(150):
            rest = [label for n, label in enumerate(people[:, item]) if n != left_out and not np.isnan(label)]
            if rest and not np.isnan(people[left_out, item]):
                ours, theirs = (
                    np.mean(np.equal(rest, label)) if nominal else -np.sqrt(np.mean(np.subtract(rest, label) ** 2))
                    for label in (judge[item], people[left_out, item])
                )
                wins.append((int(ours >= theirs), int(theirs >= ours)))
        p_values.append(ttest_1samp([theirs - ours for ours, theirs in wins], 0.15, alternative="less").pvalue)
        advantages.append(np.mean([ours for ours, _ in wins]))
    rate = multipletests(p_values, 0.05, "fdr_by")[0].mean()
    found = alt_test(judge, people, nominal, 0.15)
    assert 0 < rate < 1
    assert (found.winning_rate, found.advantage) == pytest.approx((rate, np.mean(advantages)))
