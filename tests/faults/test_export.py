"""An export replaces nothing of the user's, and loses nothing of the items."""

import datetime
import json
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import judges
from judges import InputError
from tests.helpers import TASK, cli, notes

FORMATS = ["csv", "tsv.gz", "txt", "json", "jsonl", "jsonl.gz", "parquet", "arrow", "xlsx"]
EXACT = Decimal("12345678901234567890.123456789")
TYPED = {
    "id": pa.array([1, 2], pa.int16()),
    "topic": pa.array(["t", "u"]).dictionary_encode(),
    "note": [b"One.", b"Two."],
    "day": [datetime.date(2024, 1, 2), None],
    "made": pa.array([1704189600_123456789, 0], pa.timestamp("ns", "Europe/Bucharest")),
    "at": [datetime.time(1, 2, 3), None],
    "took": pa.array([1500, 2], pa.duration("ms")),
    "price": pa.array([EXACT, Decimal("0.1")], pa.decimal128(38, 9)),
    "whole": pa.array([1.0, float("inf")], pa.float32()),
    "large": pa.array([2**64 - 1, 0], pa.uint64()),
    "image": [{"bytes": b"\xff\x00", "path": "a.png"}, None],
    "events": [[{"on": datetime.date(2020, 5, 6), "cost": Decimal("1.10"), "raw": b"\xfe", "x": 1.0}], []],
    "vector": pa.array([[1.5, 2], [3, 4]], pa.list_(pa.float32(), 2)),
    "counts": pa.array([[(7, datetime.date(2021, 1, 1))], []], pa.map_(pa.int8(), pa.date32())),
    "nothing": pa.array([None, None], pa.string()),
    "*": [True, None],
}


@pytest.fixture
def scored(server):
    judges.run(TASK, notes(), judge=server.judge())


def refused(name, said="no earlier export"):
    before = Path(name).read_bytes() if Path(name).exists() else None
    with pytest.raises(InputError, match=said):
        judges.export("notes", name)
    assert (Path(name).read_bytes() if Path(name).exists() else None) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.txt", "My only copy.\n"),
        ("f.csv", "id,note\n"),
        ("f.csv", "verdicts,votes,failure\nguilty,12,no\n"),
        ("f.json", '{"data": [{"id": 1, "overall": 1, "votes": 1, "failure": null, "verdicts": []}], "key": "mine"}'),
        ("f.jsonl", "not JSON\n"),
        ("f.parquet", "not Parquet"),
        ("f.arrow", "not Arrow"),
        ("f.csv.gz", "not packed"),
        ("f.xlsx", "not a workbook"),
    ],
)
def test_a_file_of_the_user_s_is_not_replaced(scored, name, text):
    Path(name).write_text(text)
    refused(name)


def test_a_workbook_with_a_cover_sheet_is_not_replaced(scored):
    book = openpyxl.Workbook()
    book.active.append(["Budget"])
    book.create_sheet("Figures").append([1, 2])
    book.save("f.xlsx")
    refused("f.xlsx")


def test_an_export_that_was_added_to_is_not_replaced(scored):
    for name in ("f.xlsx", "f.csv", "f.jsonl", "f.parquet"):
        judges.export("notes", name)
    book = openpyxl.load_workbook("f.xlsx")
    book.create_sheet("Mine").append(["A remark"])
    book.save("f.xlsx")
    for name in ("f.csv", "f.jsonl"):
        Path(name).write_bytes(Path(name).read_bytes() + b'{"remark": 1}\n')
    pl.read_parquet("f.parquet").with_columns(remark=1).write_parquet("f.parquet")
    for name in ("f.xlsx", "f.csv", "f.jsonl", "f.parquet"):
        refused(name)


def test_an_export_that_was_edited_is_not_replaced(scored):
    for name in ("f.csv", "f.json", "f.parquet"):
        judges.export("notes", name)
    for name in ("f.csv", "f.json"):
        Path(name).write_bytes(Path(name).read_bytes().replace(b"Topic 1", b"Topic 7"))
    pl.read_parquet("f.parquet").insert_column(1, pl.Series("checked", range(6))).write_parquet("f.parquet")
    for name in ("f.csv", "f.json", "f.parquet"):
        refused(name)


def test_another_study_s_export_is_replaced(scored, server):
    judges.run(TASK, notes(1), judge=server.judge(), study="later")
    judges.export("notes", "f.csv")
    judges.export("notes", "f.csv", study="later")
    assert pl.read_csv("f.csv").height == 2


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_export_is_replaced_even_if_it_has_no_row(scored, suffix):
    for where, rows in ((None, 6), ("overall > 10", 0), (None, 6)):
        assert len(judges.export("notes", f"f.{suffix}", where=where)["rows"]) == rows


@pytest.mark.parametrize("given", ["file", "frame", "score"])
def test_types_come_back(server, given):
    pq.write_table(pa.table(TYPED), "items.parquet")
    items = pl.read_parquet("items.parquet")
    if given == "score":
        judges.Panel([server.judge()]).score(TASK, items, study="outputs")
    else:
        judges.run(TASK, "items.parquet" if given == "file" else items, judge=server.judge())
    for suffix in FORMATS:
        assert cli("export", "notes", f"f.{suffix}", "--json").exit_code == 0
    for back in (pl.read_parquet("f.parquet"), pl.read_ipc("f.arrow")):
        assert back[:, : items.width].schema == items.schema
        assert back[:, : items.width].rows() == items.rows()
        assert back["made"].cast(pl.Int64)[0] == 1704189600_123456789
    assert json.loads(Path("f.json").read_text(), parse_float=Decimal)[0]["price"] == EXACT
    assert str(EXACT) in Path("f.csv").read_text(encoding="utf-8")
    for where in ("day >= '2024-01-02'", "price > 1", "day LIKE '2024%'", "id = 1", "made > '2024-01-01'"):
        assert judges.export("notes", "f.csv", where=where)["rows"]["id"].to_list() == [1], where


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_python_s_types_come_back(server, form):
    first = {
        "topic": "t",
        "note": "One.",
        "day": datetime.date(1969, 1, 2),
        "made": datetime.datetime(2024, 1, 2, 3, 4, 5, 6),
        "zoned": datetime.datetime(2024, 7, 2, 3, tzinfo=ZoneInfo("Europe/Bucharest")),
        "utc": datetime.datetime(2024, 7, 2, 3, tzinfo=datetime.UTC),
        "at": datetime.time(1, 2, 3),
        "took": datetime.timedelta(seconds=1.5),
        "price": EXACT,
    }
    rows = [first, dict.fromkeys(first) | {"topic": "t", "note": "Two."}, first | {"price": Decimal("-0.1")}]
    judges.run(TASK, form(rows), judge=server.judge())
    judges.export("notes", "f.parquet")
    back = pl.read_parquet("f.parquet", columns=list(first))
    assert back.to_dicts() == rows
    assert back["zoned"].dtype.time_zone == "Europe/Bucharest"


def test_a_pandas_frame_s_numbers_keep_their_types(server):
    frame = pd.DataFrame(notes(1)).assign(share=[1.0, 0.0], step=pd.array([1, None], "Int16"))
    judges.run(TASK, frame, judge=server.judge())
    back = judges.export("notes", "f.parquet")["rows"].select("share", "step")
    assert (back.dtypes, back.rows()) == ([pl.Float64, pl.Int16], [(1, 1), (0, None)])


def test_a_workbook_s_dates_come_back_as_dates(server):
    moments = [datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 2, 3, 4, 5)]
    book = openpyxl.Workbook()
    for row in (["topic", "note", "Made on"], ["t", "One.", moments[0]], ["t", "Two.", moments[1]]):
        book.active.append(row)
    book.save("items.xlsx")
    judges.run(TASK, "items.xlsx", judge=server.judge())
    assert judges.export("notes", "f.xlsx")["rows"]["Made on"].to_list() == moments
    assert [cell.value for cell in openpyxl.load_workbook("f.xlsx").active["C"][1:]] == moments


def test_rows_of_another_type_join_a_typed_column(server):
    row = {"topic": "t", "note": "One.", "day": datetime.date(2024, 1, 2)}
    judges.run(TASK, pl.DataFrame([row]), judge=server.judge())
    judges.run(TASK, [row, row | {"note": "Two.", "day": "unknown"}], judge=server.judge(), add=True)
    judges.export("notes", "f.parquet")
    assert pl.read_parquet("f.parquet")["day"].to_list() == ["2024-01-02", "unknown"]


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({f"c{n}": 1 for n in range(16_400)}, "holds 16,384 columns"),
        ({"long": "😀" * 20_000}, "'long' of row 1 is longer"),
        ({"n" * 40_000: 1}, "The name of the column"),
    ],
    ids=["columns", "cell", "name"],
)
def test_what_a_sheet_cannot_hold_is_refused(server, columns, said):
    judges.run(TASK, [{"topic": "t", "note": "n"} | columns], judge=server.judge())
    refused("f.xlsx", said)


def test_skipped_rows_are_counted(server):
    rows = [{"topic": "t", "note": f"Note {n}." if n > 1 else ""} for n in range(30)]
    judges.run(TASK, rows, judge=server.judge(), skip_invalid=True)
    said = " ".join(judges.export("notes", "f.csv").summary)
    assert "28 of 30 items" in said
    assert "lacks 2 invalid items" in said
