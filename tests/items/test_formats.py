"""Files as people and tools save them: each is read rightly, or refused with its true cause."""

import datetime
import gzip
import json
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import datasets
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from judges import InputError
from judges.items.read_options import ReadOptions
from judges.items.reading import read_items
from judges.items.rows import read_rows
from judges.spec.task import Task
from tests.helpers import TASK

NOTES = Task(**TASK)
WITH_REFERENCE = Task(
    **TASK | {"blocks": [*TASK["blocks"], {"field": "reference", "heading": "Reference", "optional": True}]}
)
HEADER = ["id", "system", "topic", "note"]
ROWS = [["1", "a", "t", "one"], ["2", "b", "t", "two"]]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def read(source, task=NOTES, **reading):
    items = read_items(task, source, ReadOptions(**reading))
    return [[i, items[i].system, *(items.fields(i)[block.field] for block in task.blocks)] for i in items]


def saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def pasted(texts):
    rows = [HEADER, *([str(n), "a", "t", text] for n, text in enumerate(texts))]
    return saved("f.tsv", "".join("\t".join(row) + "\n" for row in rows))


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    "texts",
    [
        ['"It opens here.', "It goes on.", 'It closes here."', "The end."],
        ['"Go away."', "She left then."],
        ['"It opens here.', 'It closes here."\t', "The end."],
        ['"Go, now."', 'She said "no".'],
    ],
)
def test_a_pasted_tsv_keeps_its_rows_and_quotation_marks(texts):
    assert [row[3] for row in read(pasted(texts))] == [text.rstrip() for text in texts]


def test_a_quotation_may_close_in_another_column():
    text = 'id\tsystem\ttopic\tnote\n1\ta\t"Open\tclosed"\n2\ta\tt\t"Open\n3\ta\tclosed"\tn\n'
    assert [row[2:] for row in read(saved("f.tsv", text))] == [['"Open', 'closed"'], ["t", '"Open'], ['closed"', "n"]]


@pytest.mark.parametrize("quoting", [0, 1, 2])
@pytest.mark.parametrize("texts", [["a\nb", "c\td", '"Hi"', "x\n\ty\n\tz"], ["plain text", 'a "b"'], ["a b", "c d"]])
def test_a_tsv_from_a_library_is_unquoted(texts, quoting):
    pd.DataFrame({"topic": "t", "note": texts}).to_csv("f.tsv", sep="\t", index=False, quoting=quoting)
    assert [row[3] for row in read("f.tsv")] == texts


def test_a_tsv_that_is_quoted_both_ways_is_refused():
    with pytest.raises(InputError, match=r"line 2 is quoted as a spreadsheet.* line 4 seem to belong to the text"):
        read(pasted(['"two\nlines"', '"Go," she said.']))


def test_one_column_of_a_tsv_keeps_its_commas():
    task = Task(**TASK | {"blocks": TASK["blocks"][1:]})
    assert [row[2] for row in read(saved("f.tsv", "note\nYes, it is.\n"), task)] == ["Yes, it is."]


def test_files_joined_end_to_end_may_order_their_columns_differently(caplog):
    assert read(saved("f.csv", 'id,system,topic,note\n1,a,t,one\n\ufeff"ID",system,note,topic\n2,b,two,t\n')) == ROWS
    assert "1 row repeating the header (line 3)" in caplog.text


def test_a_byte_order_mark_inside_a_text_stays():
    assert read(saved("f.csv", 'topic,note\nt,"one\n\ufeff\ntwo"\n'))[0][3] == "one\n\ufeff\ntwo"


def test_a_comma_that_pushes_out_only_an_empty_cell_is_noticed():
    with pytest.raises(InputError, match="line 3: has 5 cells for 4 columns"):
        read(saved("f.csv", "id,topic,note,remark\n1,t,one,\n2,t,two, and more,\n"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.jsonl.gz", "".join(json.dumps(row) + "\n" for row in OBJECTS)),
        ("f.json.gz", json.dumps(OBJECTS)),
        ("f.tsv.GZ", "id\tsystem\ttopic\tnote\n1\ta\tt\tone\n2\tb\tt\ttwo\n"),
    ],
)
def test_compressed_files(name, text):
    Path(name).write_bytes(gzip.compress(text.encode()))
    assert read(name) == ROWS
    for damaged in (gzip.compress(text.encode())[:-12], text.encode()):
        Path(name).write_bytes(damaged)
        with pytest.raises(InputError, match="not a whole compressed file"):
            read(name)


def test_a_key_that_first_appears_far_down_is_read():
    rows = [{"topic": "t", "note": f"n{n}"} for n in range(1100)]
    assert read([*rows, {"topic": "t", "note": "n", "reference": "r"}], WITH_REFERENCE)[-1][-1] == "r"
    with pytest.raises(InputError, match="'system' only on its later rows"):
        read([*rows, {"topic": "t", "note": "n", "system": "b"}])


def test_systems_that_differ_in_case_are_pointed_out(caplog):
    assert len({row[1] for row in read([OBJECTS[0] | {"system": "alpha"}, OBJECTS[1] | {"system": "ALPHA"}])}) == 2
    assert "'alpha' and 'ALPHA'" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("f.csv", "id,topic,note\n1,t,a, b\n2,t,c, d\n3,t,e\n4,t,f\n", "hold a comma are not between quotes"),
        ("f.csv", "id,topic,note\n1,t,a\nmore\n2,t,b\nmore\n3,t,c\n", "line breaks"),
        ("f.csv", "id,writer,topic,note\n1,x,t,a\n1,y,t,b\n2,x,u,c\n2,y,u,d\n", r"\(writer\) names the systems"),
        ("f.csv", "id,system,topic,note\n1,x,t,a\n1,x,t,b\n1,x,u,c\n", "does not tell the items apart"),
        ("f.jsonl", "{'topic': 't', 'note': 'a'}\n" * 2, "not JSONL"),
        ("f.jsonl", '{"topic": "t", "note": true}\n' * 2, "Check what 'note' holds"),
        ("f.csv", "id,topic,note\n1,t,\n2,t,\n3,t,c\n", "Most rows are invalid"),
    ],
)
def test_skipping_is_not_suggested_for_a_misread_file(name, text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(saved(name, text))
    assert "skip_invalid" not in str(refusal.value)


def test_skipping_is_suggested_for_a_stray_row():
    with pytest.raises(InputError, match="skip_invalid=True"):
        read(saved("f.csv", "id,topic,note\n1,t,a, b\n2,t,c\n3,t,e\n"))


@pytest.mark.parametrize(
    "make",
    [list, pl.DataFrame, pl.LazyFrame, lambda rows: pd.DataFrame(rows, index=[7, 3]), datasets.Dataset.from_list],
)
def test_rows_in_memory(make):
    assert read(make(OBJECTS)) == ROWS


def test_every_entry_in_memory_is_one_row():
    entries = [{}, dict.fromkeys(HEADER), dict(zip(HEADER, HEADER, strict=True)), "text", {"a": 1, "A": 2}]
    assert [row.place for row in read_rows(entries, HEADER)] == [f"row {n}" for n in range(5)]


def test_numpys_numbers_and_pandas_gaps_in_plain_dictionaries():
    row = {"id": np.int64(1), "system": "a", "topic": np.float32(2), "note": "n", "reference": pd.NA}
    assert read([row], WITH_REFERENCE) == [["1", "a", "2", "n", ""]]
    with pytest.raises(InputError, match="'system' is empty"):
        read([row | {"system": pd.NA}])
    with pytest.raises(InputError, match="more than one column"):
        read(pd.DataFrame([["a", "b"]], columns=["note", "note"]))


def test_json_as_pandas_writes_it_and_a_single_item_with_a_list():
    pd.DataFrame(OBJECTS).to_json("f.json")
    assert read("f.json") == ROWS
    assert read(saved("f.json", json.dumps(OBJECTS[0] | {"tags": [{"name": "x"}]}))) == ROWS[:1]


@pytest.mark.parametrize("ids", [[1.0, 2.0], [Decimal(1), Decimal(2)], [b"1", b"2"]])
def test_parquet_as_other_tools_write_it(ids):
    columns = {
        "id": ids,
        "system": pa.array(["a", "b"]).dictionary_encode(),
        "topic": pa.array(["t", "t"], pa.large_string()),
        "note": [b"one", b"two"],
        "made": pa.array([datetime.datetime(2024, 1, 2)] * 2, pa.timestamp("ns", "UTC")),
        "extra": [{"tags": ["x"]}, None],
    }
    pq.write_table(pa.table(columns), "f.parquet", row_group_size=1)
    assert read("f.parquet") == ROWS


def test_a_pandas_index_and_an_arrow_file():
    pd.DataFrame(OBJECTS).astype({"system": "category"}).set_index("id").to_parquet("f.parquet")
    pd.DataFrame(OBJECTS).to_feather("f.arrow")
    assert read("f.parquet") == read("f.arrow") == ROWS


def test_merged_cells_cover_their_rows_and_hidden_rows_are_named(caplog):
    book = workbook([*HEADER, "reference"], [1, "a", "t", "one", "r"], [2, "b", None, "two"], [3, "b", "u", "three"])
    book.active.merge_cells("C2:C3")
    book.active.merge_cells("E2:E3")
    book.active.row_dimensions[4].hidden = True
    book.save("f.xlsx")
    assert read("f.xlsx", WITH_REFERENCE) == [[*ROWS[0], "r"], [*ROWS[1], "r"], ["3", "b", "u", "three", ""]]
    assert "1 hidden row (row 4)" in caplog.text


def test_a_hidden_copy_of_the_sheet_is_passed_over(caplog):
    book = workbook(HEADER, *ROWS)
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save("f.xlsx")
    assert read("f.xlsx") == ROWS
    assert "1 sheet beside 'Sheet' (Sheet Copy)" in caplog.text


def test_a_sheet_that_states_a_wrong_size_is_read_whole():
    workbook(HEADER, *ROWS).save("right.xlsx")
    with zipfile.ZipFile("right.xlsx") as right, zipfile.ZipFile("f.xlsx", "w") as wrong:
        for name in right.namelist():
            wrong.writestr(name, re.sub(rb'ref="A1:D3"', b'ref="A1:D2"', right.read(name)))
    assert read("f.xlsx") == ROWS


def test_formulas_are_read_only_where_they_were_computed():
    def write(*value):
        with xlsxwriter.Workbook("f.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, [*HEADER, "unused"])
            sheet.write_row(1, 0, [*ROWS[0], "=1+1"])
            sheet.write_formula("C2", '=LOWER("T")', None, *value)

    write("t")
    assert read("f.xlsx") == ROWS[:1]
    write()
    with pytest.raises(InputError, match="row 2: 'topic' is a formula with no saved value"):
        read("f.xlsx")
    workbook([*HEADER, "reference"], [*ROWS[0], "=D2"]).save("f.xlsx")
    with pytest.raises(InputError, match="did not compute its formulas"):
        read("f.xlsx", WITH_REFERENCE)


@pytest.mark.parametrize(
    ("cell", "said"), [("#NAME?", "error #NAME"), (datetime.date(2024, 1, 2), "not text"), (True, "not text")]
)
def test_what_a_spreadsheet_made_of_a_text_is_not_judged(cell, said):
    workbook(HEADER, [1, "a", "t", cell]).save("f.xlsx")
    with pytest.raises(InputError, match=said):
        read("f.xlsx")
