"""The headline on odd studies: it says what the data show, and no more."""

import numpy as np
import pytest

import judges
from tests.helpers import task
from tests.scores.studies import by_system, crossed, imported, said


def on_prompts(**prompts):
    systems = np.repeat(list(prompts), [len(own) for own in prompts.values()])
    return systems, np.concatenate([list(own) for own in prompts.values()])


def on_two_dimensions(scores):
    """Import what `scores` gives for each of 60 prompts and two judges."""
    dimensions = {name: {"question": "Is it good?", "scale": [1, 10]} for name in ("grammar", "style")}
    items = [{"item_id": f"n{n}", "system": "A", "topic": f"Topic {n}", "note": f"Note {n}."} for n in range(60)]
    rows = [{"item_id": f"n{n}", "judge_model": judge, **scores(n, judge)} for n in range(60) for judge in "xy"]
    return judges.import_scores(task(dimensions=dimensions), rows, items=items)


def test_leaving_a_system_unscored_is_no_change_of_winner():
    systems, prompts = crossed("AB", 100)
    scores = np.tile(np.where(systems == "A", 8.0, 5) + prompts % 2, (3, 1))
    scores[2, systems == "A"] = np.nan
    result = imported(systems, prompts, scores)
    assert "beyond chance" in result.summary[1]
    assert "B is first" not in said(result)
    assert result["leave_one_out"]["first_system"].to_list() == ["A", None, None, "A"]


@pytest.mark.parametrize(("people_on_a", "disagree"), [(4, True), (8, False), (9, False)])
def test_people_who_put_another_system_first_are_in_the_headline(people_on_a, disagree):
    systems, prompts = crossed("AB", 100)
    imported(systems, prompts, np.where(systems == "A", 8, 6) + prompts % 2)
    ratings = np.where(systems == "A", people_on_a, 8) + prompts % 2
    result = imported(systems, prompts, np.where(prompts < 50, ratings, np.nan), role="human", names=["ann"])
    assert result.summary[0].startswith("By the panel's scores, A ranks first") == disagree
    assert ("on their scale B is clearly ahead of A, with 8.50" in result.summary[1]) == disagree


def test_two_sets_of_systems_with_separate_prompts_are_compared_within_each():
    systems, prompts = on_prompts(A=range(50), B=range(50), C=range(50, 100), D=range(50, 100))
    result = imported(systems, prompts, np.where(np.isin(systems, ["A", "C"]), 8, 3) + prompts % 2)
    assert "outside these sets: A and B; C and D." in result.summary[0]
    assert result["ranking"]["rank"].is_null().all()
    pairs = result["pairs"].filter(dimension="overall")
    tested = pairs.drop_nulls("p_holm").select("system_a", "system_b", "difference", "n", "paired", "reason")
    assert tested.rows() == [("A", "B", 5, 50, True, None), ("C", "D", 5, 50, True, None)]
    assert pairs["reason"].drop_nulls().to_list() == ["different prompts"] * 4


def test_no_lead_is_claimed_where_the_shared_prompts_point_the_other_way():
    systems, prompts = on_prompts(A=[*range(10), *range(100, 200)], B=[*range(10), *range(200, 300)], C=range(100, 300))
    result = imported(systems, prompts, np.where(systems == np.where(prompts < 10, "B", "A"), 8, 5))
    assert by_system(result["ranking"], "rank")["A"] == 1
    pair = result["pairs"].filter(system_a="A", system_b="B", dimension="overall")
    assert pair.select("ci_low", "p_holm", "reason").row(0) == (-3, 1, "reversed on the shared prompts")
    assert "beyond chance" not in said(result)
    assert "lead over B is not established" in result.summary[1]


def test_a_dimension_that_was_never_scored_is_named():
    result = on_two_dimensions(lambda n, judge: {"grammar": 5 + n % 3})
    assert result.summary[0].startswith("No item has a score on style from")


def test_a_first_place_from_one_item_says_so():
    systems, prompts = on_prompts(A=range(100), B=range(100), C=range(1))
    result = imported(systems, prompts, np.select([systems == "A", systems == "B"], [8, 5], 10))
    assert result.summary[0].startswith("C ranks first of 3, with 10.00 on a scale of 1 to 10, from only 1 group,")


def test_a_last_system_with_two_items_does_not_hide_a_clear_lead():
    systems, prompts = on_prompts(A=range(100), B=range(100), C=range(2))
    result = imported(systems, prompts, np.select([systems == "A", systems == "B"], [9, 5], 2))
    assert result.summary[1].startswith("A is clearly ahead of B; the nearest is 4.00 points behind.")
    assert "too few groups to tell whether its lead over C is real" in result.summary[1]


def test_one_more_item_is_singular():
    systems, prompts = crossed("AB", 46)
    assert "About 1 more item per" in imported(systems, prompts, np.where(systems == "A", 9, 8.5)).summary[1]


def test_dimensions_that_differ_in_agreement_are_named():
    result = on_two_dimensions(
        lambda n, judge: {"grammar": 2 + n % 8, "style": 1 + (n if judge == "x" else n // 6) % 10}
    )
    assert "They agree well on grammar. On style, the main cause of low agreement is real disagreement" in said(result)


def test_with_every_item_rated_there_is_nothing_to_correct():
    systems, prompts = crossed("AB", 40)
    imported(systems, prompts, 5 + prompts % 3)
    result = imported(systems, prompts, 5 + prompts % 3, role="human", names=["ann"])
    assert "are those of the 80 rated items, with no correction" in said(result)
