"""`compare` against judges with planted tastes."""

import json
import math
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import judges
from tests.helpers import TASK, cli, items, notes, panel, read_jsonl, snapshot, task, write_jsonl
from tests.scripted import completion, error

RECORDS = "outputs/notes_pairs/notes_m.jsonl"
MANY = [f"s{n:02}" for n in range(12)]


def texts(asked):
    return asked.blocks["Note (first)"], asked.blocks["Note (second)"]


def writers(asked):
    return [int(re.search(r"writer (\d+)", text)[1]) for text in texts(asked)]


def said(lead):
    return {"preference": "tie" if not lead else "first" if lead > 0 else "second", "explanation": ["It reads well."]}


def earlier_writer(asked):
    first, second = writers(asked)
    return said(second - first)


def always_first(_):
    return said(1)


def column(result, frame, name, by="system"):
    return dict(result[frame].select(by, name).rows())


def test_each_pair_is_asked_in_both_orders_with_no_name_and_is_not_paid_for_twice(serve):
    server = serve(earlier_writer)
    result = judges.compare(task(), items(6, ["alpha", "beta", "gamma"]), judge=server.judge())
    shown = [texts(asked) for asked in server.asked]
    assert len(set(shown)) == len(shown) == 36
    assert all((b, a) in shown and a.split()[1] == b.split()[1] for a, b in shown)
    assert not any(re.search("alpha|beta|gamma", asked.prompt) for asked in server.asked)
    assert "grammar: Is it correct?" in server.asked[0].prompt
    assert column(result, "strengths", "rank") == {"alpha": 1, "beta": 2, "gamma": 3}
    assert column(result, "strengths", "win_rate") == {"alpha": 1, "beta": 0.5, "gamma": 0}
    assert judges.compare("notes")["calls"].select("reused", "new").rows() == [(36, 0)]
    assert pl.read_ndjson(RECORDS)["reason"].unique().to_list() == ["It reads well."]
    header = Path("outputs/results/notes_strengths.csv").read_text().splitlines()[0]
    assert header.startswith("system,strength,ci_low,ci_high,rank,win_rate,n,length_controlled")
    assert len(judges.show("notes", "alpha0")["attempts"]) == len(judges.show("notes", "alpha0")["verdicts"]) == 4


def test_a_judge_that_follows_position_casts_ties_and_fails_the_gate(serve):
    server = serve(always_first)
    result = judges.compare(task(), items(20), judge=server.judge(), gate=True)
    assert result["strengths"].select("strength", "rank").rows() == [(0, 1), (0, 1)]
    assert result["order_bias"].select("consistent", "picks_first", "n", "outcome").rows() == [(0, 1, 20, "fail")]
    assert result.status == 3


def test_a_fair_judge_passes_and_one_that_always_ties_does_not(serve):
    server = serve(lambda asked: said(0) if asked.model == "idle" else earlier_writer(asked))
    result = judges.compare(task(), items(40), judge=[server.judge(), server.judge("idle")])
    assert column(result, "order_bias", "outcome", "judge") == {"m": "pass", "idle": "uninformative"}


def test_one_order_is_no_comparison_and_unfinished_pairs_cannot_make_a_winner(serve):
    def script(asked):
        is_lost = int(asked.text.split()[1]) >= 20 and writers(asked)[0] == 1
        return "I will not say." if is_lost else earlier_writer(asked)

    server = serve(script)
    result = judges.compare(task(), items(40), judge=server.judge())
    assert result.status == 1
    assert result["strengths"].select("n", "unfinished").rows() == [(20, 20)] * 2
    assert result["preferences"]["preference"].null_count() == 20
    assert result["leads"]["reason"].to_list() == ["missing answers"]
    assert result["strengths"]["ci_low"][0] < 0
    server.script = earlier_writer
    again = judges.compare("notes")
    assert (again["calls"]["new"].item(), again["leads"]["reason"].item()) == (20, None)


def test_a_judge_that_is_down_gives_no_ranking(serve):
    result = judges.compare(task(), items(), judge=serve(lambda _: error(401, "no key")).judge())
    assert (result.status, result["strengths"]["strength"].count()) == (1, 0)
    assert "no ranking" in result.summary[0]
    judges.report()


def test_token_probabilities_make_the_preference(serve):
    def script(asked):
        chances = {"first": 0.6, "sec": 0.2, "tie": 0.2} if writers(asked)[0] == 0 else {"first": 0.5, "second": 0.5}
        top = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
        parts = ['{"preference": "', "first", '"}']
        tokens = [{"token": part, "logprob": 0, "top_logprobs": top if part == "first" else []} for part in parts]
        return completion("".join(parts), logprobs=tokens)

    result = judges.compare(task(), items(), judge=serve(script).entry(probabilities=True, scores_only=True))
    assert result["preferences"]["preference"].to_list() == pytest.approx([(0.7 + 0.5) / 2] * 3)
    assert result["order_bias"]["picks_first"].item() == 1


def test_against_asks_only_for_the_baseline_s_pairs(serve):
    server = serve(earlier_writer)
    result = judges.compare(task(), items(5, MANY), judge=server.judge(), against="s03")
    assert len(server.asked) == 5 * 11 * 2
    assert all(3 in writers(asked) for asked in server.asked)
    assert result["strengths"]["rank"].count() == 12
    with pytest.raises(judges.InputError, match="Did you mean 's03'"):
        judges.compare("notes", against="s03x")


def test_many_systems_are_ranked_from_chosen_pairs_and_a_resumed_run_asks_nothing(serve):
    server = serve(earlier_writer)
    estimate = judges.compare(task(), items(20, MANY), judge=server.judge(), dry_run=True)["estimate"]
    result = judges.compare(task(), items(20, MANY), judge=server.judge())
    assert len(server.asked) == estimate["calls"].item() == 20 * 33 * 2
    assert result["strengths"]["system"].to_list() == MANY
    gaps = [abs(np.subtract(*writers(asked))) for asked in server.asked]
    assert np.mean(gaps[-300:]) < np.mean(gaps[:300]) - 0.3
    assert judges.compare("notes", seed=5)["calls"]["new"].item() == 0
    assert judges.compare("notes", all_pairs=True)["calls"].select("reused", "new").rows() == [(1320, 1320)]


def test_a_system_that_joins_later_is_compared_in_every_group(serve):
    server = serve(earlier_writer)
    judges.compare(task(), items(8, MANY), judge=server.judge())
    result = judges.compare(task(), items(8, [*MANY, "new"]))
    assert result["strengths"].filter(system="new").select("rank", "groups").rows() == [(13, 8)]
    assert result["calls"]["new"].item() <= 8 * 4 * 2


def test_a_budget_stops_the_calls_and_the_same_command_goes_on(serve):
    server = serve(earlier_writer)
    judge = server.entry(price=[10, 10], max_tokens=20, concurrency=1)
    assert judges.compare(task(), items(30), judge=judge, budget=0.03).status == 1
    assert 0 < len(server.asked) <= 0.03 / 0.0011
    assert judges.compare(task(), items(30), judge=judge).status == 0
    assert len(server.asked) == 60


def test_scores_and_pairs_share_a_study_and_a_new_rubric_outdates_both(serve):
    server = serve(lambda asked: earlier_writer(asked) if "Note (first)" in asked.blocks else 5)
    judges.run(task(), items(), judge=server.judge("scorer"))
    both = judges.compare("notes", judge=server.judge())
    assert (both["ranking"]["score"].to_list(), both["strengths"]["rank"].to_list()) == ([5, 5], [1, 2])
    assert judges.run("notes")["calls"].select("judge", "new").rows() == [("scorer", 0)]
    reworded = judges.run(task(instructions="Be strict."))
    assert reworded["strengths"]["strength"].count() == 0
    assert any("6 verdicts of m" in warning for warning in reworded.warnings)
    assert judges.compare(task())["calls"].select("judge", "reused", "new").rows() == [("m", 6, 0)]


def test_an_edited_text_is_compared_again(serve):
    server = serve(earlier_writer)
    judges.compare(task(), items(), judge=server.judge())
    rows = notes()
    rows[0]["note"] += " More."
    assert judges.compare("notes", rows)["calls"].select("reused", "new").rows() == [(4, 2)]
    assert len(read_jsonl(RECORDS)) == 6


def test_context_that_differs_is_shown_with_each_text(serve):
    server = serve(earlier_writer)
    rows = [row | {"case": 1, "topic": f"Sources of {n}"} for n, row in enumerate(notes(1))]
    judges.compare(task(group_field="case"), rows, judge=server.judge())
    for asked in server.asked:
        assert list(asked.blocks) == ["Topic (first)", "Note (first)", "Topic (second)", "Note (second)"]
        assert asked.blocks["Topic (first)"] == f"Sources of {writers(asked)[0]}"


def test_an_empty_text_loses_with_no_call(serve):
    server = serve(earlier_writer)
    rows = [row | {"note": ""} if row["item_id"] in ("a0", "a1") else row for row in notes(8)]
    result = judges.compare(task(), rows, judge=server.judge(), empty="lowest")
    assert (len(server.asked), column(result, "strengths", "win_rate")["a"]) == (12, 0.75)


def test_a_group_with_many_samples_counts_once(serve):
    server = serve(lambda asked: said(np.subtract(*writers(asked))) if "many" in asked.text else earlier_writer(asked))
    extra = [
        row | {"item_id": f"{row['item_id']}-{n}", "topic": "T", "note": f"{row['note']} many {n}"}
        for n in range(9)
        for row in notes(1)
    ]
    result = judges.compare(task(), notes(4) + extra, judge=server.judge())
    assert result["strengths"].select("system", "win_rate", "n", "groups").row(0) == ("a", 0.8, 13, 5)


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"blocks": TASK["blocks"][1:]}, {}, "nothing to compare"),
        ({}, {"template": "$note $question", "pattern": "(.)"}, "cannot compare two"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_anything_is_written(server, changes, settings, message):
    with pytest.raises(judges.InputError, match=message):
        judges.compare(task(**changes), items(), judge=server.entry(**settings))
    assert (server.asked, snapshot()) == ([], {})


def test_a_panel_compares_rows_in_memory_and_through_a_study_alike(serve):
    server = serve(earlier_writer)
    judge_panel = judges.Panel([server.judge("x"), server.judge("y")])
    in_memory = judge_panel.compare(TASK, pl.DataFrame(notes(6)))
    assert not list(Path().iterdir())
    assert in_memory["preferences"]["winner"].to_list() == [f"a{n}" for n in range(6)]
    assert len(in_memory["verdicts"]) == 24
    assert in_memory["verdicts"].equals(in_memory["verdicts"].sort("judge", "first", "second"))
    for _ in range(2):
        assert judge_panel.compare(TASK, notes(6), study="kept")["strengths"].equals(in_memory["strengths"])
    assert len(server.asked) == 48


def test_the_texts_of_one_system_are_compared_with_each_other(serve):
    rows = [{"topic": row["topic"], "note": row["note"]} for row in notes(2, "abc")]
    result = judges.Panel(serve(earlier_writer).judge()).compare(TASK, rows)
    winners = result["preferences"].join(result["rows"], left_on="winner", right_on="item_id")["note"]
    assert (sum("writer 0" in note for note in winners), len(winners), len(result["strengths"])) == (4, 6, 0)


def test_the_command_prints_the_strengths_and_audit_gates_on_the_pairs(serve):
    server = serve(lambda asked: always_first(asked) if "Note (first)" in asked.blocks else 5)
    judged = panel(server.entry())
    printed = cli("compare", task(), write_jsonl("f.jsonl", notes(20)), "--panel", judged)
    assert (printed.exit_code, "Strengths in pairs" in printed.stdout) == (0, True)
    audited = cli("audit", "notes", "--panel", judged, "--only", "position", "--gate", "--json")
    findings = {row["audit"]: row["outcome"] for row in json.loads(audited.stdout)["findings"]}
    assert (audited.exit_code, findings["pair_position"], "pair_length" in findings) == (3, "fail", False)
    assert judges.report()["findings"].select("audit", "dimension").is_unique().all()


def test_an_empty_text_forfeits_only_as_many_pairs_as_another_would_have_had(serve):
    rows = [row | {"note": ""} if row["item_id"] in ("s000", "s001") else row for row in notes(10, MANY)]
    result = judges.Panel(serve(earlier_writer).judge()).compare(TASK, rows, empty="lowest")
    best = result["strengths"].row(by_predicate=pl.col("system") == "s00", named=True)
    assert best["win_rate"] == pytest.approx(0.8, abs=0.04)
    assert best["length_controlled"] < result["strengths"]["length_controlled"].max()


def test_against_changes_no_result_of_a_finished_study(serve):
    rows = [row | {"note": ""} if row["item_id"] == "c0" else row for row in notes(6, "abc")]
    before = judges.compare(task(), rows, judge=serve(earlier_writer).judge(), empty="lowest")
    assert judges.compare("notes", against="a")["strengths"].equals(before["strengths"])


def test_the_order_of_the_rows_does_not_change_which_texts_meet(serve):
    rows = [row | {"system": row["system"].lower()} for row in notes(3, "aAbB")]
    judges.compare(task(), rows, judge=serve(earlier_writer).judge())
    assert judges.compare("notes", [rows[1], rows[0], *rows[2:]])["calls"]["new"].item() == 0


def test_an_audit_of_a_study_that_has_only_pairs_makes_no_call(serve):
    server = serve(earlier_writer)
    judges.compare(task(), items(20), judge=server.judge())
    for only in ("position", "pair_position"):
        printed = cli("audit", "notes", "--only", only, "--gate")
        assert (printed.exit_code, "pair_position: pass" in printed.stdout, len(server.asked)) == (0, True, 40)
