"""The people's ratings in an export."""

import pytest

import judges
from tests.helpers import TASK, notes, task

ROWS = notes(2)
EXAMPLE = {"topic": ROWS[0]["topic"], "note": ROWS[0]["note"], "answers": {"grammar": 5}}


def test_people_s_means_and_choices_come_last():
    dimensions = TASK["dimensions"] | {
        "style": {"question": "?", "scale": [1, 10]},
        "tone": {"question": "?", "choices": {"warm": "w", "cold": "c"}},
    }
    scored = [row | {"grammar": 5, "style": 5, "tone": "warm"} for row in ROWS]
    judges.import_scores(task(dimensions=dimensions), scored, name="m")
    before = judges.export("notes", "rows.jsonl")["rows"].columns
    ratings = [("a0", "ann", 2, 4, "cold"), ("a0", "bo", 3, 7, "cold"), ("b0", "ann", 9, None, "warm")]
    columns = ("item_id", "rater", "grammar", "style", "tone")
    judges.import_scores("notes", [dict(zip(columns, each, strict=True)) for each in ratings], role="human")
    rows = judges.export("notes", "rows.jsonl")["rows"]
    added = ["people_grammar", "people_style", "people_tone", "people_overall"]
    assert rows.columns == before + added
    assert rows.select(added).rows() == [(2.5, 5.5, "cold", 4), (9, None, "warm", None), *[(None,) * 4] * 2]
    assert judges.export("notes", "far.csv", where="overall - people_overall >= 1")["rows"]["item_id"].to_list() == [
        "a0"
    ]


@pytest.mark.parametrize(("scale", "rating"), [(None, 7), ("z", -0.5)])
def test_a_rating_of_one_of_the_rubric_s_examples_is_exported_on_any_scale(scale, rating):
    judges.import_scores(task(examples=[EXAMPLE]), [row | {"grammar": 5} for row in ROWS], name="m")
    judges.import_scores("notes", [{"item_id": "a0", "grammar": rating}], role="human", name="ann", scale=scale)
    rows = judges.export("notes", "rows.jsonl")["rows"]
    assert rows.select("people_grammar", "people_overall").rows() == [(rating, rating), *[(None, None)] * 3]
