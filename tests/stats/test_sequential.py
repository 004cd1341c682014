"""The rule that drops systems early."""

from itertools import product

import numpy as np
import pytest

from benchmarks import settling
from benchmarks.scenarios import SCENARIOS
from judges.stats.sequential import Elimination
from tests.helpers import DATA, needs_data


def look(elimination, lowest, highest=None):
    """Show it tables with a row per system and a column per group. NaN is no item."""
    lowest = np.array(lowest, dtype=float)
    highest = lowest if highest is None else np.array(highest, dtype=float)
    systems, groups = np.nonzero(~np.isnan(lowest))
    return elimination.look(lowest[systems, groups], highest[systems, groups], systems, groups)


def evidence(first, second):
    elimination = Elimination(2, (1, 10))
    look(elimination, [first, second])
    return np.exp(elimination.log_evidence()[0, 1])


def test_the_e_value_is_that_of_the_method_s_authors():
    """The values are from confseq's `diversified_betting_mart`, on (lead + 1) / 2 with m = 0.5, theta = 1,
    trunc_scale = 1, constant bets of 2 * STAKES and the weights PURSES."""
    scores = np.array([[9, 8, 10, 7, 9, 1, 10, 9, 8, 9, 10, 10], [7, 8, 4, 8, 5, 10, 1, 6, 6, 7, 3, 9]])
    elimination = Elimination(2, (1, 10))
    for start, stop, expected in [(0, 5, 2.0311517008995743), (5, 6, 0.4769483468096392), (6, 12, 1.1619370473216108)]:
        look(elimination, scores[:, start:stop])
        assert np.exp(elimination.log_evidence()[0, 1]) == pytest.approx(expected, rel=1e-12)


def test_the_e_value_averages_exactly_one_between_equals_however_skewed():
    chance = {9: 0.9, 2: 0.1}
    outcomes = product(chance, repeat=7)
    mean = sum(np.prod([chance[score] for score in scores]) * evidence(scores, [8.3] * 7) for scores in outcomes)
    assert mean == pytest.approx(1, rel=1e-12)


@pytest.mark.parametrize(("systems", "groups"), [(2, 6), (10, 9)])
def test_more_rivals_need_more_evidence(systems, groups):
    """A lead of the whole scale nearly doubles the boldest purse, which is half the wealth. The bars are 20 and 180."""
    elimination = Elimination(systems, (1, 10))
    one_group = [[10]] + [[1]] * (systems - 1)
    dropped = [look(elimination, one_group) for _ in range(groups)]
    assert dropped == [[]] * (groups - 1) + [list(range(1, systems))]


def test_a_missing_answer_counts_against_the_system_that_would_win_by_it():
    unknown_low = [[6] * 300, [8, 8, 1] * 100]
    unknown_high = [[6] * 300, [8, 8, 10] * 100]
    assert look(Elimination(2, (1, 10)), unknown_low, unknown_high) == []
    assert look(Elimination(2, (1, 10)), unknown_high) == [0]


def test_a_group_counts_once_however_many_samples_it_has():
    systems = np.array([0] * 31 + [1] * 31)
    scores = np.where(systems == 0, 9.0, 5.0)
    elimination = Elimination(2, (1, 10))
    elimination.look(scores, scores, systems, np.zeros(62, dtype=int))
    assert np.exp(elimination.log_evidence()[0, 1]) == pytest.approx(evidence([9], [5]))


def test_systems_that_beat_each_other_in_a_circle_all_stay():
    circle = np.tile([[10, np.nan, 1], [1, 10, np.nan], [np.nan, 1, 10]], 20)
    assert look(Elimination(3, (1, 10)), circle) == []


@pytest.mark.parametrize("steady", [8.5, 8.3])
def test_a_steady_system_is_not_dropped_for_a_brittle_one(steady):
    assert settling.steady_against_brittle(steady, runs=100, groups=300) <= 0.05


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_best_system_is_kept_in_each_hard_scenario(scenario):
    lost, used = settling.in_scenario(scenario, systems=2, gap=0, runs=300, groups=400)
    assert lost <= 0.05
    lost, used = settling.in_scenario(scenario, systems=5, gap=0.3, runs=20, groups=400)
    assert lost <= 0.05
    assert used < 1  # the rule does drop the worse systems here


@needs_data
def test_a_thousand_real_prompts_take_at_most_35_percent_of_the_calls():
    lost, used = settling.resampled(*settling.fables(DATA), prompts=1000, runs=40)
    assert lost <= 0.05
    assert used <= 0.35
