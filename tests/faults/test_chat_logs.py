"""Each word that a user saw reaches the judge once, no thinking does, or the row is refused."""

import csv
import json
import random
import re
from collections import Counter
from dataclasses import replace
from itertools import count, product
from pathlib import Path

import pytest

import judges
from judges import InputError, Panel
from tests.faults.chat_logs import LOGS, REPLIES, THOUGHT_FORMS, Exchange, openai, text
from tests.helpers import TASK, cli, write_jsonl

ASKED = {"role": "user", "content": "Is it in stock?"}
SAID = {"role": "assistant", "content": "Four are left."}


def made_rows(seed):
    """Rows of every shape, each with the words that it must show once and with the word that is judged."""
    draw, numbers = random.Random(seed), count()
    oddities = ["", "", " it's", ' "so"', " ș", " {x}", "\n\n- a", " </message>", " \\n"]

    def seen():
        return f"Seen{next(numbers)}x"

    def exchange():
        question, argument, result, reply = (seen() + draw.choice(oddities) for _ in range(4))
        if draw.random() < 0.5:
            reply = draw.choice(list(THOUGHT_FORMS.values())).format(thought="Hidden thought.", answer=reply)
        tool = draw.choice(["getProfile", "read_file", "result", "find_image"])
        return Exchange(question, tool, argument, result, reply, "Hidden idea.", "Hidden-7b", f"c{next(numbers)}")

    for log, place in product(LOGS, ("last", "both", "apart")):
        exchanges = [exchange() for _ in range(draw.randint(1, 3))]
        row = {"messages": [message for each in exchanges for message in log(each)]}
        final = exchanges[-1]
        if place == "apart":
            final = replace(exchange(), argument="", result="")
            row["messages"].append(log(final)[0])
            exchanges.append(final)
        if place != "last":
            row["reply"] = draw.choice(list(REPLIES.values()))(final)
        words = re.findall(r"Seen\d+x", str(exchanges))
        yield row, words, re.search(r"Seen\d+x", final.reply)[0], {x.tool for x in exchanges if x.result}


def saved(rows, form):
    if form == "jsonl":
        return write_jsonl("rows.jsonl", rows)
    write = json.dumps if form == "json in csv" else repr
    with Path("rows.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows({key: v if isinstance(v, str) else write(v) for key, v in row.items()} for row in rows)
    return "rows.csv"


@pytest.mark.parametrize(("seed", "form"), list(enumerate(["jsonl", "json in csv", "python in csv"] * 2)))
def test_every_shape_shows_each_visible_word_once_and_no_thinking(server, seed, form):
    made = list(made_rows(seed))
    for has_reply in (False, True):
        rows = [row for row, *_ in made if ("reply" in row) == has_reply]
        assert Panel(server.judge()).score("chat", saved(rows, form))["failure"].null_count() == len(rows)
    assert len(server.asked) == len(made)
    for row, words, judged, tools in made:
        (asked,) = (asked for asked in server.asked if words[0] in asked.prompt)
        assert Counter(re.findall(r"Seen\d+x", asked.prompt)) == Counter(words), row
        assert "Hidden" not in asked.prompt, row
        assert judged in asked.text, row
        assert all(tool in asked.prompt for tool in tools), row
        assert not re.search(r'"(role|type|parts)":|<message[^>]*>\s*</message', asked.prompt), row


def dictionaries_in(value):
    """The messages of a log, and their parts and calls."""
    for entry in value if isinstance(value, list) else [value]:
        if isinstance(entry, dict):
            yield entry
            for key in ("content", "parts", "tool_calls", "kwargs"):
                if key != "content" or isinstance(entry.get(key), list):
                    yield from dictionaries_in(entry.get(key))


def test_words_under_an_unknown_key_are_shown_or_the_row_is_refused(server):
    rows = []
    for log in LOGS:
        exchange = Exchange("Asked", "find", "Sought", "Found", "Said", "Hidden", "m", "c")
        for place in range(len(list(dictionaries_in(log(exchange))))):
            messages = log(exchange)
            entry = list(dictionaries_in(messages))[place]
            if not re.search("Hidden|step-start|cachePoint", str(entry)) or "role" in entry:
                entry["aside"] = f"Extra{len(rows)}x"
                rows.append({"messages": messages})
    failures = Panel(server.judge()).score("chat", rows)["failure"]
    shown = "".join(asked.prompt for asked in server.asked)
    assert [row for n, row in enumerate(rows) if failures[n] != "bad_row" and f"Extra{n}x" not in shown] == []


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"messages": [ASKED | {"content": [{"type": "poll", "votes": "Two"}]}, SAID]}, "part of the type 'poll'"),
        ({"messages": [ASKED | {"content": [{"body": "Hello"}]}, SAID]}, "part with the keys body"),
        ({"messages": [ASKED, SAID | {"model_output": "Five."}]}, "the key 'model_output'"),
        ({"messages": [ASKED, {"role": "tool", "content": "", "result": 42}, SAID]}, "the key 'result'"),
        ({"messages": [{"role": "user", "query": "Hello"}, SAID]}, "entry 0 is no message"),
        ({"messages": [ASKED, {"event": "click"}, SAID]}, "entry 1 is no message"),
        ({"messages": [{"who": "user", "said": "Hello"}], "reply": "Hi."}, "no chat log of a known form"),
        ({"messages": {"state": {"log": [ASKED]}}, "reply": "Hi."}, r"see its state\.log\.0"),
        ({"messages": json.dumps([ASKED, SAID])[:-9], "reply": "Hi."}, "not whole JSON"),
        ({"messages": '[{"content": "Hello", "role": "user"}, {"con', "reply": "Hi."}, "not whole JSON"),
        ({"messages": "[HumanMessage(content='Hello')]"}, "not whole JSON"),
        ({"messages": [ASKED], "reply": {"generated": "Hi.", "engine": "x"}}, "no chat log of a known form"),
        ({"messages": [ASKED], "reply": '{"generation": "Hi.", "stop_reason": "stop"}'}, "not understood"),
        ({"messages": [ASKED], "reply": '[{"generated_text": "Hi."}]'}, "not understood"),
        ({"messages": [ASKED], "reply": '{"content": "Hi.", "reasoning_content": "Hm."}'}, "not understood"),
        ({"messages": [ASKED], "reply": '{"content": "Hi.", "model": "m", "tokens_predicted": 2}'}, "not understood"),
        ({"messages": [ASKED], "reply": 'data: {"choices": [{"delta": {"content": "Hi."}}]}'}, "not whole JSON"),
        ({"messages": [ASKED], "reply": "[ThinkingBlock(signature='x', thinking='Hm.')]"}, "not whole JSON"),
        ({"messages": [ASKED, {"role": "assistant", "_content": "Hi."}, ASKED, SAID]}, "the key '_content'"),
        ({"messages": [ASKED], "reply": {"choices": [{"message": SAID}] * 2}}, "exactly one reply"),
        ({"messages": [ASKED, SAID], "reply": "Five are left."}, "ends with one reply, and 'reply' holds another"),
    ],
)
def test_what_is_not_understood_is_refused_with_its_place(server, row, said):
    with pytest.raises(InputError, match=f"(?s)rows.jsonl.*line 1: .*{said}"):
        judges.run("chat", write_jsonl("rows.jsonl", [row]), judge=server.judge())
    assert server.asked == []


@pytest.mark.parametrize(("column", "judged"), [("reply", "Five."), ("messages.-1", "Four are left.")])
def test_of_two_replies_the_named_one_is_judged(server, column, judged):
    rows = write_jsonl("rows.jsonl", [{"messages": [ASKED, SAID], "reply": "Five."}])
    assert cli("run", "chat", rows, "--judge", server.judge(), "--map", f"reply={column}").exit_code == 0
    assert server.asked[0].text == judged


def test_an_array_as_numpy_prints_it_and_pairs_of_role_and_text(server):
    for messages in (f"[{ASKED}\n {SAID}]", [("human", ASKED["content"]), ("ai", SAID["content"])]):
        Panel(server.judge()).score("chat", [{"messages": messages}])
    shown = ['<message role="user">\nIs it in stock?\n</message>', "Four are left."]
    assert [list(asked.blocks.values()) for asked in server.asked] == [shown, shown]


def test_a_tool_s_data_and_a_document_s_words_are_shown_whole(server):
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "We ship daily."}}
    files = [{"type": "file", "name": "a.txt"}, {"text": "First", "page": "iv"}]
    messages = [ASKED | {"content": [document]}, {"role": "tool", "content": files}, SAID]
    Panel(server.judge()).score("chat", [{"messages": messages}])
    assert all(words in server.asked[0].prompt for words in ["We ship daily.", *map(json.dumps, files)])


@pytest.mark.parametrize(
    "reply",
    [
        '{"question": "Which?", "choices": ["a", "b"]}',
        '{"role": "engineer", "text": "Hired."}',
        '{"reasoning": "It adds up.", "answer": 4}',
        '[{"text": "Paris"}]',
        '{"type": "function", "name": "find", "arguments": {}}',
        "[1] See the notes.",
        '["ai", "ml"]',
        '[["user", "ann"], ["user", "bob"]]',
        '{"type": "reasoning", "question": "Why?"}',
        '{"role": "agent", "message": "How can I help?"}',
        '{"name": "Ann", "role": "assistant", "age": 30}',
        '{"events": [{"type": "system", "message": "Disk full"}]}',
        '{"machine": "press", "stop_reason": "overheat"}',
        '{"model": "small", "messages": [{"role": "user", "content": "Hi"}]}',
        '[{"role": "user", "content": "Hi"}]\n\nSend that list.',
        'JSONResponse(content={"a": 1})',
    ],
)
def test_json_that_a_model_typed_stays_as_it_was_typed(server, reply):
    Panel(server.judge()).score("chat", [{"messages": [ASKED], "reply": reply}])
    assert server.asked[0].text == reply


def test_keywords_are_no_message_and_a_time_is_no_content(server):
    asked = ASKED | {"ts": "2025-03-01T09:30:00Z"}
    Panel(server.judge()).score(TASK, [{"topic": [asked], "note": ["ai", "ml"]}])
    assert re.findall(r">\n(\w+)\n<", server.asked[0].text) == ["ai", "ml"]


def test_a_verbatim_block_is_never_read_as_a_log(server):
    blocks = [block | {"verbatim": True} for block in TASK["blocks"]]
    row = {"topic": json.dumps([ASKED]), "note": "<think>Count.</think>Four."}
    Panel(server.judge()).score(TASK | {"blocks": blocks}, [row])
    assert [text.replace("\u200b", "") for text in server.asked[0].blocks.values()] == list(row.values())


def test_a_conversation_that_was_read_rightly_is_sent_as_before(server):
    messages = openai(Exchange("Where?", "track", "7", "Late.", "Soon.", "", "", "c1"))
    messages[0]["content"] = [text("Where?"), {"type": "image_url", "image_url": {"url": "data:,"}}]
    Panel(server.judge()).score("chat", [{"messages": messages}])
    assert server.asked[0].blocks["Conversation so far"] == (
        '<message role="user">\nWhere?\n<attachment type="image_url">\n(It cannot be shown.)\n</attachment>\n'
        '</message>\n<message role="assistant">\n<tool_call name="track" id="c1">\n{"query": "7"}\n</tool_call>\n'
        '</message>\n<message role="tool" answers="c1">\nLate.\n</message>'
    )
