"""A judge with no vote that is asked about only a `sample` of the items."""

from collections import Counter

import pytest

import judges
from tests.helpers import TASK, notes


def checked(server, size=20):
    return [server.entry("m"), server.entry("n", role="specialist", sample=size)]


def topics(server, model):
    return Counter(asked.blocks["Topic"] for asked in server.asked if asked.model == model)


def test_it_is_asked_about_whole_groups_from_all_over_the_file(server):
    rows = notes(100, "abc")
    assert judges.run(TASK, rows, judge=checked(server), dry_run=True)["estimate"]["calls"].to_list() == [300, 18]
    result = judges.run(TASK, rows, judge=checked(server))
    assert list(topics(server, "n").values()) == [3] * 6
    assert max(int(topic.split()[1]) for topic in topics(server, "n")) > 50
    assert (result.status, result["ranking"]["n"].to_list()) == (0, [100] * 3)
    assert result["baselines"]["n"].unique().to_list() == [18]
    assert judges.run("notes")["calls"]["new"].sum() == 0


def test_further_items_leave_most_of_the_sample_as_it_is(server):
    judges.run(TASK, notes(100), judge=checked(server))
    assert judges.run("notes", notes(110)[::-1])["calls"]["new"][1] <= 4


def test_a_small_run_is_checked_in_full_and_a_large_group_in_part(server):
    judges.run(TASK, notes(3), judge=checked(server))
    assert topics(server, "n") == topics(server, "m")
    assert judges.run(TASK, notes(3), judge=checked(server, 1), study="other")["calls"]["new"].to_list() == [6, 1]


def test_in_pairs_it_compares_within_the_drawn_groups(serve):
    server = serve(lambda _: {"preference": "tie", "explanation": ["They are alike."]})
    result = judges.compare(TASK, notes(30, "abc"), judge=checked(server, 6))
    assert (result.status, list(topics(server, "n").values())) == (0, [6, 6])


def test_a_voter_cannot_have_one(server):
    with pytest.raises(judges.InputError, match="m votes, so it must be asked about every item"):
        judges.run(TASK, notes(), judge=[server.entry("m", sample=2)])
