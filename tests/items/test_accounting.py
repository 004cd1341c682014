"""For any table: rows in = rows read + rows refused or reported. Only a wholly blank line is no row."""

import csv
import gzip
import json
import logging
import re
from pathlib import Path

import openpyxl
import polars as pl
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judges import InputError
from judges.importing.source import Source
from judges.items.read_options import ReadOptions
from judges.items.reading import read_items
from judges.spec.task import Task
from tests.helpers import TASK
from tests.importing import matched

NOTES = Task(**TASK)
FORMATS = st.sampled_from(["csv", "tsv", "pasted.tsv", "jsonl", "jsonl.gz", "json", "xlsx", "parquet", "memory"])
TEXT = st.lists(st.sampled_from(['"', '"', ",", ";", "\t", "\n", " ", "word", "note", "NA", "7"]), max_size=4).map(
    "".join
)
IDS = st.sampled_from([*"0123456789", "", "id"])
ITEM_ROWS = st.tuples(IDS, st.sampled_from(["a", "b", "", "system"]), st.sampled_from(["t", "topic", '"t']), TEXT)
SCORE_ROWS = st.tuples(
    IDS,
    st.sampled_from(["ann", "bob"]),
    st.sampled_from(["5", "7,5", "10", "", "NA", "11", "good"]),
    st.sampled_from(["", "False", "timeout"]) | TEXT,
).filter(lambda row: row[0] != "id" or "note" not in row[3])  # which is refused, as the header of another table
quick = settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])


def save(kind, header, rows):
    objects = [dict(zip(header, row, strict=True)) for row in rows]
    lines = "".join(json.dumps(entry) + "\n" for entry in objects)
    path = Path(f"f.{kind}")
    match kind:
        case "memory":
            return objects
        case "csv" | "tsv":
            with path.open("w", newline="") as file:
                csv.writer(file, delimiter="," if kind == "csv" else "\t").writerows([header, *rows])
        case "pasted.tsv":
            path.write_text("".join("\t".join(" ".join(c.split()) for c in row) + "\n" for row in [header, *rows]))
        case "jsonl":
            path.write_text(lines)
        case "jsonl.gz":
            path.write_bytes(gzip.compress(lines.encode()))
        case "json":
            path.write_text(json.dumps(objects))
        case "parquet":
            pl.DataFrame(objects).write_parquet(path)
        case "xlsx":
            book = openpyxl.Workbook()
            for row in [header, *rows]:
                book.active.append(row)
            book.save(path)
    return path


def rows_reported(caplog):
    """The counts in the warnings, as a user would add them up. A row of scores has one score here."""
    counts = re.findall(r"(?:passed over|has) (\d+) (?:rows? (?:with no|with a|rep|above)|invalid)", caplog.text)
    return sum(map(int, counts))


@quick
@given(kind=FORMATS, rows=st.lists(ITEM_ROWS, max_size=8))
def test_every_row_of_items_is_accounted_for(kind, rows, caplog):
    rows = [("first", "a", "t", "A sound row."), *rows]
    caplog.clear()
    try:
        items = read_items(NOTES, save(kind, ("id", "system", "topic", "note"), rows), ReadOptions(skip_invalid=True))
    except InputError as refusal:
        assert re.search(r"(line|row) \d+: this seems to be the header", str(refusal))
        assert any(len({"id", "system", "topic", "note"} & {cell.strip() for cell in row}) > 1 for row in rows)
        return
    assert len(items) + rows_reported(caplog) == len(rows)
    if kind != "pasted.tsv":
        assert {items.fields(key)["note"] for key in items} <= {row[3] for row in rows}


@quick
@given(kind=FORMATS, rows=st.lists(SCORE_ROWS, max_size=8), skip=st.booleans())
def test_every_row_of_scores_is_accounted_for(kind, rows, skip, caplog):
    rows = [("first", "ann", "5", ""), *rows]
    known = [{"id": key, "topic": "t", "note": "n"} for key in ["first", *"01234567"]]
    items = read_items(NOTES, known, ReadOptions())
    source = save(kind, ("id", "rater", "grammar", "error"), rows)
    caplog.clear()
    caplog.set_level(logging.WARNING)
    try:
        placed = matched(NOTES, Source(source, ReadOptions(skip_invalid=skip), items=known), items)
    except InputError as refusal:
        assert not skip
        assert re.search(r"(line|row|entry) \d+", str(refusal))
    else:
        assert sum(map(len, placed.values())) + rows_reported(caplog) == len(rows)
