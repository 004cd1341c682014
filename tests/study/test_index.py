"""The index is a cache: with it, without it, stale or damaged, every result is the same."""

import shutil
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import judges
from tests.helpers import notes, read_jsonl, task, write_jsonl

RECORDS = Path("outputs/notes_panel/notes_m.jsonl")
ROWS = [
    row | {"item_id": f"i{n}", "kind": n % 3, "draft": f"Draft {n}."} for n, row in enumerate(notes(12, ["a", "b"]))
]


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setattr("judges.study.index.LEAST_BYTES", 0)
    return serve(lambda asked: {"grammar": {"score": len(asked.text) % 7 + 1, "justification": "So."}})


@pytest.fixture
def run(server):
    def run(**options):
        return judges.run(task(), "f.jsonl", judge=server.judge(), **options)

    write_jsonl("f.jsonl", ROWS)
    return run


def new_records(result):
    return result["calls"]["new"].sum()


def test_a_resumed_run_parses_neither_the_items_nor_the_records(run, monkeypatch):
    first = run()
    for reader in ("api.inputs.read_items", "items.items._offsets", "study.current.RecordReader._read"):
        monkeypatch.setattr(f"judges.{reader}", None)
    monkeypatch.setattr("judges.study.superseding.with_records", None)
    again = run(by="kind")
    assert (new_records(again), again["calls"]["reused"].sum()) == (0, 24)
    for name in ("ranking", "items", "usage"):
        assert_frame_equal(again[name], first[name])
    assert set(again["slices"]["value"]) == {"0", "1", "2"}


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(run):
    before = run()["items"]["grammar"].sum()
    score = read_jsonl(RECORDS)[0]["scores"]["grammar"]["score"]
    edited = Path("edited.jsonl")
    edited.write_text(RECORDS.read_text().replace(f'"score":{score}', '"score":9', 1))
    shutil.copystat(RECORDS, edited)
    edited.replace(RECORDS)
    assert judges.report()["items"]["grammar"].sum() == before - score + 9


def flip(content, at):
    flipped = bytearray(content)
    flipped[at] ^= 1
    return flipped


@pytest.mark.parametrize("damage", [lambda content, at: content[:at], flip], ids=["cut", "flipped"])
@pytest.mark.parametrize("at", [0, 0.2, 0.6, 0.99])
def test_a_damaged_index_is_made_again(run, damage, at):
    first = run()
    entries = list(Path("outputs/.index").iterdir())
    for entry in entries:
        entry.write_bytes(damage(entry.read_bytes(), int(at * entry.stat().st_size)))
    again = run()
    assert (len(entries), new_records(again)) == (3, 0)
    assert_frame_equal(again["items"], first["items"])


def test_every_change_leads_to_the_calls_that_it_needs(run, server):
    run()
    RECORDS.write_bytes(RECORDS.read_bytes()[:-20])  # a crash tore the last line
    judges.report()
    assert new_records(run()) == 1
    assert len(read_jsonl(RECORDS)) == 24
    write_jsonl("f.jsonl", [ROWS[0] | {"note": "Another note."}, *ROWS[1:]])
    assert new_records(run()) == 1
    assert new_records(judges.run("notes", [ROWS[0] | {"item_id": "more"}], add=True)) == 1
    assert len(run()["items"]) == 24  # the file again replaces the study's items
    assert new_records(run(map={"note": "draft"})) == 24
    assert new_records(run(map={"note": "draft"}, scores_only=True)) == 24
    assert new_records(run()) == 0
    assert new_records(run(fresh=True)) == 24


def test_commands_that_only_read_write_no_index(run):
    run()
    shutil.rmtree("outputs/.index")
    run(dry_run=True)
    judges.export("notes", "kept.csv")
    assert not Path("outputs/.index").exists()


def test_an_edit_keeps_the_earlier_item_and_no_other(run):
    run()
    write_jsonl("f.jsonl", [ROWS[0] | {"note": "Another note."}, *ROWS[2:]])
    run()
    [samples] = Path("outputs/superseded").glob("*samples.jsonl")
    [columns] = Path("outputs/superseded").glob("*columns.jsonl")
    assert [row["note"] for row in read_jsonl(samples)] == [ROWS[0]["note"], ROWS[1]["note"]]
    assert [row["item_id"] for row in read_jsonl(columns)] == ["i0", "i1"]


def test_a_file_that_an_audit_added_to_the_items_is_not_taken_for_all_of_them(run, server):
    run()
    write_jsonl("part.jsonl", ROWS[:6])
    judges.audit(task(), "part.jsonl", judge=server.judge(), only="stability")
    assert len(judges.run(task(), "part.jsonl", judge=server.judge())["items"]) == 6
