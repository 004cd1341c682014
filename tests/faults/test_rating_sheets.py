"""A rating sheet asks only for what is new, and all the sheets together are a random sample."""

import openpyxl
import polars as pl
import pytest

import judges
from judges import InputError
from tests.helpers import TASK, notes

GROUPED = TASK | {"group_field": "topic"}
ITEMS = notes(20)
HARD = {item["item_id"] for item in ITEMS[:16]}  # the two judges differ on these


def scored(task=GROUPED):
    rows = [
        {"item_id": item["item_id"], "judge": judge, "grammar": 9 if judge == "x" and item["item_id"] in HARD else 5}
        for item in ITEMS
        for judge in "xy"
    ]
    judges.import_scores(task, rows, items=ITEMS)


def compared(task=GROUPED):
    """The judge follows the position on the first 8 topics."""
    rows = [
        {"topic": f"Topic {n}", "first": first, "second": second, "verdict": verdict}
        for n in range(20)
        for first, second, verdict in (("a", "b", "first"), ("b", "a", "first" if n < 8 else "second"))
    ]
    judges.import_scores(task, rows, items=ITEMS, pairs=True, name="j")


def sheet(sample, **options):
    return judges.review("notes", sample=sample, format="csv", **options)["sheet"]


def rate(frame, role="human"):
    if "verdict" in frame.columns:
        filled = frame.with_columns(verdict=pl.lit("first"))
        return judges.import_scores("notes", filled, role=role, name="ann", pairs=True)
    hard = [item["note"] for item in ITEMS if item["item_id"] in HARD]
    filled = frame.with_columns(grammar=pl.when(pl.col("note").is_in(hard)).then(1).otherwise(10))
    return judges.import_scores("notes", filled, role=role, name="ann")


@pytest.mark.parametrize(("make", "shown", "total"), [(scored, "note", 40), (compared, "topic", 20)])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_second_sheet_has_nothing_that_is_rated(make, shown, total, seed):
    make()
    first = sheet(12)
    rate(first)
    second = sheet(100, seed=seed)
    assert (len(second), len({*first[shown], *second[shown]})) == (total - 12, total)
    rate(second)
    with pytest.raises(InputError, match=r"rated already|no person has compared"):
        sheet(1)


def test_two_sheets_are_the_sample_that_one_large_sheet_would_be():
    scored()
    large, first = sheet(20), sheet(10)
    rate(first)
    assert {*first["note"], *sheet(10)["note"]} == set(large["note"])


def test_items_rated_as_disputed_are_not_repeated_and_the_sample_does_not_lean_away_from_them():
    scored()
    disputed = sheet(16, disputed=True)
    rate(disputed)
    rest = sheet(100)
    assert set(rest["note"]).isdisjoint(disputed["note"])
    assert set(judges.report()["people"]["sample"]) == {"disputed"}  # until the sheet is filled in
    means = rate(rest)["corrected"].filter(dimension="overall")["people_mean"]
    assert means.to_list() == pytest.approx([(8 * 1 + 12 * 10) / 20] * 2)


def test_pairs_judged_as_disputed_rejoin_the_sample_likewise():
    compared()
    rate(sheet(8, disputed=True))
    rest = sheet(100)
    assert len(rest) == 12
    assert rate(rest)["accuracy"].filter(judge="j")["n"].item() == 20


@pytest.mark.parametrize("disputed", [False, True])
@pytest.mark.parametrize("make", [scored, compared])
def test_a_sheet_has_none_of_the_rubric_s_examples(make, disputed):
    make(GROUPED | {"examples": [{"topic": "Topic 0", "note": ITEMS[0]["note"], "answers": {"grammar": 9}}]})
    written = sheet(100, disputed=disputed).write_csv()
    assert (ITEMS[0]["note"] in written, ITEMS[2]["note"] in written) == (False, True)


def test_rated_items_come_again_for_a_dimension_that_they_lack():
    two = GROUPED | {"dimensions": dict.fromkeys(("grammar", "style"), TASK["dimensions"]["grammar"])}
    judges.import_scores(two, [item | {"grammar": 5} for item in ITEMS], items=ITEMS, role="human", name="ann")
    assert len(sheet(100)) == 40


@pytest.mark.parametrize("make", [scored, compared])
def test_a_filled_sheet_does_not_join_the_panel_by_default(make):
    make()
    with pytest.raises(InputError, match='role="human"'):
        rate(sheet(5), role="primary")


def test_a_sheet_with_neither_texts_nor_real_ids_is_refused():
    judges.import_scores(TASK, [{"id": 1, "system": system, "grammar": 5} for system in ("alpha", "beta")], name="j")
    with pytest.raises(InputError, match="nobody could rate them"):
        sheet(5)


def filled_in(suffix):
    path = judges.review("notes", sample=4, format=suffix)["file"][0, "path"]
    if suffix == "csv":
        pl.read_csv(path).with_columns(grammar=4).write_csv(path)
        return path
    book = openpyxl.load_workbook(path)
    for cell in book["Ratings"]["D"][1:]:
        cell.value = 4
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_sheet_from_before_a_change_of_scale_is_refused(server, suffix):
    judges.run(TASK, ITEMS, judge=server.judge())
    path = filled_in(suffix)
    judges.run(TASK | {"dimensions": {"grammar": {"question": "Correct?", "scale": [1, 5]}}}, judge=server.judge())
    with pytest.raises(InputError, match="asked for 'grammar' from 1 to 10"):
        judges.import_scores("notes", path, role="human", name="ann")
    assert judges.import_scores("notes", path, role="human", name="bob", scale="1-10")["imported"][0, "records"] == 4
    judges.run(TASK, judge=server.judge())
    assert judges.import_scores("notes", path, role="human", name="ann")["imported"][0, "records"] == 4


def test_a_sheet_from_before_a_change_of_context_is_refused(server):
    judges.run(TASK, ITEMS, judge=server.judge())
    path = filled_in("csv")
    judges.run(TASK, [item | {"topic": "Another"} for item in ITEMS], judge=server.judge())
    with pytest.raises(InputError, match="its 'topic' is not that of the item"):
        judges.import_scores("notes", path, role="human", name="ann")
