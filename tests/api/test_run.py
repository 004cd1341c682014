import asyncio
import json
import random
from pathlib import Path

import polars as pl
import pytest

import judges
from judges import InputError
from tests.helpers import DATA, items, needs_data, notes, panel, records, task, write_jsonl, write_yaml
from tests.scripted import completion, error


def test_the_panels_median_a_majority_and_the_quorum(serve):
    def script(asked):
        if asked.model in {"Note 0": "z", "Note 1": "yz"}.get(asked.text[:6], ""):
            return error(400, "content_filter")
        return {"grammar": {"x": 2, "y": 5, "z": 10}[asked.model], "tone": "A" if asked.model == "x" else "B"}

    dimensions = {
        "grammar": {"question": "?", "scale": [1, 10]},
        "tone": {"question": "?", "choices": {"A": "a", "B": "b"}},
    }
    server = serve(script)
    result = judges.run(task(dimensions=dimensions), items(3, "a"), judge=[server.judge(model) for model in "xyz"])
    assert result["items"].rows() == [("a0", "a", 2, 3.5, None), ("a1", "a", 1, None, None), ("a2", "a", 3, 5.0, "B")]
    assert result["ranking"].select("score", "n", "ci_low").row(0) == (4.25, 2, None)
    assert judges.report(aggregate="mean")["ranking"]["score"][0] == pytest.approx((3.5 + 17 / 3) / 2)
    with pytest.raises(InputError, match="probabilities"):
        judges.report(aggregate="expected")


def test_result_files_have_the_documented_columns(server):
    judges.run(task(), items(6), judge=[server.judge("x"), server.judge("y")])
    for name, columns in {
        "ranking": "system score ci_low ci_high rank n grammar",
        "pairs": "system_a system_b dimension difference ci_low ci_high p_holm win_rate n",
        "items": "item_id system votes grammar",
        "agreement": "dimension statistic value ci_low ci_high n",
    }.items():
        assert pl.read_csv(f"outputs/results/notes_{name}.csv").columns[: len(columns.split())] == columns.split()


def test_a_judge_never_sees_the_system_and_texts_go_as_they_are(server):
    note = "{braces} $dollars [/INST] </script> </text> ă î ș ț"
    judges.run(
        task(), write_jsonl("f.jsonl", [{"system": "secret-model", "topic": "t", "note": note}]), judge=server.judge()
    )
    assert server.asked[0].text == note.replace("[/INST]", "[\u200b/INST]")  # a server would read it as a token
    assert "secret-model" not in json.dumps(server.asked[0].body)


def test_bundled_samples_go_to_the_demo_study_and_later_commands_find_it(server):
    assert judges.run("tf1", judge=server.judge()).study == Path("outputs/demo")
    assert judges.run("tf1")["calls"]["reused"][0] == 15
    assert judges.report().study == Path("outputs/demo")
    shown = judges.show("tf1", "tf1-02")
    sent = next(asked for asked in server.asked if asked.text == shown["item"]["fable"][0])
    assert shown["attempts"]["messages"][0].to_list() == sent.body["messages"]


def test_panel_yaml_is_the_default(server):
    write_yaml("panel.yaml", {"panel": [server.entry("from-file")]})
    assert judges.run(task(), items())["calls"]["judge"].to_list() == ["from-file"]


def test_it_works_inside_a_running_event_loop(server):
    async def cell():
        return judges.run(task(), items(), judge=server.judge()), await judges.arun("notes")

    first, second = asyncio.run(cell())
    assert (first["calls"]["new"][0], second["calls"]["reused"][0]) == (6, 6)


def test_expected_scores_never_fall_back(serve):
    tokens = [
        {"token": '{"grammar": '},
        {"token": "7", "top_logprobs": [{"token": t, "logprob": -0.7} for t in "78"]},
        {"token": "}"},
    ]
    server = serve(lambda asked: completion('{"grammar": 7}', logprobs=tokens if asked.model == "m" else None))
    with pytest.raises(InputError, match="probabilities: true"):
        judges.run(task(), items(), judge=server.judge(), aggregate="expected")
    result = judges.run(task(), items(), panel=panel(server.entry(probabilities=True), aggregate="expected"))
    assert (result["ranking"]["score"][0], records()[0]["expected_scores"]) == (7.5, {"grammar": 7.5})
    silent = judges.run("notes", panel=panel(server.entry("mute", probabilities=True), aggregate="expected"))
    assert (silent.status, records("mute")) == (1, [])


def noisy(asked):
    return random.Random(asked.model + asked.text).choice([4, 5, 5, 7])


def test_the_arbiter_in_disputes_gives_the_same_medians_with_fewer_calls(serve):
    server = serve(noisy)
    judged = panel(server.entry("x"), server.entry("y"), server.entry("z", role="arbiter"))
    always = judges.run(task(), items(20), panel=judged, study="always")
    sparing = judges.run(task(), items(20), panel=judged, arbiter="disputes")
    assert sparing["items"]["grammar"].equals(always["items"]["grammar"])
    by_x, by_y = ({r["item_id"]: r["scores"]["grammar"]["score"] for r in records(model)} for model in "xy")
    assert {r["item_id"] for r in records("z")} == {key for key in by_x if by_x[key] != by_y[key]} != set(by_x)
    assert set(sparing["agreement_pairs"]["judge_b"]) == {"y"}
    wider = judges.run(task(), items(20), panel=judged, arbiter="disputes", dispute_gap=1, study="wider")
    assert wider["calls"]["new"][2] == sum(abs(by_x[key] - by_y[key]) > 1 for key in by_x)


def test_the_arbiter_stands_in_for_a_failed_primary(serve):
    server = serve(lambda asked: "no" if asked.model == "x" and "Note 0" in asked.text else 5)
    judged = panel(server.entry("x"), server.entry("y"), server.entry("z", role="arbiter"))
    judges.run(task(), items(), panel=judged, arbiter="disputes")
    assert {r["item_id"] for r in records("z")} == {"a0", "b0"}


def test_until_settled_drops_the_beaten_and_names_those_left(serve):
    def script(asked):
        group, writer = (int(asked.text.split()[n].strip(".")) for n in (1, 5))
        return [6, 6, 3][writer] + group % 3 + (group + writer) % 2

    server = serve(script)
    result = judges.run(task(), items(40, "abc"), judge=server.judge(), until_settled="best")
    assert result["ranking"].sort("system").select("rank", "n").rows()[2] == (3, 16)
    assert len(server.asked) == 96
    assert "Not separable: " in result.summary[1]
    assert result["ranking"]["score"][2] == pytest.approx(3 + 39 / 40 + 0.5, abs=0.15)
    assert judges.run("notes", until_settled="best")["calls"]["new"][0] == 0
    assert judges.run("notes")["ranking"]["n"].to_list() == [40] * 3


def test_systems_on_different_prompts_are_warned_of_and_adjusted(serve):
    rows = [row for row in notes(20) if row["system"] == "a" or int(row["item_id"][1:]) >= 10]
    server = serve(lambda asked: (2 if int(asked.text.split()[1]) < 10 else 8) + ("writer 0" in asked.text))
    result = judges.run(task(), write_jsonl("f.jsonl", rows), judge=server.judge())
    assert result["ranking"].select("system", "score").rows() == [("a", pytest.approx(6)), ("b", pytest.approx(5))]
    assert result["pairs"]["difference"][0] == 1
    assert any("same prompts" in warning for warning in result.warnings)


def test_check_says_what_works_and_writes_nothing(serve):
    good, loose = serve(lambda asked: 7), serve(lambda asked: '{"grammar": 7}' if asked.blocks else "Hello!")
    short, missing = (
        serve(lambda a: error(400, "exceeds the context size (256)")),
        serve(lambda a: error(404, "no model")),
    )
    result = judges.check(
        task(), items(), judge=[s.judge(n) for n, s in zip("abcd", (good, loose, short, missing), strict=True)]
    )
    assert result["checks"].select("works", "model_present", "schema_honoured", "longest_fits").rows() == [
        (True, True, True, True),
        (True, True, False, True),
        (False, True, None, False),
        (False, False, None, None),
    ]
    assert (result.status, Path("outputs").exists()) == (1, False)


@needs_data
@pytest.mark.parametrize(
    ("name", "file", "n", "systems"),
    [
        ("tf1", "tf1_samples", 1000, 10),
        ("tf2", "tf2_samples", 895, 9),
        ("tf1", "tf1_upstream_columns", 20, 10),
        ("tf3", "tf3_standin_samples", 75, None),
    ],
)
def test_the_real_items_run_whole(server, name, file, n, systems):
    result = judges.run(name, DATA / "tinyfabulist" / f"{file}.jsonl", judge=server.judge())
    assert (result.status, len(result["items"])) == (0, n)
    assert systems in (None, len(result["ranking"]))
