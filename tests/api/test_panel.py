"""`Panel.score`: rows in, rows out."""

import asyncio
import copy
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import pairwise
from pathlib import Path

import datasets
import pandas as pd
import polars as pl
import pytest

import judges
from judges import InputError, Judge, Panel, Task
from judges.engine.engine import Engine
from judges.engine.limits import Turns
from tests.helpers import TASK, items, notes, one_row, panel, records, task, write_jsonl
from tests.moments import Moment, all_of, called
from tests.scripted import HANG, completion, error, honest, true_score

ADDED = ["grammar", "overall", "votes", "failure", "verdicts"]
ROWS = [
    {"n": 5, "topic": "Foxes", "note": "A fox ran.", "day": date(2024, 1, 1)},
    {"n": 4, "topic": "Foxes", "note": "  ", "day": None},
    {"n": 3, "topic": "Foxes", "note": "A fox ran.", "day": date(2024, 1, 3)},
    {"n": 2, "topic": "Crows", "note": "FILTER this.", "day": date(2024, 1, 4)},
    {"n": 1, "topic": "Crows", "note": None, "day": date(2024, 1, 5)},
    {"n": 0, "topic": "Crows", "note": "A crow sang.", "day": date(2024, 1, 6)},
]


def choosy(asked):
    return error(400, "content_filter") if "FILTER" in asked.text else honest(asked)


def three(server, **settings):
    return Panel([server.entry(model, **settings) for model in "xyz"])


def median(note):
    return sorted(true_score(model, note) for model in "xyz")[1]


def parquet(rows):
    pl.DataFrame(rows).write_parquet("rows.parquet")
    return "rows.parquet"


@pytest.mark.parametrize("study", [None, "study"])
@pytest.mark.parametrize("kind", [list, iter, pl.DataFrame, pl.LazyFrame, datasets.Dataset.from_list, parquet])
def test_each_kind_of_table_gives_a_row_for_each_row(serve, kind, study):
    scored = three(serve(choosy)).score(TASK, kind(ROWS), study=study)
    assert scored.columns == [*ROWS[0], *ADDED]
    assert scored.select(*ROWS[0]).equals(pl.DataFrame(ROWS))
    assert scored.select(*ROWS[0]).schema == pl.DataFrame(ROWS).schema
    fox, crow = median("A fox ran."), median("A crow sang.")
    assert scored.select("grammar", "overall", "votes", "failure").rows() == [
        (fox, fox, 3, None),
        (None, None, 0, "empty_text"),
        (fox, fox, 3, None),
        (None, None, 0, "filtered"),
        (None, None, 0, "empty_text"),
        (crow, crow, 3, None),
    ]
    assert scored["verdicts"][5].to_list() == [
        {"judge": model, "dimension": "grammar", "answer": true_score(model, "A crow sang."), "reason": "A reason."}
        for model in "xyz"
    ]


def test_a_pandas_frame_keeps_its_index_and_types(serve):
    frame = pd.DataFrame(ROWS, index=pd.Index(list("zzabca"), name="key")).astype({"n": "int8", "topic": "category"})
    frame[7] = pd.array([1, None, 3, 4, 5, 6], dtype="Int64")
    before = frame.copy()
    judged = three(serve(choosy))
    scored = judged.score(TASK, frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(scored[list(frame.columns)], before)
    expected = judged.score(TASK, ROWS)
    assert list(scored.columns[-5:]) == ADDED
    assert scored["verdicts"].tolist() == expected["verdicts"].to_list()
    for name in ADDED[:-1]:
        assert [None if pd.isna(value) else value for value in scored[name]] == expected[name].to_list()


def test_a_selection_of_a_dataset_and_a_batch_of_one(server):
    dataset = datasets.Dataset.from_list(notes(3)).select([4, 1])
    judged = Panel(server.judge())
    expected = [true_score("m", note) for note in dataset["note"]]
    assert judged.score(TASK, dataset)["grammar"].to_list() == expected
    mapped = dataset.map(lambda batch: {"score": judged.score(TASK, batch)["overall"].to_list()}, batched=True)
    assert list(mapped["score"]) == expected


def test_values_that_polars_would_change_come_back_as_they_were(server):
    rows = [
        {"topic": "t", "note": "Fine.", "id": 1, "meta": {"a": 1}, "flag": True, "ratio": 2**53 + 1},
        {"topic": "t", "note": 12, "id": "two", "meta": {"b": [2]}, "flag": 2, "ratio": 0.5},
        "not a row",
    ]
    scored = Panel(server.judge()).score(TASK, rows)
    assert scored["failure"].to_list() == [None, None, "bad_row"]
    for name in rows[0]:
        assert repr(scored[name].to_list()[1]) == repr(rows[1][name])
        assert scored[name].to_list() == [rows[0][name], rows[1][name], None]


def test_a_file_comes_back_with_its_own_names_and_values(server):
    Path("rows.csv").write_text("ID;Topic;Story\n007;t;One.\n008;t;\n")
    scored = Panel(server.judge()).score(TASK, "rows.csv", map={"note": "story"})
    assert scored.select("ID", "Story", "failure").rows() == [("007", "One.", None), ("008", "", "empty_text")]
    scored = Panel(server.judge()).score(TASK, write_jsonl("rows.jsonl", [{"topic": "t", "note": "n", "k": [1, 2]}]))
    assert scored["k"].to_list() == [[1, 2]]


def test_no_rows_give_no_rows(server):
    judged = Panel(server.judge())
    assert judged.score(TASK, []).columns == ADDED
    assert judged.score(TASK, pl.DataFrame(ROWS).clear(), study="study").shape == (0, 9)
    assert judged.score(TASK, pd.DataFrame(ROWS).iloc[:0]).shape == (0, 9)
    assert not list(Path().iterdir())


def test_no_file_is_opened_for_writing_and_a_repeated_row_is_asked_once(server, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", pytest.fail)
    three(server).score(TASK, [ROWS[0], ROWS[2]])
    assert (len(server.asked), list(Path().iterdir())) == (3, [])


def test_the_quorum_a_tie_and_baselines(serve):
    def script(asked):
        if asked.model in asked.text:
            return error(400, "content_filter")
        return {"grammar": {"x": 2, "y": 5, "z": 10, "w": 1}[asked.model], "tone": "A" if asked.model == "x" else "B"}

    tone = {"tone": {"question": "?", "choices": {"A": "a", "B": "b"}}}
    server = serve(script)
    judged = Panel([*map(server.judge, "xyz"), server.entry("w", role="baseline")], aggregate="mean")
    rows = [{"topic": "t", "note": note} for note in ("-", "z", "yz")]
    scored = judged.score(TASK | {"dimensions": TASK["dimensions"] | tone}, rows)
    assert scored.select("grammar", "tone", "votes", "failure").rows() == [
        (17 / 3, "B", 3, None),
        (3.5, None, 2, None),
        (None, None, 1, "filtered"),
    ]
    assert [(v["judge"], v["answer"]) for v in scored["verdicts"][2]] == [
        ("x", "2"),
        ("x", "A"),
        ("w", "1"),
        ("w", "B"),
    ]
    assert judged.score(TASK | {"dimensions": tone}, rows)["failure"].to_list() == [None, "tie", "filtered"]


def test_expected_scores(serve):
    chances = [{"token": token, "logprob": -0.7} for token in "78"]
    tokens = [{"token": '{"grammar": '}, {"token": "7", "top_logprobs": chances}, {"token": "}"}]
    server = serve(lambda asked: completion('{"grammar": 7}', logprobs=tokens))
    judged = Panel(server.entry(probabilities=True), aggregate="expected")
    for study in (None, "study"):
        scored = judged.score(TASK, one_row(0), study=study)
        assert (scored["grammar"][0], scored["verdicts"][0][0]["answer"]) == (7.5, 7)


def test_a_judge_that_stopped_is_tried_again_by_the_next_call(serve):
    server = serve(lambda asked: error(401, "no"))
    with Panel(server.judge()) as judged:
        assert judged.score(TASK, notes(5))["failure"].to_list() == ["key"] * 10
        server.script = honest
        assert judged.score(TASK, notes(5))["failure"].to_list() == [None] * 10


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda j: Panel([]), "one or more judges"),
        (lambda j: Panel(["gpt"]), "does not say where"),
        (lambda j: Panel("conf/panel.yaml"), "Use Panel.load"),
        (lambda j: Panel([7]), "not int"),
        (lambda j: Panel(j, aggregate="avg"), 'aggregate="avg" is not known'),
        (lambda j: judges.run("tf1", judge=j, aggregate=""), 'aggregate="" is not known'),
        (lambda j: Panel([{"model": "a/b", "temprature": 1}]), "Did you mean 'temperature'"),
        (lambda j: Judge(model="a/b", concurrency=0), "Judge.concurrency"),
        (lambda j: Task(**TASK | {"dimensions": {"a": {"question": "?", "scale": [5, 1]}}}), "Task.dimensions.a"),
        (lambda j: Panel(j, aggregate="expected").score(TASK, ROWS), 'aggregate="mean"'),
        (lambda j: Panel(j).score(TASK, [{"topic": "t", "text": "x"}]), 'map={"note": "COLUMN"}'),
        (lambda j: Panel(j).score(TASK, [ROWS[0] | {"grammar": 3}]), "already have 'grammar'"),
        (lambda j: Panel(j).score(TASK, ROWS[0]), "write [row]"),
        (lambda j: Panel(j).score(ROWS, TASK), "A task is"),
        (lambda j: judges.run("tf1", [], judge=j), "no rows"),
        (lambda j: judges.run(TASK, ROWS, judge=j), "skip_invalid=True"),
        (lambda j: judges.run(TASK, notes(), judge=j, limit=0), "limit=0"),
        (lambda j: judges.run(TASK | {"name": "tf1"}, notes(), judge=j), "short for the built-in task"),
        (lambda j: judges.run(TASK | {"name": "label_check"}, notes(), judge=j), "that of a built-in task"),
    ],
)
def test_wrong_arguments_are_named_as_arguments_before_any_call(server, call, said):
    with pytest.raises(InputError) as refusal:
        call(server.judge())
    assert (said in str(refusal.value), "--" in str(refusal.value)) == (True, False)
    assert (server.asked, list(Path().iterdir())) == ([], [])


def test_every_form_of_a_task_and_a_judge_sends_the_same_request(server):
    forms = [server.judge(), {"model": server.judge()}, Judge(model="m", base_url=server.url)]
    for judge, given in zip(forms, (task(), TASK, Task(**TASK)), strict=True):
        Panel([judge]).score(given, one_row(0))
    Panel.load(panel(server.entry())).score(Path(task()), one_row(0))
    judges.run(Task.load(task()), pd.DataFrame(one_row(0)), panel=Panel(forms[2]))
    assert [asked.body for asked in server.asked] == [server.asked[0].body] * 5


def test_a_key_is_in_no_repr_and_a_panel_can_be_copied(server):
    judged = Panel([{"model": "m", "base_url": f"{server.url}?key=sk-in-the-address", "api_key": "sk-in-the-entry"}])
    assert "sk-" not in repr(judged) + repr(judged.judges) + str(judged.judges[0])
    with judged:
        for other in (pickle.loads(pickle.dumps(judged)), copy.deepcopy(judged)):
            assert other.score(TASK, one_row(0))["votes"].to_list() == [1]


def test_a_study_is_added_to_and_shared_with_run(server):
    judged = Panel(server.judge())
    judges.run(task(), items(2), judge=server.judge())
    first = judged.score(TASK, notes(3)[2:], study="outputs")
    assert (len(server.asked), len(records())) == (6, 6)
    assert judges.run("notes")["calls"].select("reused", "new").row(0) == (6, 0)
    assert judged.score("notes", notes(3)[2:], study="outputs").equals(first)
    unnamed = [{"topic": "t", "note": "The same."}] * 2
    judged.score(TASK, unnamed, study="made")
    assert judges.run(TASK, unnamed, study="made")["calls"].select("reused", "new").row(0) == (2, 0)


def test_a_batch_for_each_system_keeps_them_all_and_asks_once(server):
    def batch(*systems):
        return [{"id": n, "system": s, "topic": str(n), "note": f"{s} {n}"} for s in systems for n in range(2)]

    judged = Panel(server.judge())
    for systems in ("x", "y", "xy", "yz", "z", "x"):
        judged.score(TASK, batch(*systems), study="study")
    assert sorted(judges.report(study="study")["ranking"].select("system", "n").rows()) == [(s, 2) for s in "xyz"]
    assert len(server.asked) == 6


def test_bad_replies_stop_only_a_judge_that_has_never_given_a_good_one(serve):
    server = serve(lambda asked: 5 if asked.text == "Good." else "No.")
    rows = [{"topic": "t", "note": note} for note in (*map(str, range(30)), "Good.")]
    with Panel(server.entry(concurrency=1)) as judged:
        assert judged.score(TASK, rows)["failure"].to_list() == ["invalid"] * 20 + ["not_asked"] * 11
        judged.score(TASK, rows[-1:])
        assert judged.score(TASK, rows)["failure"].to_list() == ["invalid"] * 30 + [None]


def test_an_id_of_two_texts_gives_each_its_own_answer_in_a_study(serve):
    rows = [{"id": "1", "topic": "t", "note": note} for note in ("2", "9", "2")]
    scored = Panel(serve(lambda asked: int(asked.text)).judge()).score(TASK, rows, study="study")
    assert scored["grammar"].to_list() == [2, 9, 2]


@pytest.mark.parametrize("opened", [True, False])
def test_200_calls_at_once_keep_each_judges_limits(serve, opened):
    paced, started = serve(), time.monotonic()
    narrow = serve(hold=lambda asked: all_of(narrow.arrival(2), paced.arrival(199)))
    judged = Panel([narrow.entry("x", concurrency=3), paced.entry("y", rpm=6000)], aggregate="mean")

    async def score_all():
        return await asyncio.gather(*(judged.ascore(TASK, one_row(n)) for n in range(200)))

    async def score_all_opened():
        async with judged:
            return await score_all()

    frames = asyncio.run(score_all_opened() if opened else score_all())
    expected = [(true_score("x", f"Note {n}.") + true_score("y", f"Note {n}.")) / 2 for n in range(200)]
    assert [frame["grammar"][0] for frame in frames] == expected
    assert (narrow.peak, len(narrow.asked), len(paced.asked)) == (3, 200, 200)
    assert paced.asked[-1].at - started > 1.9  # 100 a second


def test_cancelling_one_call_harms_no_other(serve):
    cancelled = Moment()
    server = serve(lambda asked: HANG if "Note 0." in asked.text else honest(asked), hold=lambda asked: cancelled)

    async def cancel_some():
        async with Panel(server.entry(concurrency=2)) as judged:
            calls = [asyncio.create_task(judged.ascore(TASK, one_row(n))) for n in range(30)]
            await server.arrival(1)
            calls[0].cancel()  # in flight
            calls[29].cancel()  # waiting for a slot
            await asyncio.wait([calls[0], calls[29]])
            cancelled.set()
            outcomes = await asyncio.gather(*calls, return_exceptions=True)
            server.peak = 0
            server.gather(2, start=len(server.asked))
            await judged.ascore(TASK, notes(5))
            return outcomes

    outcomes = asyncio.run(cancel_some())
    assert [type(outcomes[n]) for n in (0, 29)] == [asyncio.CancelledError] * 2
    assert [frame["grammar"][0] for frame in outcomes[1:29]] == [true_score("m", f"Note {n}.") for n in range(1, 29)]
    assert server.peak == 2  # no slot was lost


def test_calls_at_once_into_one_study(server):
    async def score_all():
        judged = Panel(server.judge())
        await asyncio.gather(*(judged.ascore(TASK, one_row(n), study="outputs") for n in range(4)))

    asyncio.run(score_all())
    assert len(records()) == len(server.asked) == 4


def test_an_open_panel_serves_threads_and_event_loops_and_leaves_no_thread(serve, monkeypatch):
    six_at_once = called(monkeypatch, Engine, "run", times=6)
    server = serve(hold=lambda asked: all_of(six_at_once, server.arrival(1)))
    with Panel(server.entry(concurrency=2)) as judged, ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: judged.score(TASK, one_row(n)), range(12)))
        for n in range(2):
            asyncio.run(judged.ascore(TASK, one_row(n)))

        async def notebook_cell():
            return judged.score(TASK, one_row(0))

        assert asyncio.run(notebook_cell())["votes"][0] == 1
    assert (server.peak, len(server.asked)) == (2, 15)
    assert "judges" not in [thread.name for thread in threading.enumerate()]


def test_calls_at_once_share_each_judges_turn_on_one_ollama(serve, monkeypatch):
    all_waiting = called(monkeypatch, Turns, "taken_by", times=80)

    def hold(asked):
        others = [each for each in server.asked if each.model != server.asked[0].model]
        opens_the_second_turn = others and asked is others[0]
        return server.arrival(asked.number + 1) if opens_the_second_turn else all_waiting

    server = serve(hold=hold, ollama=True)

    async def score_all():
        judged = Panel([server.entry(model, provider="ollama") for model in "xy"])
        await asyncio.gather(*(judged.ascore(TASK, one_row(n)) for n in range(40)))

    asyncio.run(score_all())
    assert (len(server.asked), server.peak) == (80, 2)
    assert sum(a.model != b.model for a, b in pairwise(server.asked)) <= 2
