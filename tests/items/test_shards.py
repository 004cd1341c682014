"""Items in a folder or under a pattern, and `run --sample`."""

from collections import Counter
from pathlib import Path

import polars as pl
import pytest

import judges
from tests.helpers import TASK, cli, notes, read_jsonl, task, write_jsonl


@pytest.fixture
def shards():
    """A shard for each system, so that every group is spread over all of them."""
    Path("shards/more/.hidden").mkdir(parents=True)
    for system, name in zip("abc", ("a", "b", "more/c"), strict=True):
        pl.DataFrame(notes(60, "abc")).filter(system=system).write_parquet(f"shards/{name}.parquet")
    for other in ("README.md", "_SUCCESS", "_meta.json", "more/.hidden/x.csv"):
        Path("shards", other).write_text("no table")


@pytest.mark.parametrize(("source", "size"), [("shards", 180), ("shards/*.parquet", 120), ("shards/**/*.parquet", 180)])
def test_a_folder_or_a_pattern_is_one_table_for_every_command(shards, server, source, size):
    assert len(judges.run(TASK, source, judge=server.judge())["items"]) == size
    assert len(judges.Panel([server.judge()]).score(TASK, source)) == size
    assert judges.compare(TASK, source, dry_run=True)["estimate"]["calls"][0] == size * (size // 60 - 1)
    scores = [{"item_id": "b0", "grammar": 3}]
    assert len(judges.import_scores(TASK, scores, items=source, name="n", study="other")["imported"]) == 1


def test_a_fault_names_its_shard_and_an_unclear_folder_is_refused(shards, server):
    pl.DataFrame([notes(1, "d")[0] | {"note": ""}]).write_parquet("shards/d.parquet")
    assert "d.parquet, row 1: 'note' is empty" in cli("run", task(), "shards", "--judge", server.judge()).output
    write_jsonl("shards/info.json", [{}])
    for source, said in (("shards", "several formats"), ("shards/*.csv", "no file matches")):
        with pytest.raises(judges.InputError, match=said):
            judges.run(TASK, source, judge=server.judge())


def test_a_file_with_a_wildcard_in_its_name_is_that_file(server):
    assert len(judges.run(TASK, write_jsonl("items[1].jsonl", notes()), judge=server.judge())["items"]) == 6


def drawn(server, study, **options):
    judges.run(TASK, "shards", judge=server.judge(), study=study, **options)
    return Counter(row["topic"] for row in read_jsonl(f"{study}/notes_samples.jsonl"))


def test_a_sample_is_whole_groups_from_all_shards_and_the_study_keeps_only_those(shards, server):
    small = drawn(server, "one", sample=32)
    assert (list(small.values()), len(server.asked)) == ([3] * 10, 30)
    assert max(int(topic.split()[1]) for topic in small) > 30
    assert (small < drawn(server, "one", sample=60), len(server.asked)) == (True, 60)
    assert drawn(server, "two", sample=32, seed=1) != small
    assert drawn(server, "three", sample=1000).total() == 180


def test_a_sample_needs_a_file_and_room_for_a_group(shards, server):
    with pytest.raises(judges.InputError, match="below the size of the first group"):
        drawn(server, "one", sample=2)
    with pytest.raises(judges.InputError, match="sample= needs items="):
        judges.run("tf1", sample=2, judge=server.judge())


@pytest.mark.parametrize("systems", ["aa", "ab"])
def test_a_larger_sample_reuses_a_smaller_one_where_shards_number_their_rows_anew(server, systems):
    Path("shards").mkdir()
    for shard, system in enumerate(systems):
        rows = [{"id": n, "system": system, "topic": f"Topic {shard} {n}", "note": "A note."} for n in range(50)]
        write_jsonl(f"shards/{shard}.jsonl", rows)
    assert [drawn(server, "one", sample=size).total() for size in (2, 90)] == [2, 90]
    assert len(server.asked) == 90


def test_a_folder_leaves_out_no_shard_in_silence(server):
    for folder, system in (("shards", "a"), ("elsewhere", "b")):
        Path(folder).mkdir()
        write_jsonl(f"{folder}/rows.jsonl", notes(2, system))
    Path("shards/linked").symlink_to(Path("elsewhere").resolve())
    assert len(judges.run(TASK, "shards", judge=server.judge())["items"]) == 4
    for name, said in (("gone.jsonl", "gone.jsonl: no such file"), ("packed.jsonl.zst", "several formats")):
        Path("shards", name).symlink_to(f"nowhere/{name}")
        with pytest.raises(judges.InputError, match=said):
            judges.run(TASK, "shards", judge=server.judge())
