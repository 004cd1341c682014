"""A filter's account, against independent libraries and a known truth."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import precision_score, recall_score
from statsmodels.stats.proportion import proportion_confint

from benchmarks.filtering import covered
from judges.filtering.cut import Rule
from judges.stats import sieve

RNG = np.random.default_rng(0)
SCORES = RNG.normal(5, 1, 20_000)
PREDICTED = SCORES + RNG.normal(0, 2, len(SCORES))


def test_precision_recall_and_the_test_are_the_usual_ones():
    scores, predicted = SCORES[:200], PREDICTED[:200]
    credit, kept = sieve.among_the_best(scores, np.zeros(200, int), 0.25), predicted > 6
    assert credit.tolist() == (scores > np.quantile(scores, 0.75)).tolist()
    for ours, theirs, trials in ((sieve.precision, precision_score, kept.sum()), (sieve.recall, recall_score, 50)):
        interval = proportion_confint(credit[kept].sum(), trials, method="wilson")
        assert ours(credit, kept) == pytest.approx((theirs(credit, kept), *interval))
    usual = spearmanr(predicted, scores, alternative="greater")
    assert sieve.beyond_chance(predicted, scores, np.zeros(200, int)) == pytest.approx(tuple(usual))


def test_ties_at_the_cut_share_the_room_and_each_stratum_has_its_own():
    credit = sieve.among_the_best(np.array([9.0, 5, 5, 1, 2, 1, np.nan]), np.array([0, 0, 0, 0, 1, 1, 1]), 0.5)
    assert credit[:6].tolist() == [1, 0.5, 0.5, 0, 1, 0]


def test_knowing_only_the_system_gains_nothing_within_systems():
    systems = np.arange(2000) % 4
    scores = SCORES[:2000] + systems
    assert sieve.gain_within(scores, systems > 1, systems, (0, 20))[0] == pytest.approx(0)
    assert sieve.beyond_chance(systems + RNG.random(2000), scores, systems)[1] > 0.025


def test_the_intervals_hold_the_truth_where_the_panel_fails_on_the_worst_rows():
    rows = pl.DataFrame({"score": SCORES.round(), "predicted": PREDICTED, "system": 0, "fails": SCORES < 3.8})
    assert covered(rows, (1, 10), Rule(0.3), False, 500, 150).min() >= 0.93
