import csv
import io
import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from judges import InputError
from judges.items.read_options import ReadOptions
from judges.items.reading import read_items
from judges.spec.task import Task
from tests.helpers import task, write_jsonl

HEADER = ["item_id", "system", "topic", "note"]
ROWS = [
    [
        "007",
        "a",
        "Vulpea şi strugurii",
        'Într-o zi, vulpea a zis: "Sunt acri; nu-i vreau".\nŞi a plecat supărată în pădure.',
    ],
    ["1e5", "b", "Vulpea şi strugurii", "None"],
    ["x", "a", "Ţestoasa învăţată", "NA"],
]


def read(path, **reading):
    items = read_items(Task.load(task()), Path(path), ReadOptions(**reading))
    return [
        [items.fields(i)["item_id"], items[i].system, items.fields(i)["topic"], items.fields(i)["note"]] for i in items
    ]


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def saved(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
CLEAN = table([HEADER, *ROWS])
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in OBJECTS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1250"])
@pytest.mark.parametrize(("name", "text"), [("f.csv", CLEAN), ("f.jsonl", LINES)], ids=["csv", "jsonl"])
def test_every_encoding_reads_alike(name, text, encoding):
    assert read(saved(name, text, encoding), encoding=encoding) == ROWS


def test_windows_1252_and_commas_below():
    french = [["1", "a", "L'été", "Le renard a mangé le fromage, très content – c’était un bel après-midi."]]
    assert read(saved("f.csv", table([HEADER, *french]), "cp1252"), encoding="cp1252") == french
    romanian = [["1", "a", "x", "ă î ș ț"]]
    assert read(saved("f.csv", table([HEADER, *romanian]))) == romanian


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.csv", CLEAN.replace("\n", "\r\n")),
        ("f.csv", CLEAN.replace("\n", "\r")),
        ("f.csv", table([HEADER, *ROWS], delimiter=";")),
        ("f.csv", "sep=;\n" + table([HEADER, *ROWS], delimiter=";")),
        ("f.tsv", table([HEADER, *ROWS], delimiter="\t")),
        ("F.CSV", table([["My notes, spring"], [], HEADER, ROWS[0], [], ["", "", "", ""], *ROWS[1:]])),
        ("f.csv", table([["Item ID", " SYSTEM", "Topic", "Note "], *ROWS])),
        ("f.csv", table([["", *row, "", ""] for row in [HEADER, *ROWS]])),
        ("f.csv", table([HEADER, ROWS[0], HEADER, *ROWS[1:]])),
        ("f.json", json.dumps(OBJECTS, indent=2)),
        ("f.json", json.dumps({"version": 1, "data": OBJECTS})),
        ("f.json", LINES),
        ("f.jsonl", json.dumps(OBJECTS)),
        ("f.jsonl", "\n".join(json.dumps(row, indent=1) for row in OBJECTS)),
        ("f.jsonl", "\n" + LINES.replace("\n", "\r\n\r\n").replace('"1e5"', "1e5")),
    ],
    ids=lambda value: value[:6],
)
def test_files_as_people_save_them(name, text):
    assert read(saved(name, text)) == ROWS


def test_workbook_and_parquet():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in (["A title"], [], HEADER, *ROWS, [12, "b", "t", "n"]):
        sheet.append(row)
    book.save("f.xlsx")
    assert read("f.xlsx") == [*ROWS, ["12", "b", "t", "n"]]
    pl.DataFrame(OBJECTS).write_parquet("f[1].parquet")
    assert read("f[1].parquet") == ROWS


def test_a_corpus_keeps_its_unquoted_quotation_marks():
    text = 'item_id\tsystem\ttopic\tnote\n1\ta\tt\t"Go," she said.\n2\ta\tt\t"An open quote\n'
    assert [row[3] for row in read(saved("f.tsv", text))] == ['"Go," she said.', '"An open quote']


def test_ids_are_made_from_content_and_do_not_depend_on_order():
    rows = [{"system": s, "topic": "t", "note": "same"} for s in ("a", "b", "b")]
    first = read(write_jsonl("f.jsonl", rows))
    assert len({row[0] for row in first}) == 3
    assert sorted(read(write_jsonl("f.jsonl", rows[::-1]))) == sorted(first)


def test_segment_ids_and_a_column_per_system():
    expected = [["1/x", "x", "t", "one"], ["1/y", "y", "t", "two"]]
    assert read(saved("long.csv", "id,model,topic,note\n1,x ,t,one\n1,y,t,two\n")) == expected
    wide = saved("wide.csv", "id,subject,X,Y\n1,t,one,two\n")
    assert read(wide, systems=["x", "y"], map={"topic": "Subject"}) == expected


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("f.csv", "id,topic,note\n1,t,one\n1,t,two\n", "line 3: the id '1' names another text on line 2"),
        ("f.csv", "id,topic,note\n1,t,one\n2,t, \n", "line 3: 'note' is empty"),
        ("f.csv", "id,topic,note\n1,t,one, and more\n", "line 2: has 4 cells for 3 columns"),
        ("f.csv", 'id,topic,note\n1,t,"open\n2,t,two\n', "line 2: unexpected end of data"),
        ("f.csv", "id,topic,text\n1,t,one\n", 'map={"note": "COLUMN"}'),
        ("f.csv", "id,topic,note,Note\n1,t,a,b\n", "more than one column named note"),
        ("f.csv", "", "has no rows"),
        ("f.jsonl", '{"topic": "t", "note": {"role": "user", "content": "a"}}\n', "line 1: 'note' is a message of"),
        ("f.jsonl", '{"topic": "t", "note": "a"}\n{"topic": "t", "note": null}\n', "line 2: 'note' is empty"),
        ("f.jsonl", '{"topic": "t", "note": "a"}\n{"topic": "t", "no', "line 2: is not valid JSON"),
        ("f.jsonl", '{"topic": "t", "note": "a", "note": "b"}\n', "'note' is given twice"),
        ("f.json", "[" * 100_000, "nested"),
        ("f.xlsx", "id,note", "not an Excel workbook"),
        ("f.parquet", "id,note", "not a whole parquet file"),
        ("f.docx", "x", "Save it as"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_files_are_refused_by_place(name, text, said):
    with pytest.raises(InputError) as refusal:
        read(saved(name, text))
    assert name in str(refusal.value)
    assert said in str(refusal.value)


def test_skip_invalid_goes_on_and_says_so(caplog):
    assert [row[0] for row in read(saved("f.csv", "id,topic,note\n1,t,\n2,t,fine\n"), skip_invalid=True)] == ["2"]
    assert "line 2" in caplog.text


def test_a_system_column_of_an_unknown_name_is_pointed_out(caplog):
    assert read(saved("f.csv", "id,writer,topic,note\n1,x,t,n\n"))[0][1] == "all"
    assert 'If another column (writer) names the systems, pass map={"system": "COLUMN"}' in caplog.text


def test_half_a_surrogate_pair_is_replaced():
    assert read(saved("f.jsonl", '{"topic": "t", "note": "a\\ud83d"}'))[0][3] == "a\ufffd"


def test_limit_takes_whole_groups():
    rows = [{"id": f"{s}{t}", "system": s, "topic": t, "note": "n"} for s in "ab" for t in "xyz"]
    items = read_items(Task.load(task()), Path(write_jsonl("f.jsonl", rows)), ReadOptions())
    assert items.first(5) == ["ax", "bx", "ay", "by"]
    with pytest.raises(InputError, match="Use 2 or more"):
        items.first(1)
