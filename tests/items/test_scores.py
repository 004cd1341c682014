"""No imported score is dropped, or put on another item, in silence."""

import gzip
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import judges
from judges import InputError
from judges.importing.source import Source
from judges.items.read_options import ReadOptions
from judges.items.reading import read_items
from judges.spec.task import Task
from tests.helpers import TASK
from tests.importing import matched

NOTES = Task(**TASK)
TEXTS = [f"Țestoasa said “number {n}”, and left." for n in range(6)]
ITEMS = [{"id": n, "system": "a", "topic": f"Topic {n}", "note": text} for n, text in enumerate(TEXTS)]


def with_dimensions(**dimensions):
    return Task(**TASK | {"dimensions": {name: {"question": "?"} | kind for name, kind in dimensions.items()}})


def placed(source, task=NOTES, items=None, name="j", **reading):
    known = read_items(task, items, ReadOptions()) if items else None
    by_rater = matched(task, Source(source, ReadOptions(**reading), name=name), known)
    return {key: answers for own in by_rater.values() for key, answers in own.items()}


def saved(text):
    Path("f.csv").write_text(text, encoding="utf-8")
    return "f.csv"


def test_rows_with_no_valid_score_are_counted_aloud(caplog):
    text = "id,grammar,error\n1,4,\n2,9,False\n3,,timeout\n4,0,timeout\n5,,\n"
    assert placed(saved(text)) == {"1": [4], "2": [9]}
    assert "2 rows with a failed call (line 4, line 5)" in caplog.text
    assert "1 row with no score (line 6)" in caplog.text


@pytest.mark.parametrize("own_id", [lambda n: 5 - n, lambda n: n + 1, lambda n: f"task-{n}"])
def test_ratings_with_a_tools_own_ids_are_matched_by_text(own_id, caplog):
    rows = [{"id": own_id(n), "note": f" {text}\n", "grammar": n + 1} for n, text in enumerate(TEXTS)]
    assert placed(rows, items=ITEMS) == {str(n): [n + 1] for n in range(6)}
    assert "matched by their texts" in caplog.text


def test_ratings_with_no_ids_are_matched_by_text_unless_that_is_ambiguous():
    assert placed([{"note": TEXTS[2], "grammar": 7}], items=ITEMS) == {"2": [7]}
    twins = [ITEMS[0], ITEMS[0] | {"id": 1, "system": "b"}]
    assert placed([{"note": TEXTS[0], "system": "b", "grammar": 7}], items=twins) == {"1": [7]}
    with pytest.raises(InputError, match="row 0: 2 items have this text"):
        placed([{"note": TEXTS[0], "grammar": 7}], items=twins)


@pytest.mark.parametrize(
    ("column", "text"), [("note", TEXTS[4]), ("note", "Something else."), ("note", "Другой"), ("topic", "Topic 4")]
)
def test_a_row_whose_text_is_not_its_items_is_refused(column, text):
    rows = [item | {"grammar": 5} for item in ITEMS]
    rows[1][column] = text
    with pytest.raises(InputError, match=f"row 1: its '{column}' is not that of the item '1'"):
        placed(rows, items=ITEMS)


@pytest.mark.parametrize("text", ['Testoasa said "number 1", and left', "?estoasa said ?number 1?, and left.", "Țes…"])
def test_a_text_that_a_spreadsheet_damaged_is_still_its_items(text):
    assert placed([{"id": 1, "note": text, "topic": "t-1", "grammar": 5}], items=ITEMS) == {"1": [5]}


def test_a_system_column_of_an_unknown_name_is_pointed_out(caplog):
    placed(saved("id,writer,grammar\n1,x,5\n2,y,6\n"))
    assert "If another column (writer) names the systems" in caplog.text


def test_infinity_is_no_gap():
    Path("f.jsonl").write_text('{"id": 1, "grammar": 5}\n{"id": 2, "grammar": Infinity}\n')
    with pytest.raises(InputError, match="line 2, grammar: 'Infinity'"):
        placed("f.jsonl")


def test_a_file_with_some_of_the_dimensions(caplog):
    task = with_dimensions(grammar={"scale": [1, 5]}, style={"scale": [1, 5]})
    assert placed(saved("id,grammar,styles\n1,5,2\n"), task) == {"1": [5, None]}
    assert "no column 'style', and its column 'styles' is not read" in caplog.text


@pytest.mark.parametrize("labels", [(True, False), ("TRUE", "false"), ("Yes", "no"), (1, 0)])
def test_true_and_false(labels):
    task = with_dimensions(a={"scale": [0, 1]}, b={"choices": {"no": "It is not", "yes": "It is"}})
    rows = [{"id": n, "a": label, "b": label} for n, label in enumerate(labels)]
    assert placed(rows, task) == {"0": [1, "yes"], "1": [0, "no"]}


def test_true_is_no_point_of_a_longer_scale_and_none_may_be_a_choice():
    with pytest.raises(InputError, match="True is not a number from 1 to 10"):
        placed([{"id": 1, "grammar": True}])
    task = with_dimensions(harm={"choices": {"none": "No harm", "some": "Some harm"}})
    assert placed([{"id": 1, "harm": "None"}], task) == {"1": ["none"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,grammar\n0,85\n1,7\n2,60\n3,9\n", "another scale"),
        ("id,who,grammar\n0,x,5\n0,y,6\n1,x,5\n1,y,6\n", 'If it names raters, pass map={"judge_model"'),
        ("id,grammar\n0,7,5\n1,7\n2,6,5\n3,9\n", "numbers that hold a comma"),
        ("id,grammar\n0,7\n1,7\n002,6\n003,9\n", "Many ids are no item's"),
    ],
)
def test_skipping_is_not_suggested_for_a_misread_file(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        placed(saved(text), items=ITEMS)
    assert "skip_invalid" not in str(refusal.value)


def test_a_last_row_of_means_is_no_item_even_without_systems():
    with pytest.raises(InputError, match="line 4: 'Average' seems to be a summary"):
        placed(saved("id,grammar\n1,5\n2,7\nAverage,6\n"))


def test_a_nested_answer_under_another_key_is_no_gap():
    with pytest.raises(InputError, match="no key 'score'"):
        placed([{"id": 1, "grammar": {"score": 5}}, {"id": 2, "grammar": {"rating": 5}}])


@pytest.mark.parametrize("make", [list, pl.DataFrame, pd.DataFrame])
def test_scores_in_memory_need_a_name(make):
    rows = make([{"id": 1, "grammar": 7.5}, {"id": 2, "grammar": None}])
    assert placed(rows) == {"1": [7.5]}
    with pytest.raises(InputError, match='name="NAME"'):
        placed(rows, name=None)


def test_a_compressed_file_names_its_judge():
    Path("gpt-4.1.csv.gz").write_bytes(gzip.compress(b"id,grammar\n1,5\n"))
    assert matched(NOTES, Source("gpt-4.1.csv.gz")) == {"gpt-4.1": {"1": [5]}}


def test_people_with_their_tools_ids_agree_with_a_judge_who_gave_the_same_scores():
    items = [{"id": n, "system": "ab"[n % 2], "topic": f"Topic {n // 2}", "note": f"Note {n}."} for n in range(20)]
    scores = [{"id": n, "grammar": 1 + n // 2} for n in range(20)]
    judges.import_scores(NOTES, pl.DataFrame(scores), items=pd.DataFrame(items), name="m")
    ratings = [{"id": 19 - n, "note": f"Note {n}.", "grammar": 1 + n // 2} for n in range(20)]
    people = judges.import_scores(NOTES, ratings, role="human", name="ann")["people"]
    assert people.filter(judge="m", dimension="grammar")["item_rho"].item() == pytest.approx(1)


def test_labels_for_one_dimension_go_into_a_study_and_a_near_name_is_refused():
    task = with_dimensions(safe={"scale": [0, 1]}, polite={"scale": [0, 1]})
    scores = [{"id": n, "safe": n % 2, "polite": 1} for n in range(6)]
    judges.import_scores(task, scores, items=ITEMS, name="m")
    labels = [{"id": n, "safe": n % 2 == 1} for n in range(6)]
    people = judges.import_scores(task, labels, role="human", name="Ann Lee")["people"]
    assert people.filter(judge="m", dimension="safe")["item_rho"].item() == pytest.approx(1)
    for other in ("ann lee", "Ann Lee.", "Ann_Lee", "Ａｎｎ Lee"):
        with pytest.raises(InputError, match=f"'Ann Lee' and '{other}'"):
            judges.import_scores(task, labels, role="human", name=other)
