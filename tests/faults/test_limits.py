"""What is too large is refused by its place. benchmarks/limits.py measures how quickly."""

import gzip
import json
import zipfile
from functools import reduce
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import judges
from judges import InputError
from tests.helpers import TASK

LONG = 17_000_000
ROW = {"topic": "t", "note": "n"}
START = '{"topic": "t", "note": "n", "extra": '


@pytest.fixture
def run(server):
    return lambda items=None, **options: judges.run(TASK, items, judge=server.judge(), **options)


def nested(levels):
    return reduce(lambda inner, _: {"a": inner}, range(levels), 1)


@pytest.mark.parametrize(
    ("name", "parts", "said"),
    [
        ("f.json.gz", ("[", "[],", 3_000_000, "[]]"), "over 5,000,000 values"),
        ("f.json.gz", (f'[{START}"', 'a\\"', LONG // 2, '"}]'), "in one text: over 16,000,000 characters"),
        ("f.json.gz", (START, "[", 300, "]" * 300 + "}"), "entry 1: nested over 64 levels"),
        ("f.jsonl.gz", (START, "[", 300, "]" * 300 + "}"), "line 1: nested over 64 levels"),
        ("f.jsonl.gz", (f"{START}[", "[],", 600_000, "[]]}"), "line 1: over 500,000 values"),
        ("f.jsonl.gz", (f'{START}"', "a", LONG, '"}'), "line 1: over 16,000,000 characters"),
        ("f.jsonl.gz", ("", "\n", 1_200_000, ""), "blank lines in a row"),
        ("f.jsonl.gz", (f"{START}1}}\n", "1\n", 110_000, ""), "over 100,000 invalid items"),
        ("f.csv.gz", ("topic,note\nt,n", ",", 600_000, ""), "line 2: over 500,000 values"),
        ("f.tsv.gz", ('topic\tnote\nt\t"', "a" * 999 + "\n", 17_000, '"'), "line 2: over 16,000,000 characters"),
    ],
)
def test_text_files(run, name, parts, said):
    start, repeated, times, end = parts
    Path(name).write_bytes(gzip.compress((start + repeated * times + end).encode(), 1))
    with pytest.raises(InputError, match=said):
        run(name)


def test_brackets_inside_a_text_are_no_values(run):
    for name in ("f.json", "f.jsonl"):
        Path(name).write_text(json.dumps(ROW | {"extra": 'a\\"[[[,,,' * 900_000}))
        run(name)
        assert len(judges.export("notes", "out.jsonl")["rows"]["extra"][0]) == 8_100_000


def test_the_deepest_row_is_exported(run):
    run([ROW | {"extra": nested(63)}])
    for name in ("f.jsonl", "f.parquet"):
        assert judges.export("notes", name)["rows"]["extra"].to_list() == [nested(63)]


def test_a_line_of_a_parallel_file(run):
    Path("a.txt").write_text("a" * LONG)
    Path("topics.txt").write_text("t")
    with pytest.raises(InputError, match=r"a\.txt, line 1: over 16,000,000 characters"):
        run(lines={"topic": "topics.txt", "note": "a.txt"})


@pytest.mark.parametrize(
    "text",
    [
        f"name: &a {'a' * 10_000}\ninstructions: [{'*a, ' * 2000}]",
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(18)),
    ],
    ids=["text", "lists"],
)
def test_yaml_aliases(text):
    Path("t.yaml").write_text(text)
    with pytest.raises(InputError, match="aliases written out"):
        judges.Task.load("t.yaml")


@pytest.mark.parametrize(("mark", "filling", "times"), [(b"MARK", b"a", LONG), (b"</fonts>", b"<font/>", 600_000)])
def test_a_workbook(run, mark, filling, times):
    with xlsxwriter.Workbook("sound.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["topic", "note"])
        sheet.write_row(1, 0, ["t", "MARK"])
    with zipfile.ZipFile("sound.xlsx") as sound, zipfile.ZipFile("f.xlsx", "w") as filled:
        for name in sound.namelist():
            filled.writestr(name, sound.read(name).replace(mark, filling * times + mark))
    with pytest.raises(InputError, match=r"f\.xlsx has a row, a text or a list of styles of over"):
        run("f.xlsx")


@pytest.mark.parametrize("form", ["parquet", "arrow", "frame", "list"])
@pytest.mark.parametrize(
    ("kind", "said"), [("text", "16,000,000 char"), ("list", "500,000 values"), ("deep", "64 lev")]
)
def test_typed_rows(run, form, kind, said):
    rows = [ROW | {"extra": {"text": "a" * LONG, "list": [0] * 600_000, "deep": nested(70)}[kind]}]
    if form != "list":
        rows = pl.DataFrame(rows)
    if form in ("parquet", "arrow"):
        (rows.write_parquet if form == "parquet" else rows.write_ipc)(f"f.{form}")
        rows = f"f.{form}"
    with pytest.raises(InputError, match=rf"row \d: (nested )?over {said}"):
        run(rows)


def test_an_arrow_file_is_measured_by_its_batches(run):
    table = pa.table({"topic": ["t", "t"], "extra": [b"", bytes(200_000_000)]})
    with pa.ipc.new_file("f.arrow", table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as file:
        file.write(table)
    with pytest.raises(InputError, match="one of 2 rows from row 1: over"):
        run("f.arrow")


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_parquet_file_is_measured_by_its_pages(run, version):
    def write(rows, **options):
        lists = pa.ListArray.from_arrays(np.arange(rows + 1) * (11_000_000 // rows), np.zeros(11_000_000, np.int8))
        table = pa.table({"other": ["x"] * rows, "extra": lists})
        pq.write_table(table, "f.parquet", data_page_version=version, **options)

    write(1)
    with pytest.raises(InputError, match="rows 1 to 1: a page unpacks to over"):
        run("f.parquet")
    write(100, use_dictionary=False)
    with pytest.raises(InputError, match="has no column 'topic'"):
        run("f.parquet")
