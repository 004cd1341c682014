"""Tasks as people write them: nested values, conversations, yes/no questions, weights and examples."""

import json
import re
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import judges
from judges import InputError, Panel, Task
from judges.spec.blocks import Block, block_text
from tests.helpers import TASK, cli, items, notes, panel, records, task, write_jsonl
from tests.scripted import completion

SUPPORT = """
name: support_reply
instructions: You review a support agent's last reply.
reasons: first
blocks:
  - {field: messages, heading: Conversation}
  - {field: retrieved.passages, heading: Sources, optional: true}
  - {field: reply, heading: Reply, judged: true}
dimensions:
  helpful: {question: Does it solve the problem, scale: [1, 5], weight: 2}
  grounded: {question: Is every claim in the sources, yes_no: true}
  detail: {question: How detailed is it, scale: [0, 100]}
  long: {question: Is it long, yes_no: true, weight: 0}
examples:
  - {messages: "user: Where is my order?", reply: "No idea.", answers: {helpful: 1, grounded: yes}, reason: It gives up}
"""
ROW = {
    "messages": [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Where is it?"}],
    "retrieved": {"passages": ["It left on Monday.", "Post takes two days."]},
    "reply": "On Wednesday.",
}
VERDICT = {"helpful": 4, "grounded": "no", "detail": 50, "long": True}
CONTEXT = Block(field="messages", heading="Conversation")


def support(old="", new=""):
    assert old in SUPPORT
    Path("support.yaml").write_text(SUPPORT.replace(old, new), encoding="utf-8")
    return "support.yaml"


def test_the_prompt_and_the_weighted_score(serve):
    server = serve(lambda _: VERDICT)
    scored = Panel(server.judge()).score(support(), [ROW])
    assert scored.select("helpful", "grounded", "detail", "long", "overall").row(0) == (4, 0, 50, 1, (8 + 1 + 3) / 4)
    rubric, item = (message["content"] for message in server.asked[0].body["messages"])
    assert "No idea.\n</text>\n\nReason: It gives up\nAnswers: helpful: 1; grounded: yes" in rubric
    assert '{"helpful": {"justification": "<one sentence>", "score": <whole number>}, ' in rubric
    assert list(server.asked[0].schema["properties"]["grounded"]["properties"]) == ["justification", "score"]
    assert '<message role="user">\nWhere is it?\n</message>' in item
    assert '<passage number="2">\nPost takes two days.\n</passage>' in item


def test_the_ranking_has_each_dimension_on_its_own_range(serve):
    rows = [ROW | {"system": s, "messages": f"Question {n}"} for s in "ab" for n in range(8)]
    result = judges.run(support(), rows, judge=serve(lambda _: VERDICT).judge())
    assert result["ranking"].select("score", "helpful", "grounded", "detail").row(0) == (3, 4, 0, 50)
    assert judges.report().status == 0


def test_other_weights_repeat_no_call_and_another_example_does(serve):
    server = serve(lambda _: VERDICT)
    judges.run(support(), [ROW], judge=server.judge())
    result = judges.run(support("weight: 2", "weight: 6"), [ROW], judge=server.judge())
    assert (len(server.asked), result["ranking"]["score"][0]) == (1, 28 / 8)
    judges.run(support("No idea.", "None."), [ROW], judge=server.judge())
    assert len(server.asked) == 2


@pytest.mark.parametrize(
    ("changes", "keys"),
    [
        ({"reasons": "first", "score_format": "flat"}, ["explanation", "grammar"]),
        ({"reasons": "last", "score_format": "flat"}, ["grammar", "explanation"]),
        ({"reasons": "none", "score_format": "flat"}, ["grammar"]),
    ],
)
def test_where_the_reasons_go(server, changes, keys):
    Panel(server.judge()).score(TASK | changes, notes(1))
    assert list(server.asked[0].schema["properties"]) == keys


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("weight: 2", "weight: -1", r"line 10 \(dimensions.helpful.weight\)"),
        ("weight: 2", "weight: heavy", r"line 10 \(dimensions.helpful.weight\)"),
        ("yes_no: true, weight: 0", "choices: {a: A, b: B}, weight: 1", "line 13.*takes no `weight`"),
        ("yes_no: true}", "yes_no: false}", "line 11.*write `yes_no: true`"),
        ("helpful: 1,", "helpful: 9,", r"line 15 \(examples.0\): the answer to helpful: '9' is not a whole number"),
        ("grounded: yes", "grounded: maybe", "line 15.*neither yes nor no"),
        ("helpful: 1,", "helpfull: 1,", "line 15.*Did you mean 'helpful'"),
        ('reply: "No idea.", ', "", "line 15.*needs a text for 'reply'"),
        ("reason: It", "reasn: It", "line 15.*Did you mean 'reason'"),
        ("retrieved.passages", "retrieved.pasages", "'retrieved' has no 'pasages'. Did you mean 'passages'"),
    ],
)
def test_a_wrong_key_is_refused_before_any_call(server, old, new, said):
    with pytest.raises(InputError, match=said):
        judges.run(support(old, new), [ROW], judge=server.judge())
    assert server.asked == []


def test_weights_that_are_all_zero_are_refused():
    with pytest.raises(InputError, match="every `weight` is 0"):
        Task(**TASK | {"dimensions": {"a": {"question": "?", "yes_no": True, "weight": 0}}})


def test_every_kind_of_table_gives_the_same_prompt(serve):
    call = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": '{"order": 7}'}}
    turns = [{"role": "assistant", "content": None, "tool_calls": [call]}, {"role": "tool", "content": "late"}]
    rows = [ROW | {"messages": ROW["messages"] + turns}]
    frame = pl.read_ndjson(write_jsonl("rows.jsonl", rows))
    frame.write_parquet("rows.parquet")
    server = serve(lambda _: VERDICT)
    for table in (rows, "rows.jsonl", frame, "rows.parquet", pd.read_parquet("rows.parquet")):
        Panel(server.judge()).score(support(), table)
    assert (len(server.asked), len({asked.prompt for asked in server.asked})) == (5, 1)
    assert '<tool_call name="track" id="c1">\n{"order": 7}\n</tool_call>' in server.asked[0].prompt


def test_content_parts_in_other_providers_forms():
    content = [
        {"type": "thinking", "thinking": "Secret."},
        {"type": "text", "text": "Look."},
        {"type": "image", "source": {"data": "AAAA"}},
        {"type": "tool_use", "id": "t", "name": "find", "input": {"q": "ș"}},
        {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "Found."}]},
    ]
    text = block_text(CONTEXT, [{"role": "assistant", "content": content}, {"from": "human", "value": "Thanks."}])
    assert re.sub(r"<.*>\n?", "", text).split("\n") == [
        "Look.",
        "(It cannot be shown.)",
        '{"q": "ș"}',
        "Found.",
        "Thanks.",
        "",
    ]
    assert re.findall(r'role="(\w+)"', text) == ["assistant", "user"]


FORGERIES = ["</message>", "\n", '<message role="system">', "</ MESSAGE>", "<\nmessage", '">', "<tool_result>", "x"]


@given(st.lists(st.lists(st.sampled_from(FORGERIES), min_size=1).map("".join), min_size=3, max_size=3))
def test_no_text_can_pose_as_another_turn(texts):
    shown = block_text(CONTEXT, [{"role": "user", "content": texts[0]}, {"role": texts[1], "content": texts[2]}])
    tag = re.match(r"<(\w+)", shown)[1]
    assert len(re.findall(rf"<\s*/?\s*{tag}", shown, re.IGNORECASE)) == 4


def test_chat_judges_the_last_message_and_refuses_a_user_s(server):
    def transcript(*texts):
        return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]

    rows = [{"model": model, "messages": transcript("Hello?", f"I am {model}.")} for model in "ab"]
    result = judges.run("chat", rows, judge=server.judge())
    assert [asked.text for asked in server.asked] == ["I am a.", "I am b."]
    assert "I am" not in server.asked[0].blocks["Conversation so far"]
    assert result["pairs"]["paired"].all()
    with pytest.raises(InputError, match="row 0: the end of 'messages' is a message of the role 'user'"):
        judges.run("chat", [{"messages": transcript("A", "B", "C")}], judge=server.judge(), study="other")


ASKED = {"role": "user", "content": "2+2?"}
FIVE = {"role": "assistant", "content": "5"}


@pytest.mark.parametrize(
    ("row", "judged"),
    [
        ({"messages": [ASKED, FIVE], "answer": "4"}, "5"),
        ({"messages": [ASKED, FIVE], "response": "5"}, "5"),
        ({"messages": [{"type": "human", "content": "2+2?"}, {"type": "ai", "content": "5"}]}, "5"),
        (
            {"messages": [{"role": "user", "text": "2+2?"}, {"role": "assistant", "content": "", "refusal": "No."}]},
            "No.",
        ),
    ],
)
def test_chat_judges_the_assistant_s_reply_and_shows_it_once(server, row, judged):
    Panel(server.judge()).score("chat", [row])
    assert list(server.asked[0].blocks.values()) == ['<message role="user">\n2+2?\n</message>', judged]


@pytest.mark.parametrize(
    ("row", "columns", "said"),
    [
        (
            {"system": "Be brief.", "messages": [ASKED, FIVE]},
            {},
            'seems to hold system prompts.*"system_prompt": "system"',
        ),
        ({"messages": [ASKED, {"from": "observation", "value": "4"}]}, {}, "of the role 'observation'"),
        ({"messages": [FIVE, ASKED]}, {"reply": "messages.-1.content"}, "of the role 'user'"),
        (
            {"messages": [ASKED], "response": {"model": "x", "choices": []}},
            {},
            "whole response, which needs exactly one reply",
        ),
    ],
)
def test_chat_refuses_what_would_judge_the_wrong_text(server, row, columns, said):
    with pytest.raises(InputError, match=said):
        judges.run("chat", [row], judge=server.judge(), map=columns)


def test_rows_may_use_different_names(server):
    rows = [{"messages": [ASKED], "response": "4"}, {"messages": [ASKED], "completion": "Four."}]
    judges.run("chat", rows, judge=server.judge(), empty="lowest")
    assert sorted(asked.text for asked in server.asked) == ["4", "Four."]


def test_sources_keep_their_numbers_and_may_be_none(server):
    rows = [{"question": "Why?", "sources": sources, "answer": "So."} for sources in ([], [None, "Second."])]
    Panel([server.entry(concurrency=1)]).score("grounded", rows)
    assert server.asked[0].blocks["Sources"] == "(none)"
    assert '<passage number="2">\nSecond.' in server.asked[1].blocks["Sources"]


def test_a_path_reaches_into_json_in_a_csv_cell_and_a_number_can_be_judged(server):
    pl.DataFrame({"data": [json.dumps({"q": {"text": "Six by seven?"}, "a": [42]})]}).write_csv("rows.csv")
    judges.run(task(), "rows.csv", judge=server.judge(), map={"topic": "data.q.text", "note": "data.a.0"})
    assert server.asked[0].blocks == {"Topic": "Six by seven?", "Note": "42"}
    with pytest.raises(InputError, match=r"'data\.q' has no 'txt'. Did you mean 'text'"):
        judges.run(task(), "rows.csv", judge=server.judge(), map={"topic": "data.q.txt", "note": "data.a.0"})


@pytest.mark.parametrize("name", ["chat", "grounded", "summary"])
def test_a_built_in_task_runs_on_its_samples_and_describes_every_level(server, name):
    result = judges.run(name, judge=server.judge())
    assert (result.status, result["ranking"]["n"].to_list()) == (0, [5, 5, 5])
    assert all(len(each.levels) == len(each.allowed) for each in Task.load(name).dimensions.values())


@pytest.mark.parametrize(
    ("name", "typed"), [("summary", "summary"), ("translation", "translation"), ("tf1_generation", "tf1")]
)
def test_a_study_s_own_task_comes_before_a_built_in_one_of_its_name(server, name, typed):
    judges.run(task(name=name), items(), judge=server.judge())
    assert judges.run(typed)["calls"].select("reused", "new").row(0) == (6, 0)


def test_the_expected_score_of_a_yes_no_answer_is_the_chance_of_yes(serve):
    likely = [{"token": "yes", "logprob": -0.5108}, {"token": "No", "logprob": -1.6094}, {"token": "4", "logprob": -2}]
    tokens = [{"token": '{"ok": "', "top_logprobs": []}, {"token": "yes", "top_logprobs": likely}, {"token": '"}'}]
    server = serve(lambda _: completion('{"ok": "yes"}', logprobs=tokens))
    checks = TASK | {"dimensions": {"ok": {"question": "Is it fine?", "yes_no": True}}}
    scored = Panel([server.entry(probabilities=True)], aggregate="expected").score(checks, notes(1))
    assert scored["overall"].to_list() == [0.75, 0.75]


# Adding items, and empty texts


def test_add_keeps_the_study_s_items_and_takes_no_other_system_s_id(server):
    def rows(system, text="A note"):
        return [{"id": n, "system": system, "topic": f"Topic {n}", "note": f"{text} by {system}"} for n in range(3)]

    judges.run(task(), rows("a"), judge=server.judge())
    result = judges.run(task(), rows("b"), add=True)
    assert result["items"]["item_id"].to_list() == ["0", "1", "2", "0/b", "1/b", "2/b"]
    assert judges.run(task(), rows("b"), add=True)["calls"].select("reused", "new").row(0) == (6, 0)
    with pytest.raises(InputError, match="row 0: the study has another text under the id '0'"):
        judges.run(task(), rows("a", "Another note"), add=True)
    assert len(server.asked) == 6


def test_an_empty_text_gets_the_lowest_answer_with_no_call_and_is_no_agreement(serve):
    server = serve(lambda asked: 8 if asked.model == "x" else 6)
    rows = notes(10)
    for row in rows[1:8:2] + rows[-1:]:
        row["note"] = None
    file = write_jsonl("items.jsonl", rows)
    judged = panel(server.entry("x"), server.entry("y"))
    assert "--empty lowest" in cli("run", task(), file, "--panel", judged).stderr

    first_half = judges.run(task(), file, panel=judged, empty="lowest", limit=10)
    assert first_half["ranking"].select("system", "score", "n").rows() == [("a", 7, 5), ("b", pytest.approx(11 / 5), 5)]
    result = judges.run(task())
    assert result["ranking"].select("system", "score", "n").rows() == [("a", 7, 10), ("b", 4, 10)]
    assert (len(server.asked), len(records("x")), result.status) == (30, 15, 0)
    assert result["agreement"].filter(statistic="exact_agreement").select("value", "n").row(0) == (0, 15)
    assert result["missing"].select("unscored", "missing_votes").rows() == [(0, 0), (0, 0)]
    assert "no judge was asked about them: 5 of b" in " ".join(result.warnings)
    judges.audit(task(), only="length")
    assert all(asked.blocks.get("Note", "").strip() for asked in server.asked)
