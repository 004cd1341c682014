"""Slices, shares, exports and changes between studies."""

import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import judges
from benchmarks.changes import gate, rate_coverage
from judges import InputError
from judges.items.rows import read_rows
from tests.helpers import TASK, cli, items, notes, panel, read_jsonl, snapshot, task, write_jsonl

DIMENSIONS = TASK["dimensions"] | {
    "safe": {"question": "Is it safe?", "yes_no": True, "weight": 0},
    "tone": {"question": "Which tone?", "choices": {"warm": "Warm", "cold": "Cold"}},
}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(notes(90))
    rows["language"] = np.repeat(rng.choice(["ro", "en"], 90), 2)
    rows["grammar"] = np.clip(
        np.round(rng.normal(5 + (rows["system"] == "a") * (rows["language"] == "ro"), 1.5)), 1, 10
    )
    rows["safe"] = np.where(rows["system"] == "a", 1, rng.random(180) < 0.6)
    rows["tone"] = rng.choice(["warm", "cold"], 180)
    given = rows.drop(columns=list(DIMENSIONS))
    judges.import_scores(task(dimensions=DIMENSIONS), rows[["item_id", *DIMENSIONS]], items=given, name="x")
    return rows


def test_slices_equal_a_plain_calculation(table):
    slices = judges.report(by="language")["slices"]
    assert slices.select("value", "rank").rows() == [("en", 1), ("en", 2), ("ro", 1), ("ro", 2)]
    for row in slices.to_dicts():
        scores = table.query("language == @row['value'] and system == @row['system']")["grammar"]
        interval = stats.ttest_1samp(scores, 0).confidence_interval()
        assert (row["score"], row["ci_low"], row["ci_high"], row["n"]) == pytest.approx(
            (scores.mean(), *interval, len(scores))
        )


def test_shares_and_their_differences_equal_a_plain_calculation(table):
    result = judges.report()
    assert len(result["shares"]) == 6
    for row in result["shares"].to_dicts():
        given = table.query("system == @row['system']")[row["dimension"]]
        hits = (given == (1 if row["answer"] == "yes" else row["answer"])).sum()
        low, high = proportion_confint(hits, 90, method="wilson")
        assert row["share"] == pytest.approx(hits / 90)
        assert 0 <= low - row["ci_low"] + 1e-9 < 0.01 and 0 <= row["ci_high"] - high + 1e-9 < 0.01
    warm = table.assign(warm=(table["tone"] == "warm") * 1.0).pivot(index="topic", columns="system", values="warm")
    pair = result["share_pairs"].filter(answer="warm").row(0, named=True)
    test = stats.ttest_rel(warm[pair["system_a"]], warm[pair["system_b"]])
    assert (pair["ci_low"], pair["ci_high"]) == pytest.approx(tuple(test.confidence_interval()))
    assert result["share_pairs"].filter(dimension="safe").select("system_a", "reason").row(0) == ("a", None)


@pytest.mark.parametrize("rate", [0.005, 0.025, 0.97])
def test_a_rate_near_an_end_keeps_its_coverage(rate):
    assert rate_coverage(rate, groups=100, runs=300) >= 0.94


def test_a_share_is_of_the_answers_that_a_system_got(serve):
    server = serve(lambda asked: {"tone": "cold" if int(asked.blocks["Topic"].split()[1]) >= 10 else "warm"})
    rows = [row for row in notes(20) if row["system"] == "a" or int(row["item_id"][1:]) < 10]
    shares = judges.run(task(dimensions={"tone": DIMENSIONS["tone"]}), rows, judge=server.judge())["shares"]
    assert shares.filter(system="b").select("answer", "share").rows() == [("warm", 1), ("cold", 0)]


def test_a_tie_between_choices_is_a_share_of_its_own(serve):
    server = serve(lambda asked: {"tone": "warm" if asked.model == "x" or "writer 0" in asked.text else "cold"})
    judged = panel(server.entry("x"), server.entry("y"))
    shares = judges.run(task(dimensions={"tone": DIMENSIONS["tone"]}), items(), panel=judged)["shares"]
    assert shares.filter(share=1).select("answer", "system").rows() == [("warm", "a"), ("(tie)", "b")]


def test_run_remembers_its_slices_and_takes_tags_and_paths(server):
    rows = [row | {"meta": {"tags": ["x", "y"][: n % 3]}} for n, row in enumerate(notes(3, "a"))]
    with pytest.raises(InputError, match=r"no item has a value in 'meta\.tag'\. Did you mean 'meta\.tags'"):
        judges.run(task(), rows, judge=server.judge(), by="meta.tag")
    assert server.asked == []
    judges.run(task(), rows, judge=server.judge(), by="meta.tags")
    assert judges.report()["slices"].select("value", "n").rows() == [("x", 2), ("y", 1), ("(none)", 1)]


# Exports

ROWS = [
    {"id": "007", "topic": ["a", "b"], "note": "=1+1", "n": 3, "meta": {"lang": "ro"}, "votes": "@x", "=h": -2.5},
    {"id": "8", "topic": "t", "note": 'Țest,\n"two"', "n": None, "meta": {"lang": "en", "k": [1]}, "votes": "-3"},
    {"id": "9", "topic": "t", "note": "Refused.", "n": 2**70, "meta": None, "votes": "", "late": True},
    {"id": "10", "topic": "t", "note": "", "n": 1, "meta": None, "votes": " padded "},
]


@pytest.fixture
def scored(serve):
    server = serve(lambda asked: "I cannot judge that." if asked.text == "Refused." else 9 - len(asked.text) // 2)
    judges.run(task(), write_jsonl("rows.jsonl", ROWS), judge=server.judge(), empty="lowest")


def test_every_row_and_column_comes_back(scored):
    result = judges.export("notes", "out.jsonl")
    exported = read_jsonl("out.jsonl")
    expected = [row | {"n": str(row["n"])} if row["id"] == "9" else row for row in ROWS]
    assert [dict(list(out.items())[: len(row)]) for out, row in zip(exported, ROWS, strict=True)] == expected
    assert [(row["overall"], row["panel_votes"], row["failure"]) for row in exported] == [
        (7, 1, None),
        (4, 1, None),
        (None, 0, "refusal"),
        (1, 0, None),
    ]
    assert exported[0]["verdicts"] == [{"judge": "m", "dimension": "grammar", "answer": 7, "reason": "A reason."}]
    assert (exported[0]["grammar_reason"], "'votes' is 'panel_votes'" in result.warnings[0]) == ("A reason.", True)


@pytest.mark.parametrize("suffix", ["json", "jsonl.gz", "csv", "tsv", "csv.gz", "parquet", "arrow", "xlsx"])
def test_an_export_can_be_read_again_and_replaced(scored, suffix):
    for _ in range(2):
        assert cli("export", "notes", f"out.{suffix}", "--json").exit_code == 0
    read = [row.cells for row in read_rows(f"out.{suffix}", ["id", "note"])]
    assert ([row["id"] for row in read], read[1]["note"]) == (["007", "8", "9", "10"], ROWS[1]["note"])


def test_text_stays_text_in_a_spreadsheet(scored):
    judges.export("notes", "out.xlsx")
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active.rows for cell in row]
    assert {cell.value for cell in cells if cell.data_type == "s"} >= {"=1+1", "=h", "007", "@x"}
    judges.export("notes", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second, *_ = csv.DictReader(file)
    assert (first["note"], first["votes"], first["'=h"], second["votes"]) == ("'=1+1", "'@x", "-2.5", "-3")
    assert json.loads(first["meta"]) == {"lang": "ro"}


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("overall >= 4", ["007", "8"]),
        ("meta.lang = 'en' OR failure IS NOT NULL", ["8", "9"]),
        ("n < 2 AND id <> '007'", ["10"]),
        ("overall > 10", []),
    ],
)
def test_where(scored, where, ids):
    assert judges.export("notes", "out.csv", where=where)["rows"]["id"].to_list() == ids


@pytest.mark.parametrize(
    ("file", "where", "said"),
    [
        ("rows.jsonl", None, "is no earlier export"),
        ("out.pdf", None, "not written"),
        ("out.csv", "overal > 3", "The columns are: id, topic"),
        ("out.csv", "overall >", "cannot be applied"),
        ("out.csv", "overall", "cannot be applied"),
    ],
)
def test_a_wrong_export_writes_nothing(scored, file, where, said):
    before = snapshot(".")
    with pytest.raises(InputError, match=said):
        judges.export("notes", file, where=where)
    assert snapshot(".") == before


def test_where_compares_a_csv_file_s_text_by_what_it_holds(serve):
    Path("rows.csv").write_text(
        ",id,topic,note,tweet,flag,len,human_verdicts\n"
        "10,1,t,A,1234567890123456789,True,9,x\n11,2,t,B,1234567890123456788,False,100,x\n12,3,t,C,5,True,NA,x\n"
    )
    thirds = {name: {"question": "?", "scale": [1, 5], "weight": 0.1} for name in "pqr"}
    server = serve(lambda asked: {"p": 5, "q": 5, "r": 2 if asked.text == "A" else 1})
    judges.run(task(dimensions=thirds), "rows.csv", judge=server.judge())
    conditions = [
        "tweet = 1234567890123456789",
        "flag = true",
        "len > 50",
        "id IN ('1', '3')",
        "id = 2",
        "overall >= 4",
    ]
    kept = [judges.export("notes", "out.csv", where=where)["rows"]["column 1"].to_list() for where in conditions]
    assert kept == [["10"], ["10", "12"], ["11"], ["10", "12"], ["11"], ["10"]]
    with pytest.raises(InputError, match="no earlier export"):
        judges.export("notes", "rows.csv")


def test_an_added_row_with_an_earlier_one_s_texts_is_kept_beside_it(server):
    for batch in (1, 2, 2):
        judges.run(
            task(), [{"topic": "t", "note": "Same.", "batch": batch, "meta": {}}], judge=server.judge(), add=True
        )
    judges.export("notes", "out.parquet")
    assert pl.read_parquet("out.parquet").select("batch", "meta").rows() == [(1, "{}"), (2, "{}")]


def test_a_changed_column_is_kept_with_no_call_and_a_wide_row_gives_a_row_for_each_system(server):
    for batch in (1, 2):
        rows = [{"topic": "t", "a": "One.", "b": "Two.", "batch": batch}]
        judges.run(task(), rows, judge=server.judge(), systems="a,b")
    exported = judges.export("notes", "out.parquet")["rows"]
    assert exported[:, :4].rows() == [("t", 2, "a", "One."), ("t", 2, "b", "Two.")]
    assert (len(server.asked), pl.read_parquet("out.parquet").equals(exported)) == (2, True)


# Changes


def week(study, scores, prompts=None, system="a", changes=None, name="x"):
    prompts = range(len(scores)) if prompts is None else prompts
    rows = [
        {"item_id": f"{study}{n}", "system": system, "topic": f"Topic {prompt}", "note": "Text.", "grammar": score}
        for n, (prompt, score) in enumerate(zip(prompts, scores, strict=True))
    ]
    judges.import_scores(TASK | (changes or {}), rows, name=name, study=study)


OLD = np.clip(np.round(np.random.default_rng(1).normal(6, 1.5, 60)), 3, 10)
NEW = OLD - np.random.default_rng(2).integers(0, 3, 60)


def test_a_change_is_that_of_the_paired_t_test_on_the_shared_groups():
    week("old", OLD)
    week("new", [*NEW[:9:-1], 10, 10], prompts=[*range(59, 9, -1), 100, 101], system="b")
    row = judges.diff("old", "new")["changes"].row(0, named=True)
    test = stats.ttest_rel(NEW[10:], OLD[10:])
    low, high = test.confidence_interval()
    assert (row["change"], row["ci_low"]) == pytest.approx(((NEW - OLD)[10:].mean(), low))
    assert high <= row["ci_high"] < high + 0.1  # towards zero it allows for outliers that 50 groups may have missed
    assert (row["n"], row["left_out"], row["outcome"], row["old_system"]) == (50, 12, "fell", "a")


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("old new", 0, "of a surely fell"),
        ("old new --gate", 3, "Gate failed: a fell"),
        ("old new --gate --tolerance 0.3", 3, "fell by more than 0.3"),
        ("old new --gate --tolerance 1", 0, "Gate passed"),
        ("new old --gate", 0, "a surely rose"),
        ("old old --gate", 0, "Gate passed"),
        ("old nowhere", 2, "nowhere is no folder"),
    ],
)
def test_the_gate(arguments, status, said):
    week("old", OLD)
    week("new", NEW)
    before = snapshot(".")
    run = cli("diff", *arguments.split())
    assert (run.exit_code, said in run.output, snapshot(".") == before) == (status, True, True)


def test_failures_that_may_hide_a_fall_and_too_few_groups_leave_the_gate_undecided():
    week("old", OLD)
    week("failing", [None if n % 3 == 0 else score for n, score in enumerate(OLD)])
    week("few", OLD[:3] - 2)
    outcomes = [judges.diff("old", new, gate=True) for new in ("failing", "few")]
    assert [(result.status, result["changes"]["outcome"][0]) for result in outcomes] == [
        (1, "may have fallen"),
        (1, "too few groups"),
    ]


def test_a_few_shared_prompts_or_texts_cannot_hide_a_collapse():
    week("old", [9] * 60)
    week("new", [9] * 40 + [1] * 60, prompts=[*range(40), *range(100, 160)])
    assert judges.diff("old", "new", gate=True).status == 1
    alone = TASK | {"blocks": TASK["blocks"][1:]}
    for study, score in (("first", 9), ("second", 1)):
        texts = [f"Same {n}" for n in range(6)] + [f"{study} {n}" for n in range(40)]
        scores = {"note": texts, "grammar": [9] * 6 + [score] * 40}
        judges.import_scores(alone, scores, items={"note": texts}, name="x", study=study)
    assert judges.diff("first", "second", gate=True).status == 3


def test_a_harsh_judge_that_missed_the_earlier_study_makes_no_sure_fall():
    assert gate("absent_judge", runs=5)[0] == 0


def test_other_prompts_are_compared_unpaired():
    week("old", OLD)
    week("new", OLD - 2, prompts=range(100, 160))
    result = judges.diff("old", "new", gate=True)
    assert (result.status, result["changes"]["paired"][0], "not paired" in result.warnings[0]) == (3, False, True)


@pytest.mark.parametrize(
    ("other", "said"),
    [({"changes": {"instructions": "Be kind."}}, "rubrics differ, in instructions"), ({"name": "y"}, "panels differ")],
)
def test_studies_that_differ_in_rubric_or_panel_are_refused(other, said):
    week("old", OLD)
    week("new", OLD, **other)
    with pytest.raises(InputError, match=said):
        judges.diff("old", "new")


def test_a_judge_with_other_settings_is_another_panel(server):
    for study, temperature in (("old", 0), ("new", 1)):
        judges.run(task(), items(), judge=server.entry(temperature=temperature), study=study)
    with pytest.raises(InputError, match="in the settings of m"):
        judges.diff("old", "new")


def test_the_gate_seldom_fails_by_chance_and_finds_half_a_point():
    assert gate("ordinary", runs=40)[0] <= 0.1
    assert gate("ordinary", runs=20, fall=0.5)[0] >= 0.9
