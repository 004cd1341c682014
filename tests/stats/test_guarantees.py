"""Quick, seeded versions of the simulations in benchmarks/."""

from benchmarks import coverage, people
from tests.helpers import DATA, needs_data


def test_intervals_cover():
    assert 0.93 <= coverage.rankings("ordinary", runs=200)["scores"] <= 0.97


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
