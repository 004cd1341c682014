"""In which direction, and on which systems and slices, the panel strays from the people."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import judges
from benchmarks.people import hanna
from tests.helpers import DATA, needs_data, notes, task
from tests.scores.studies import said

ROWS = pl.DataFrame(notes(80, "abcd")).with_columns(kind=pl.Series(np.repeat(["poem", "tale", "memo", "joke"], 80)))
SYSTEM, KIND = ROWS["system"].to_numpy(), ROWS["kind"].to_numpy()
NOISE = np.random.default_rng(0).normal(size=(3, len(ROWS)))
QUALITY = np.tile([4.5, 5, 4, 5.5], 80) + 0.8 * NOISE[0]
RATINGS = QUALITY + 0.4 * NOISE[1]
SEEN = QUALITY + 0.4 * NOISE[2]


def study(scores, ratings=RATINGS, **options):
    judges.import_scores(task(), ROWS.select("item_id", grammar=np.clip(scores, 1, 10)), items=ROWS, name="m")
    return rate(ratings, **options)


def rate(ratings, **options):
    rated = ROWS.select("item_id", grammar=ratings).drop_nans()
    return judges.import_scores("notes", rated, role="human", name="ann", **options)


def named(result):
    return dict(result["straying"].drop_nulls(["by", "strays"]).select("value", "strays").rows())


def test_leniency_is_a_direction_and_names_no_system():
    result = study(SEEN + 1)
    of_all = result["straying"].row(0, named=True)
    assert (of_all["offset"], of_all["strays"]) == (pytest.approx(np.mean(SEEN + 1 - RATINGS)), "higher")
    assert f"On average, the panel scores {of_all['offset']:.2f} points higher than the people" in said(result)
    assert named(result) == {}


def test_one_overrated_system_is_named_and_does_not_make_the_others_look_underrated():
    scores = np.clip(SEEN - 1 + 2 * (SYSTEM == "b"), 1, 10)
    result = study(scores)
    gaps = scores - RATINGS
    excess = gaps[SYSTEM == "b"].mean() - gaps[SYSTEM != "b"].mean()
    assert named(result) == {"b": "higher"}
    assert result["straying"].filter(value="b")["excess"].item() == pytest.approx(excess)
    sentence = f"the panel overrates b (by {excess:.2f} points)."
    assert sentence in said(result)
    judges.report()
    assert sentence in Path("outputs/report.html").read_text(encoding="utf-8")


def test_a_slice_is_named():
    study(SEEN - (KIND == "poem"))
    result = judges.report(by="kind")
    assert named(result) == {"poem": "lower"}
    assert "underrates items whose kind is poem" in said(result)


def test_a_panel_that_uses_less_of_the_scale_is_not_said_to_favour_poor_systems():
    result = study(5 + (SEEN - 5) / 3)
    assert result["straying"].filter(value="c")["excess_low"].item() > 0
    assert named(result) == {}
    assert "but noisy ratings or its use of the scale could explain that" in said(result)


def test_ratings_on_another_scale_give_a_direction_for_a_system_and_no_points():
    result = study(SEEN + 1.5 * (SYSTEM == "b"), (RATINGS - RATINGS.mean()) / RATINGS.std(), scale="z")
    assert named(result) == {"b": "higher"}
    assert result["straying"]["offset"].count() + result["straying"]["excess"].count() == 0
    assert "overrates b." in said(result)
    assert "On average" not in said(result)


@pytest.mark.parametrize("scale", [None, "z"])
def test_items_that_were_rated_for_their_high_scores_say_nothing(scale):
    result = study(SEEN, np.where(SEEN > 5.3, RATINGS, np.nan), scale=scale)
    assert "straying" not in result
    assert "no random sample" in said(result)


def test_disputed_items_and_the_rubric_s_examples_are_left_out():
    example = ROWS.row(0, named=True)
    rubric = task(examples=[{"topic": example["topic"], "note": example["note"], "answers": {"grammar": 5}}])
    apart = np.arange(len(ROWS)) >= 300
    judges.import_scores(rubric, ROWS.with_columns(grammar=np.where(apart, 10, SEEN)), name="other", role="baseline")
    judges.import_scores(rubric, ROWS.with_columns(grammar=SEEN), name="m")
    disputed = judges.review("notes", disputed=True, sample=20, format="csv")["sheet"]
    assert set(disputed["note"]) == set(ROWS["note"].filter(apart))
    of_all = rate(np.where(apart, 1, RATINGS))["straying"].row(0, named=True)
    assert (of_all["n"], of_all["offset"]) == (299, pytest.approx(np.mean((SEEN - RATINGS)[1:300])))


def test_where_people_rated_one_of_two_dimensions_that_one_is_tested():
    two = task(dimensions={name: {"question": "?", "scale": [1, 10]} for name in ("grammar", "style")})
    judges.import_scores(two, ROWS.with_columns(grammar=SEEN + 2 * (SYSTEM == "c"), style=5), name="m")
    result = rate(RATINGS)
    assert (set(result["straying"]["dimension"]), named(result)) == ({"grammar"}, {"c": "higher"})
    assert "points higher on grammar" in said(result)


def test_with_few_ratings_silence_is_no_all_clear():
    assert "with about 8 rated items each, even a large gap could be missed" in said(
        study(SEEN, np.where(np.arange(len(ROWS)) < 32, RATINGS, np.nan))
    )


@needs_data
def test_hanna():
    hanna(DATA, "outputs")
    result = judges.report()
    offsets = result["people"].filter(judge="panel").select("dimension", "offset").rows()
    assert dict(result["straying"].filter(value="all").select("dimension", "offset").rows()) == pytest.approx(
        dict(offsets)
    )
    assert "0.16 points lower than the people (95% interval -0.21 to -0.11), and 0.93 points lower on coh" in said(
        result
    )
    assert "the panel is harshest to CTRL (by 0.31 points), but noisy ratings" in said(result)
