"""`filter`, with a panel whose score is the number of good words in a note."""

import datetime
import gzip
import json
import random
import re
import shutil
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import judges
from judges.filtering.folder import KeptFolder
from judges.filtering.scoring import Scoring
from tests.backends.test_ray import cluster  # noqa: F401 - a fixture
from tests.helpers import TASK, cli, read_jsonl, snapshot, task, write_jsonl
from tests.scripted import Scripted, error, honest

GOOD, POOR = ["bright", "clear", "kind"], ["muddy", "dull", "harsh"]
RUSSIAN = "Совсем другой язык, которого судья никогда не видел и не знает."


def worth(text):
    return 1 + sum(word in GOOD for word in text.split())


def rows(size, seed=0):
    """The system `a` writes better than `b`."""
    rng, made = random.Random(seed), []
    for number in range(size):
        system = "ab"[2 * number // size]
        words = [rng.choice(GOOD if rng.random() < (0.7 if system == "a" else 0.3) else POOR) for _ in range(9)]
        note = " ".join(["The", "note", "is", *words])
        made.append({"id": number, "system": system, "topic": "A topic", "note": note, "shop": f"shop {number % 3}"})
    return made


def write_shards(folder="shards", sizes=(700, 500, 300)):
    Path(folder).mkdir()
    for number, size in enumerate(sizes):
        pl.DataFrame(rows(size, number)).write_parquet(f"{folder}/part-{number}.parquet")
    return folder


def kept(folder="kept"):
    return pl.concat(
        pl.read_parquet(file).with_columns(shard=pl.lit(file.name)) for file in sorted(Path(folder).glob("*.parquet"))
    )


@pytest.fixture
def panel(serve):
    return serve(lambda asked: worth(asked.text))


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder, server = tmp_path_factory.mktemp("learnt"), Scripted(lambda asked: worth(asked.text))
    judges.filter(
        TASK, rows(600, 9), out=folder / "kept", keep=0.5, calls=200, judge=server.judge(), study=folder / "study"
    )
    server.stop()
    return f"learned/{folder}/study/notes_filter_judge"


def test_one_command_keeps_the_best_and_its_account_is_true(panel):
    result = judges.filter(task(), write_shards(), out="kept", keep=0.2, calls=300, judge=panel.judge())
    found, everything = result["filter"].row(0, named=True), kept("shards")
    scores = kept()["note"].map_elements(worth, pl.Int64)
    assert (result.status, len(panel.asked), len(read_jsonl("outputs/notes_samples.jsonl"))) == (0, 294, 294)
    assert (found["system"], found["rows"], found["kept"], len(scores)) == ("all", 1500, 300, 300)
    assert found["mean_kept_low"] < scores.mean() < found["mean_kept_high"]
    assert scores.mean() > everything["note"].map_elements(worth, pl.Int64).top_k(300).mean() - 0.2
    assert kept().drop("predicted").join(everything, on=everything.columns, how="anti").is_empty()
    assert dict(result["filter"][1:].select("system", "kept").rows()) == dict(kept()["system"].value_counts().rows())
    assert "The filter changes the mix" in " ".join(result.summary)
    assert pl.read_csv("outputs/results/notes_filter.csv")["kept"][0] == 300

    card = json.loads(Path("outputs/notes_filter_judge/judge.json").read_text())
    assert card["labels"]["items"] + found["n"] == 294
    assert pl.read_parquet("kept").equals(kept().drop("shard"))
    before = snapshot("kept")
    assert (
        "0 new, 294 reused"
        in cli("filter", "notes", "shards/*.parquet", *["--out", "kept", "--keep", "0.2", "--calls", "300"]).output
    )
    assert snapshot("kept") == before


def test_by_keeps_the_same_share_of_each_slice_and_replaces_an_earlier_filter(learned):
    judges.filter(TASK, write_shards(), out="kept", keep=0.9, judge=learned)
    result = judges.filter(TASK, "shards", out="kept", keep=0.1, judge=learned, by="system,shop")
    sizes = (frame.group_by("system", "shop").len().sort("system", "shop")["len"] for frame in (kept("shards"), kept()))
    assert all(abs(own - of_all / 10) <= 0.5 for of_all, own in zip(*sizes, strict=True))
    assert result["filter_slices"].filter(by="shop")["share_kept"].round(2).to_list() == [0.1] * 3
    assert result["filter"]["precision"].null_count() == 3
    assert not Path("outputs").exists()


def test_rows_that_tie_at_the_cut_are_taken_from_every_shard(learned):
    Path("shards").mkdir()
    for number in range(4):
        pl.DataFrame(rows(2)[:1] * 100).write_parquet(f"shards/{number}.parquet")
    result = judges.filter(TASK, "shards", out="kept", keep=0.25, judge=learned)
    assert result["filter_shards"]["kept"].to_list() == [25] * 4


def test_a_lowest_score_and_a_reused_judge_that_a_panel_tests(learned, panel, monkeypatch):
    result = judges.filter(TASK, write_shards(), out="kept", min_score=7.5, judge=[learned, panel.judge()], calls=100)
    found = result["filter"].row(0, named=True)
    assert (kept()["predicted"].min() >= 7.5, found["n"] > 90, found["precision"] > 0.9) == (True, True, True)
    assert found["recall_low"] <= found["recall"] <= found["recall_high"]
    monkeypatch.setattr("judges.backends.learned.likeness._NEAR", 2)  # all these notes are near copies of learnt ones
    scored = judges.Panel([learned]).score(TASK, kept().drop("predicted"))
    assert (scored["overall"] - kept()["predicted"]).abs().median() < 1e-3


def test_a_filter_that_knows_nothing_writes_nothing(serve, learned):
    noise = serve(honest).judge()
    for study, judge in (("new", noise), ("reused", [noise, learned])):
        result = judges.filter(TASK, rows(900), out="kept", keep=0.3, calls=200, judge=judge, study=study)
        assert (result.status, "not shown to beat chance" in result.summary[0]) == (3, True)
    assert not Path("kept").exists()


def test_the_calls_are_a_hard_cap_over_retries_judges_and_runs(serve):
    server = serve(lambda asked: error(500, "down") if asked.number % 5 == 4 else worth(asked.text))
    members = [server.entry("m"), server.entry("n"), server.entry("w", role="baseline")]
    for _ in range(2):
        assert judges.filter(TASK, rows(900), out="kept", keep=0.3, calls=600, judge=members).status == 0
        assert (len(server.asked), {asked.model for asked in server.asked}) == (600, {"m", "n"})


def test_a_budget_ends_the_sample_and_any_other_stop_writes_nothing(panel, serve):
    priced = panel.entry(price=[1000, 0], max_tokens=10)  # a tenth of a dollar a call
    assert judges.filter(TASK, rows(900), out="kept", keep=0.3, calls=800, budget=20, judge=priced).status == 0
    assert 150 < len(panel.asked) <= 200
    locked_out = serve(lambda asked: worth(asked.text) if asked.number < 150 else error(401, "no"))
    result = judges.filter(TASK, rows(900), out="other", keep=0.3, calls=300, judge=locked_out.judge(), study="second")
    assert (result.status, Path("other").exists()) == (1, False)


def test_columns_and_types_come_through_in_every_format(learned):
    typed = pl.DataFrame(rows(40)).with_columns(
        pl.col("id").cast(pl.UInt16),
        pl.col("shop").cast(pl.Enum([f"shop {n}" for n in range(3)])),
        day=datetime.date(2020, 1, 2),
        price=pl.lit(Decimal("1.50")),
        tags=pl.lit(["x"]),
        predicted=pl.lit("earlier"),
    )
    Path("in/deep").mkdir(parents=True)
    typed.write_parquet("in/a.parquet")
    typed.write_ipc("in/deep/a.arrow")
    plain = [row | {"code": "007", "sum": "=1+1"} for row in rows(40)]
    pl.DataFrame(plain).write_csv("in/a.csv")
    pl.DataFrame(plain).write_excel("in/a.xlsx")
    Path("in/a.jsonl.gz").write_bytes(gzip.compress(Path(write_jsonl("a.jsonl", plain)).read_bytes()))
    judges.filter(TASK, "in/**/a.*", out="kept", min_score=6, judge=learned)

    for frame in (pl.read_parquet("kept/a.parquet"), pl.read_ipc("kept/deep/a.arrow")):
        assert frame.drop("predicted_2").equals(typed.filter(pl.col("id").is_in(frame["id"].to_list())))
        assert frame.schema == typed.schema | {"predicted_2": pl.Float64}
    expected = [plain[number] | {"predicted_2": score} for number, score in frame.select("id", "predicted_2").rows()]
    assert 5 < len(expected) < 35
    assert [json.loads(line) for line in gzip.decompress(Path("kept/a.jsonl.gz").read_bytes()).splitlines()] == expected
    assert pl.read_csv("kept/a.csv", schema_overrides={"code": pl.String}).to_dicts() == expected
    assert pl.read_excel("kept/a.xlsx", engine="openpyxl").to_dicts() == expected


def test_arrows_own_types_and_the_notes_of_pandas_are_kept(learned):
    frame = pd.DataFrame(rows(40)).set_index("id").assign(large=pd.array([2**60 + 1, None] * 20, "Int64"))
    table = pa.Table.from_pandas(frame, preserve_index=True).append_column("code", pa.array([b"ab"] * 40, pa.binary(2)))
    Path("in").mkdir()
    pq.write_table(table, "in/a.parquet", row_group_size=7)
    with pa.ipc.new_stream("in/a.arrow", table.schema) as stream:
        stream.write_table(table, max_chunksize=7)
    judges.filter(TASK, "in/a.*", out="kept", min_score=6, judge=learned)
    for found in (pq.read_table("kept/a.parquet"), pa.ipc.open_stream("kept/a.arrow").read_all()):
        assert found.drop_columns("predicted").equals(table.take(found["id"]))
        assert found.to_pandas()["large"].max() == 2**60 + 1


def test_a_late_column_a_huge_number_and_empty_shards_come_through(learned):
    Path("in").mkdir()
    write_jsonl("in/a.jsonl", rows(1100) + [row | {"predicted": "mine", "n": 10**30} for row in rows(10)])
    Path("in/b.jsonl").touch()
    Path("in/c.csv").write_text("topic,note\n")
    pl.DataFrame(rows(2)).clear().write_parquet("in/d.parquet")
    result = judges.filter(TASK, "in/*", out="kept", min_score=1.01, judge=learned)
    assert (result.status, result["filter_shards"]["rows"].to_list()) == (0, [1110, 0, 0, 0])
    assert [read_jsonl("kept/a.jsonl")[-1][name] for name in ("predicted", "n")] == ["mine", 10**30]
    assert (len(list(Path("kept").iterdir())), pl.read_parquet("kept/d.parquet").columns[-1]) == (4, "predicted_2")


def test_small_slices_still_give_the_share_that_was_asked(learned):
    sliced = [row | {"shop": row["id"] // 3} for row in rows(300)]
    assert judges.filter(TASK, sliced, out="kept", keep=0.15, by="shop", judge=learned)["filter"]["kept"][0] == 45


def test_other_rows_in_memory_and_a_study_of_a_run_are_not_taken_over(learned, panel):
    for keep in (0.5, 0.2):
        judges.filter(TASK, rows(100), out="kept", keep=keep, judge=learned)
    with pytest.raises(judges.InputError, match="not the kept rows of these shards"):
        judges.filter(TASK, rows(100, 1), out="kept", keep=0.2, judge=learned)
    plain = [{name: row[name] for name in ("system", "topic", "note")} for row in rows(100)]
    judges.run(TASK, plain, judge=panel.judge())
    with pytest.raises(judges.InputError, match="that no filter drew"):
        judges.filter(TASK, plain, out="other", keep=0.2, calls=60, judge=panel.judge())


def test_no_verdict_is_lost_when_the_shards_or_the_cap_change(panel):
    def again(calls):
        return judges.filter(TASK, "shards", out="kept", keep=0.3, calls=calls, judge=panel.judge())

    write_shards()
    first = again(200)
    assert (again(60)["filter"].equals(first["filter"]), len(panel.asked)) == (True, 196)
    pl.DataFrame(rows(1500, 5)).write_parquet("shards/part-3.parquet")
    before = snapshot(".")
    with pytest.raises(judges.InputError, match=r"Pass calls=(\d+)") as refusal:
        again(200)
    assert snapshot(".") == before
    later = again(enough := int(re.search(r"calls=(\d+)", str(refusal.value))[1]))
    assert later["learned"]["labels"][0] + later["filter"]["n"][0] == len(panel.asked) <= enough
    assert later["learned"]["labels"][0] > first["learned"]["labels"][0]


def test_a_reused_judge_is_tested_on_a_fair_sample_of_a_corpus_with_copies(panel):
    corpus = rows(500) + [rows(2)[0] | {"note": "The note is dull dull harsh"}] * 500
    judges.filter(TASK, corpus, out="kept", keep=0.3, calls=200, judge=panel.judge())
    reused = [panel.judge(), "learned/outputs/notes_filter_judge"]
    found = judges.filter(TASK, corpus, out="other", keep=0.3, calls=200, judge=reused, study="second", seed=1)
    truth = sum(worth(row["note"]) for row in corpus) / len(corpus)
    assert found["filter"]["mean_all_low"][0] < truth < found["filter"]["mean_all_high"][0]


def test_bad_rows_and_shards_are_named_and_counted_and_the_rest_goes_on(learned):
    Path("shards").mkdir()
    faulty = rows(50)
    faulty[3]["note"], faulty[7]["note"] = "", RUSSIAN
    write_jsonl("shards/a.jsonl", faulty)
    Path("shards/b.jsonl").write_text("{\n" + Path("shards/a.jsonl").read_text()[:40])
    write_jsonl("shards/c.jsonl", [{"text": "No note."}])
    result = judges.filter(TASK, "shards", out="kept", keep=0.5, judge=learned)
    assert result["filter_shards"].select("shard", "rows", "invalid", "unscored").rows() == [
        ("a.jsonl", 50, 1, 1),
        ("b.jsonl", None, None, None),
        ("c.jsonl", None, None, None),
    ]
    assert (result.status, [file.name for file in Path("kept").iterdir()]) == (1, ["a.jsonl"])
    assert "a.jsonl, line 4: 'note' is empty" in result.warnings[1]
    assert "c.jsonl has no column" in result.warnings[0]


@pytest.mark.parametrize("where", [(Scoring, "__call__"), (KeptFolder, "put")])
def test_it_goes_on_from_the_shards_that_were_done(learned, monkeypatch, where):
    judges.filter(TASK, write_shards(), out="clean", keep=0.3, judge=learned)
    original, done = getattr(*where), []

    def dies_once(self, shard, *more):
        done.append(shard.name)
        if len(done) == 2:
            raise KeyboardInterrupt
        return original(self, shard, *more)

    monkeypatch.setattr(*where, dies_once)
    with pytest.raises(KeyboardInterrupt):
        judges.filter(TASK, "shards", out="kept", keep=0.3, judge=learned)
    assert len(list(Path("kept").glob("*.parquet"))) == (where[1] == "put")
    judges.filter(TASK, "shards", out="kept", keep=0.3, judge=learned)
    assert (done.count("part-0.parquet"), kept().equals(kept("clean"))) == (1, True)


def test_a_shard_that_has_changed_is_scored_again(learned):
    judges.filter(TASK, write_shards(), out="kept", keep=0.3, judge=learned)
    pl.DataFrame(rows(200, 7)).write_parquet("shards/part-0.parquet")
    judges.filter(TASK, "shards", out="kept", keep=0.3, judge=learned)
    judges.filter(TASK, "shards", out="clean", keep=0.3, judge=learned)
    assert (len(kept()), kept().equals(kept("clean"))) == (300, True)


def test_workers_and_a_ray_cluster_keep_the_rows_that_one_process_does(learned, monkeypatch, cluster):  # noqa: F811
    judges.filter(TASK, write_shards(), out="one", keep=0.3, judge=learned)
    monkeypatch.setattr("judges.filtering.passes._ROWS_FOR_WORKERS", 0)
    judges.filter(TASK, "shards", out="workers", keep=0.3, judge=learned)
    monkeypatch.setattr("joblib.Parallel", None)
    judges.filter(TASK, "shards", out="ray", keep=0.3, judge=learned, ray=cluster[1])
    assert kept("one").equals(kept("workers"))
    assert kept("one").equals(kept("ray"))


@pytest.mark.parametrize(
    ("items", "options", "said"),
    [
        ("shards", {"out": "shards"}, "holds the input"),
        ("shards/*.parquet", {"out": "."}, "holds the input"),
        ("shards", {"out": "shards/kept"}, "would be read as shards"),
        ("other", {}, "not the kept rows of these shards"),
        ("shards/part-0.parquet", {}, "not the kept rows of these shards"),
        ("shards", {"out": "other"}, "not the kept rows of these shards"),
        ("shards", {"keep": 33}, "between 0 and 1"),
        ("shards", {"min_score": 5}, "either a share"),
        ("shards", {"by": "shops"}, "no row has a value in 'shops'"),
        ("shards", {"by": "id"}, "over 200 slices"),
        ("shards", {"judge": ()}, "how many calls"),
        ([rows(2)[0] | {"note": RUSSIAN}], {"out": "new"}, "unlike those that it learnt from"),
        ("shards", {"map": {"note": "nothing"}}, "no column 'nothing'"),
    ],
)
def test_what_could_lose_or_mislead_is_refused_before_any_change(learned, items, options, said):
    shutil.copytree(write_shards(), "other")
    judges.filter(TASK, "shards", out="kept", keep=0.3, judge=learned)
    before = snapshot(".")
    with pytest.raises(judges.InputError, match=said):
        judges.filter(TASK, items, **{"out": "kept", "keep": 0.5, "judge": learned} | options)
    assert snapshot(".") == before


def test_a_dry_run_calls_and_writes_nothing(panel):
    result = judges.filter(TASK, rows(900), out="kept", keep=0.3, calls=100, judge=panel.judge(), dry_run=True)
    assert (result["estimate"]["calls"].to_list(), panel.asked, snapshot(".")) == ([98], [], {})
