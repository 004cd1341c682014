"""Quick, seeded versions of the simulations in benchmarks/."""

import numpy as np

from benchmarks import coverage, people, settling
from judges.stats.sequential import beaten, looks
from tests.helpers import DATA, needs_data


def test_intervals_cover():
    assert 0.93 <= coverage.rankings("ordinary", runs=200)["scores"] <= 0.97


def test_looking_again_and_again_rarely_drops_an_equal():
    rng = np.random.default_rng(0)
    tables = np.round(rng.normal(6, 1, (300, 2, 400)))
    assert np.mean([any(0 in beaten(table[:, :seen], [0, 1]) for seen in looks(400)) for table in tables]) <= 0.05


@needs_data
def test_settling_saves_half_the_calls_on_real_scores():
    for table in settling.real_tables(DATA).values():
        share, lost = settling.replay(table, orders=40)
        assert (share <= 0.5, lost <= 0.05) == (True, True)


@needs_data
def test_corrected_intervals_cover_and_are_narrower_on_hanna():
    found = people.corrected(people.hanna(DATA), draws=40)
    assert found["coverage"] >= 0.93
    assert found["width_against_ratings_alone"] < 1


@needs_data
def test_aggregates_against_people_on_hanna():
    found = people.aggregates(people.hanna(DATA))
    assert [round(found[name], 2) for name in ("best single judge", "median")] == [0.43, 0.46]
    assert round(found["mean"], 3) == 0.485
