"""What `Panel.score(study=)` is given must all be in the study, and `export` must keep the rows that were asked for."""

import polars as pl
import pytest

import judges
from tests.helpers import TASK, notes, one_row


def test_a_system_that_is_silent_on_the_hard_prompts_does_not_win(serve):
    server = serve(lambda asked: 8 if "writer 1" in asked.text else 7)
    rows = notes(groups=40)
    for row in rows[20:]:
        row["note"] = "" if row["system"] == "b" else row["note"]

    scored = judges.Panel([server.judge()]).score(TASK, rows, study="kept")

    found = judges.report(study="kept")
    assert dict(found["ranking"].select("system", "unscored").rows()) == {"a": 0, "b": 30}
    assert found["missing"].filter(system="b")["lowest_score"].item() < 7
    assert "beyond chance" not in " ".join(found.headline)
    exported = judges.export("notes", "rows.jsonl", study="kept")["rows"]
    assert dict(exported.select("item_id", "failure").rows()) == dict(scored.select("item_id", "failure").rows())


def test_a_text_replaces_an_empty_one_and_an_empty_one_replaces_nothing(server):
    panel, [row] = judges.Panel([server.judge()]), notes(groups=1, systems=["a"])
    for note, failure in (("", "empty_text"), (row["note"], None), ("", "empty_text")):
        assert panel.score(TASK, [row | {"note": note}], study="kept")["failure"].to_list() == [failure]
    exported = judges.export("notes", "rows.jsonl", study="kept")["rows"]
    assert exported.select("note", "failure").rows() == [(row["note"], None)]


def test_the_study_counts_the_rows_that_could_not_be_read(server):
    judges.Panel([server.judge()]).score(TASK, [*one_row(1), {"topic": "", "note": "Note."}], study="kept")
    assert "Wrote 1 of 2 items" in judges.export("notes", "rows.jsonl", study="kept").summary[0]


def test_a_row_with_the_same_texts_and_other_columns_replaces_none(server):
    panel = judges.Panel([server.judge()])
    for user in ("ann", "bob", "bob"):
        panel.score(TASK, [one_row(1)[0] | {"user": user}], study="kept")
    assert judges.export("notes", "rows.jsonl", study="kept")["rows"]["user"].to_list() == ["ann", "bob"]


def test_a_text_that_pandas_left_as_nan_comes_back_as_null(server):
    scored = judges.Panel([server.judge()]).score(TASK, [*one_row(1), {"topic": "Topic", "note": float("nan")}])
    scored.write_parquet("scored.parquet")
    assert pl.read_parquet("scored.parquet").select("note", "failure").rows()[1] == (None, "empty_text")


@pytest.mark.parametrize("where", ["flag = 'TRUE'", "flag = 'true'", "flag", "flag = 'TRUE' AND price > 1"])
def test_a_spreadsheets_true_is_found_however_it_is_written(server, where):
    rows = [one_row(n)[0] | {"flag": flag, "price": "10"} for n, flag in enumerate(["TRUE", "FALSE"])]
    judges.run(TASK, rows, judge=server.judge())
    assert judges.export("notes", "rows.jsonl", where=where)["rows"]["note"].to_list() == ["Note 0."]


def test_an_export_that_is_read_in_parts_keeps_a_column_whose_type_changes(server, monkeypatch):
    monkeypatch.setattr("judges.items.polars_frames._ROWS_AT_ONCE", 2)
    values = [1, 2, None, None, 2.5]
    judges.run(TASK, [one_row(n)[0] | {"x": x, "y": n} for n, x in enumerate(values)], judge=server.judge())
    assert judges.export("notes", "rows.jsonl")["rows"]["x"].to_list() == values
    judges.run(TASK, [one_row(n)[0] | {"y": n} for n in range(5)], judge=server.judge())
    assert judges.export("notes", "rows.jsonl")["rows"]["y"].to_list() == [0, 1, 2, 3, 4]


def test_a_comparison_can_skip_the_rows_that_its_error_offers_to_skip(server):
    panel, rows = judges.Panel([server.judge()]), [*notes(), {"item_id": "c", "system": "a", "topic": "", "note": "N."}]
    with pytest.raises(judges.InputError, match="skip_invalid=True"):
        panel.compare(TASK, rows)
    assert len(panel.compare(TASK, rows, skip_invalid=True)["preferences"]) == 3
