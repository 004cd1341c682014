"""Finding the items and the pairs on which the panel and people differ, in real browsers."""

import numpy as np
import pytest

import judges
from benchmarks.people import hanna
from tests.helpers import DATA, TASK, needs_data, notes, task
from tests.reporting.reading import filtered, options, rows_of, section, shown, unfolded

TONE = {"tone": {"question": "What is its tone?", "choices": {"warm": "kind", "cold": "curt"}}}
STYLE = {"style": {"question": "Is it well put?", "scale": [1, 10]}}


def scored(name, answers, **settings):
    """Imports one rater's answers, by item."""
    rows = [{"item_id": item_id, **given} for item_id, given in answers.items()]
    judges.import_scores("task.yaml", rows, name=name, **settings)


def on(dimension, **answers):
    return {item_id: {dimension: answer} for item_id, answer in answers.items()}


def test_the_furthest_come_first_with_the_peoples_mean_and_notes(report):
    task()
    scored("m", on("grammar", a0=5, b0=5, a1=9, b1=2, a2=5, b2=3), items=notes())
    scored("n", on("grammar", a0=5, b0=5, a1=9, b1=2, a2=5, b2=7))
    scored(
        "ana", on("grammar", a0=6, b0=5, a1=5) | {"b1": {"grammar": 9, "comment": "A <b>fine</b> one."}}, role="human"
    )
    scored("ion", on("grammar", b1=8), role="human")
    items = section(report(), "notes/items")
    assert options(items, "order")[0] == "Furthest from the people first"
    assert shown(items) == ["b1", "a1", "a0", "b0", "b2", "a2"]  # the unrated follow, most disputed first
    entry = unfolded(items, "b1")
    assert entry.locator(".figures").inner_text() == "score 2.00 · people 8.50 · voters' gap 0"
    assert list(rows_of(entry).items())[-2:] == [("panel (median)", ["2"]), ("people (mean)", ["8.5"])]
    assert entry.locator("h4:text('ana (person)') + .reason").inner_text() == "grammar: A <b>fine</b> one."
    assert "people (mean)" not in rows_of(unfolded(items, "a2"))
    assert {value: filtered(items, "people", value) for value in options(items, "people")[1:]} == {
        "rated": ["b1", "a1", "a0", "b0"],
        "the panel is higher": ["a1"],
        "the panel is lower": ["b1"],
        "close": ["a0", "b0"],
    }


@pytest.mark.parametrize(("scale", "unit"), [("z", 0.25), ("0-100", 10)])
def test_ratings_on_another_scale_are_compared_by_percentile(report, scale, unit):
    task()
    ids = [row["item_id"] for row in notes(5)]
    scored("m", {item_id: {"grammar": n + 1} for n, item_id in enumerate(ids)}, items=notes(5))
    places = [9, 1, 2, 3, 4, 0, 5, 6, 7, 8]
    rated = {item_id: {"overall": place * unit, "comment": "Hm."} for item_id, place in zip(ids, places, strict=True)}
    scored("ana", rated, role="human", scale=scale)
    items = section(report(), "notes/items")
    assert shown(items)[:2] == ["a0", "b2"]
    entry, top = unfolded(items, "a0"), f"{9 * unit:g}"
    figures = f"score 1.00 · people {top} (scale {scale}) · percentile: panel 5, people 95"
    assert entry.locator(".figures").inner_text() == figures
    assert rows_of(entry) == {
        "m": ["1", "1"],
        f"ana (person, scale {scale})": ["–", top],
        "panel (median)": ["1", "1"],
        f"people (mean, scale {scale})": ["–", top],
    }
    assert entry.locator(".reason").all_inner_texts() == ["overall: Hm."]
    assert filtered(items, "people", "the panel is lower") == ["a0"]
    assert filtered(items, "people", "the panel is higher") == ["b2"]
    assert len(filtered(items, "people", "close")) == 8


def test_people_who_answered_only_some_dimensions_are_compared_on_those(report):
    task(dimensions=TASK["dimensions"] | STYLE | TONE)
    scored("m", {row["item_id"]: {"grammar": 9, "style": 1, "tone": "warm"} for row in notes()}, items=notes())
    whole = {"grammar": 9, "style": 1, "tone": "cold"}
    scored("ana", {"a0": {"grammar": 9}, "b0": whole, "a1": {"style": 5}}, role="human")
    items = section(report(), "notes/items")
    assert items.locator(".figures").all_inner_texts()[:3] == [
        "score 5.00 · style: panel 1, people 5",
        "score 5.00 · grammar: panel 9, people 9",
        "score 5.00 · people 5.00 · tone: panel warm, people cold",
    ]
    assert filtered(items, "people", "the panel differs on tone") == ["b0"]
    assert filtered(items, "people", "close") == ["a0"]


def test_with_choices_alone_those_that_differ_come_first(report):
    task(dimensions=TONE)
    scored("m", on("tone", a0="warm", b0="warm", a1="cold"), items=notes())
    scored("ana", on("tone", a0="warm", a1="warm", b2="cold"), role="human")
    items = section(report(), "notes/items")
    assert filtered(items, "people", "rated") == ["a1", "a0", "b2"]
    assert options(items, "people") == ["All", "close", "rated", "the panel differs on tone"]
    assert filtered(items, "people", "close") == ["a0"]


def test_without_a_panel_there_is_no_distance(report):
    task()
    scored("ana", on("grammar", a0=5, b0=3), items=notes(), role="human")
    items = section(report(), "notes/items")
    assert (options(items, "order")[0], options(items, "people")) == ("Lowest score first", ["All", "rated"])


def test_pairs_are_ordered_and_filtered_by_the_peoples_verdicts(report):
    def verdict(first, second, said, **more):
        return {"first": first, "second": second, "verdict": said, **more}

    a_wins = [
        each for n in "0123" for each in (verdict(f"a{n}", f"b{n}", "first"), verdict(f"b{n}", f"a{n}", "second"))
    ]
    judges.import_scores(task(), a_wins, items=notes(5), name="m", pairs=True)
    theirs = [verdict("a0", "b0", "first"), verdict("a1", "b1", "tie"), verdict("a4", "b4", "first")]
    theirs.append(verdict("b2", "a2", "first", comment="Shorter."))
    judges.import_scores("notes", theirs, name="ana", role="human", pairs=True)
    pairs = section(report(), "notes/pairs")
    assert shown(pairs) == [f"a{n} vs b{n}" for n in "21043"]
    entry = unfolded(pairs, "a2 vs b2")
    assert entry.locator(".figures").inner_text() == "A wins · preference 1.00 · people 0.00 (B wins)"
    assert (rows_of(entry)["panel"], rows_of(entry)["people (mean)"]) == (["", "", "1.00"], ["", "", "0.00"])
    assert entry.locator(".reason").inner_text() == "B shown first: Shorter."
    for value, groups in {"rated": "2104", "opposite winners": "2", "a tie against a win": "1"}.items():
        assert filtered(pairs, "people", value) == [f"a{n} vs b{n}" for n in groups]


@pytest.mark.parametrize(("rated", "sure"), [(30, 30), (6000, 2500)])
def test_in_a_large_study_the_rated_and_the_furthest_have_a_place(report, rated, sure):
    task()
    rows = notes(3500)
    ids = [row["item_id"] for row in rows]
    scored("m", {item_id: {"grammar": 10} for item_id in ids}, items=rows)
    furthest_first = ids[::-1][:rated]
    scored("ana", {item_id: {"grammar": 1 + n / 1000} for n, item_id in enumerate(furthest_first)}, role="human")
    items = section(report(), "notes/items")
    assert "This page holds 5,000 of 7,000 items." in items.inner_text()
    assert shown(items) == furthest_first[:20]
    held = set(items.locator("script").evaluate("data => JSON.parse(data.textContent).items.map(item => item.id)"))
    assert held >= set(furthest_first[:sure])
    assert held - set(furthest_first)


@needs_data
def test_on_hanna_the_worst_disagreement_comes_first(report):
    ratings = hanna(DATA, "outputs")
    panel = np.nanmedian([ratings.scores[label] for label in ratings.voters], axis=0)
    people = np.mean([ratings.scores[label] for label in ratings.members("human")], axis=0)
    worst = np.argmax(np.abs((panel - people).mean(axis=1)))
    assert shown(section(report(), "hanna/items"))[0] == ratings.ids[worst]
