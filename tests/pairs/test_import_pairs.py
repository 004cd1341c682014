"""Verdicts on pairs from elsewhere, sheets of pairs, and the public data."""

import choix
import numpy as np
import openpyxl
import polars as pl
import pytest

import judges
from benchmarks.pairs import llmbar, vicuna80
from tests.helpers import DATA, TASK, cli, items, needs_data, notes, snapshot, task
from tests.pairs.test_compare import column, earlier_writer

GROUPED = TASK | {"group_field": "topic"}


def verdicts(*rows):
    return [dict(zip(("topic", "first", "second", "verdict", "judge"), row, strict=False)) for row in rows]


def a_wins(systems, topics, judge="j"):
    a, b = systems
    return verdicts(*(row for n in topics for row in ((n, a, b, "first", judge), (n, b, a, "second", judge))))


def test_a_person_may_see_one_order_and_a_model_may_not():
    rows = verdicts(("Topic 0", "b", "a", "First. "), ("Topic 1", "a", "b", "tie"))
    model = judges.import_scores(GROUPED, rows, items=notes(), pairs=True, name="m", study="model")
    assert model["preferences"]["preference"].to_list() == [None, None]
    person = judges.import_scores(GROUPED, rows, items=notes(), pairs=True, name="p", role="human")
    assert person["preferences"].select("preference", "winner").rows() == [(0, "b0"), (0.5, None)]


def test_votes_with_no_rater_all_count_and_a_second_import_replaces_the_first():
    rows = verdicts(*[("Topic 0", "a", "b", "first")] * 2, ("Topic 0", "b", "a", "first"))
    for _ in range(2):
        result = judges.import_scores(GROUPED, rows, items=notes(), pairs=True, name="crowd", role="human")
        assert result["preferences"].select("preference", "votes").rows() == [(pytest.approx(2 / 3), 3)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("Topic 1", "a", "b", "a"), "the verdict 'a' is not first, second or tie"),
        (("Topic 1", "a", "bb", "tie"), "there is no system 'bb'. Did you mean 'b'"),
        (("Topic 9", "a", "b", "tie"), "a has no item whose 'topic' is 'Topic 9'"),
        (("Topic 1", "a", "a", "tie"), "are the same"),
        (("Topic 1", "a0", "b1", "tie"), "not in one group"),
        (("Topic 0", "a", "b", "tie"), "repeats the pair and the judge"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(row, message):
    rows = a_wins("ab", ["Topic 0"]) + verdicts((*row, "j"))
    with pytest.raises(judges.InputError, match=message):
        judges.import_scores(GROUPED, rows, items=notes(), pairs=True)
    assert snapshot() == {}
    assert (
        judges.import_scores(GROUPED, rows, items=notes(), pairs=True, skip_invalid=True)["imported"]["records"][0] == 2
    )


def test_a_system_that_never_loses_has_a_finite_strength_and_a_wide_interval():
    few, many = (judges.import_scores(GROUPED, a_wins("ab", range(n)), pairs=True, study=str(n)) for n in (5, 50))
    assert few["strengths"]["strength"][0] == pytest.approx(np.log(11) / 2)  # as if 5.5 to 0.5
    assert (few["leads"]["reason"][0], many["leads"]["reason"][0]) == ("within chance", None)
    assert many["strengths"]["ci_high"][0] - many["strengths"]["ci_low"][0] > 1
    assert any("never lost" in warning for warning in many.warnings)
    assert many["strengths"]["length_controlled"].count() == 0  # the study has no texts


def test_sets_that_never_meet_are_not_ranked_against_each_other():
    result = judges.import_scores(GROUPED, a_wins("ab", range(9)) + a_wins("cd", range(9)), pairs=True)
    assert result["strengths"]["rank"].count() == 0
    assert result["leads"].select("system_a", "system_b").rows() == [("a", "b"), ("c", "d")]
    assert "never meet: a and b; c and d" in result.summary[0]
    joined = judges.import_scores(GROUPED, a_wins("be", range(9)), pairs=True)
    assert column(joined, "strengths", "rank") == {"a": 1, "b": 2, "e": 3, "c": None, "d": None}


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_a_sheet_of_pairs_is_blind_and_comes_back(serve, kind):
    judges.compare(task(), items(20, ["alpha", "beta"]), judge=serve(earlier_writer).judge())
    written = judges.review("notes", sample=12, format=kind)
    sheet, path = written["sheet"], written["file"].item()
    assert "alpha" not in sheet.write_csv()
    answers = ["first" if "writer 0" in text else "second" for text in sheet["note (first)"]]
    assert answers.count("first") == 6
    if kind == "csv":
        pl.read_csv(path).with_columns(verdict=pl.Series(answers)).write_csv(path)
    else:
        book = openpyxl.load_workbook(path)
        for row, answer in enumerate(answers, 2):
            book["Ratings"].cell(row, sheet.columns.index("verdict") + 1, answer)
        book.save(path)
    assert cli("import", "notes", path, "--pairs", "--role", "human", "--name", "ann").exit_code == 0
    assert judges.report()["accuracy"].filter(judge="panel").select("accuracy", "n").rows() == [(1, 12)]


def test_pairs_that_were_picked_for_a_dispute_are_no_sample():
    split = verdicts(("Topic 0", "a", "b", "first", "j"), ("Topic 0", "b", "a", "first", "j"))
    judges.import_scores(GROUPED, a_wins("ab", ["Topic 1", "Topic 2"]) + split, items=notes(), pairs=True)
    sheet = judges.review("notes", disputed=True, format="csv")["sheet"]
    assert sheet["topic"].to_list() == ["Topic 0"]
    rated = judges.import_scores(
        "notes", sheet.with_columns(verdict=pl.lit("first")), pairs=True, role="human", name="p"
    )
    assert "accuracy" not in rated


@needs_data
def test_vicuna80():
    result = vicuna80(DATA, "study")
    order = ["gpt4", "claude", "vicuna-13b", "gpt35", "bard"]
    assert result["strengths"]["system"].to_list() == result["people_strengths"]["system"].to_list() == order
    table = pl.read_csv(DATA / "prd-vicuna80" / "verdicts.csv")
    wins = np.zeros((5, 5))
    for first, second, verdict in table.select("first", "second", "verdict").rows():
        share = {"first": 1, "tie": 0.5, "second": 0}[verdict]
        wins[order.index(first), order.index(second)] += share
        wins[order.index(second), order.index(first)] += 1 - share
    assert result["strengths"]["strength"].to_list() == pytest.approx(choix.ilsr_pairwise_dense(wins), abs=1e-6)
    accuracy = column(result, "accuracy", "accuracy", "judge")
    assert (accuracy["gpt4"], accuracy["panel"]) == pytest.approx((0.768, 0.781), abs=5e-4)
    bias = {judge: rest for judge, *rest in result["order_bias"].select("judge", "consistent", "picks_first").rows()}
    assert bias["gpt4"] + bias["bard"] == pytest.approx([0.689, 0.624, 0.369, 0.812], abs=5e-4)
    assert column(result, "order_bias", "outcome", "judge")["bard"] == "fail"
    assert judges.audit("vicuna80", study="study", gate=True).status == 3


@needs_data
def test_order_bias_on_the_vicuna80_pairs_that_people_decided():
    table, votes = (pl.read_csv(DATA / "prd-vicuna80" / name) for name in ("verdicts.csv", "human.csv"))
    lead = pl.col("verdict").replace_strict({"first": 1, "tie": 0, "second": -1}).sum()
    decided = votes.group_by("question_id", "first", "second").agg(lead).filter(pl.col("verdict") != 0).drop("verdict")
    both = pl.concat([decided, decided.select("question_id", first="second", second="first")])
    result = judges.import_scores(TASK | {"group_field": "question_id"}, table.join(both, on=both.columns), pairs=True)
    bias = {judge: rest for judge, *rest in result["order_bias"].select("judge", "consistent", "picks_first").rows()}
    assert bias["gpt4"] + bias["bard"] == pytest.approx([0.709, 0.612, 0.384, 0.805], abs=5e-4)


@needs_data
def test_llmbar():
    result = llmbar(DATA, "study")
    accuracy = column(result, "accuracy", "accuracy", "judge")
    assert (accuracy["GPT-4"], accuracy["panel"]) == pytest.approx((0.845, 0.603), abs=5e-4)
    assert column(result, "order_bias", "consistent", "judge")["GPT-4"] == pytest.approx(0.928, abs=5e-4)


def test_a_corrected_file_of_nameless_votes_replaces_them_all():
    for votes in (["first", "second", "second"], ["first"]):
        rows = verdicts(*(("Topic 0", "a", "b", vote) for vote in votes))
        result = judges.import_scores(GROUPED, rows, items=notes(), pairs=True, name="crowd", role="human")
    assert result["preferences"].select("preference", "votes").rows() == [(1, 1)]


def test_people_who_see_ties_do_not_confirm_the_panel_s_order():
    judges.import_scores(GROUPED, a_wins("ab", range(8)), pairs=True)
    ties = verdicts(*((n, "a", "b", "tie", "ann") for n in range(8)))
    result = judges.import_scores("notes", ties, pairs=True, role="human")
    assert "same order" not in " ".join(result.summary)
    assert result["strengths"]["rank"].to_list() == [1, 2]


def test_texts_can_follow_the_votes(serve):
    votes = verdicts(*((f"Topic {n}", "b", "a", "second", "ann") for n in range(3)))
    judges.import_scores(GROUPED, votes, pairs=True, role="human", study="outputs")
    server = serve(earlier_writer)
    for _ in range(2):
        result = judges.compare(GROUPED, notes(), judge=server.judge())
        assert result["confusion"].filter(judge="m").select("answer", "n").rows() == [("the same winner", 3)]
    assert len(server.asked) == 6


def test_a_sheet_about_other_texts_or_without_the_option_is_refused(serve):
    judges.compare(task(), items(), judge=serve(earlier_writer).judge())
    sheet = judges.review("notes")["sheet"].with_columns(verdict=pl.lit("first"), rater=pl.lit("ann"))
    with pytest.raises(judges.InputError, match="pass pairs=True"):
        judges.import_scores("notes", sheet, role="human")
    judges.compare("notes", [row | {"note": row["note"] + " More."} for row in notes()])
    with pytest.raises(judges.InputError, match="changed since this sheet"):
        judges.import_scores("notes", sheet, role="human", pairs=True)


def test_a_peer_that_follows_position_convicts_nobody_of_a_liking_for_length():
    rows = [row | {"note": "word " * 9} if row["system"] == "a" and n < 56 else row for n, row in enumerate(notes(40))]
    rows = [row | {"note": "word " * 5} if row["system"] == "b" else row for row in rows]
    topics = [f"Topic {n}" for n in range(40)]
    lazy = [row | {"verdict": "first", "judge": name} for name in "xy" for row in a_wins("ab", topics)]
    result = judges.import_scores(GROUPED, a_wins("ab", topics) + lazy, items=rows, pairs=True)
    assert result["findings"].filter(judge="j", audit="pair_length")["outcome"].item() != "fail"
