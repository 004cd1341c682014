"""Thinking is left out by one rule, wherever a model wrote it, and no other words are."""

import pytest

import judges
from judges import InputError, Panel
from tests.faults.chat_logs import THOUGHT_FORMS
from tests.helpers import TASK, notes, task

FORMS = list(THOUGHT_FORMS.values())
MENTIONS = [
    "R1 puts its thoughts between <think> and </think> tags.",
    "Cut the text at </think> and keep the rest.",
    "Cut it at `</think>`. Keep the rest.",
    'Call text.split("</think>")[-1] on it.',
    "It writes <think>...</think> first.",
    "The form is:\n```\n<think>\nsteps\n</think>\nanswer\n```\nThat is all.",
    '{"sample": "Done.</think>Four."}',
    "[thinking] Where did I leave it?",
    "The analysis is final, said the assistant.",
    "analysis of the logs shows that the assistant final answer was wrong.",
    "analysisResult is the variable that holds it.",
    "def strip(text):\n    return re.sub(r'<think>.*?</think>', '', text)",
    "if line.endswith('done.</think>'):\n    pass",
    "~~~\n<think>\nsteps\n</think>\n~~~\nThat is the form.",
    "Use this prompt:\n\n    <thinking>\n    steps\n    </thinking>\n\nDone.",
    "Tags:\n- <think>: opens\n- </think>: closes\nThat is all.",
    "模型把思考放在<think>和</think>之间。",
    "<diary>\n<thought>Buy milk.</thought>\n</diary>",
    "<answer>4</answer>\n<reasoning>Two and two.</reasoning>",
    "<reasoning>Two and two.</reasoning>\n<answer>4</answer>",
]


@pytest.mark.parametrize("name", ["chat", "translation"])
def test_a_judged_text_is_shown_without_its_thinking(server, name):
    replies = [form.format(thought="Ponder it.", answer=f"Answer {n}.") for n, form in enumerate(FORMS)]
    Panel(server.judge()).score(
        name, [dict.fromkeys(("messages", "source"), "Well?") | {"reply": r, "translation": r} for r in replies]
    )
    assert {asked.text.strip() for asked in server.asked} == {f"Answer {n}." for n in range(len(FORMS))}


@pytest.mark.parametrize(
    ("settings", "draft", "answer"),
    [
        ({}, 'Perhaps {"grammar": 2}? No.', '{"grammar": 7}'),
        ({"template": "$note", "pattern": r"Score: (\d+)"}, "Perhaps Score: 2? No.", "Score: 7"),
        ({"template": "$note", "pattern": r"^(\d+)$"}, "Perhaps 2? No.", "7"),
    ],
)
def test_a_judge_s_draft_is_not_its_answer(serve, settings, draft, answer):
    def script(asked):
        return FORMS[int(asked.prompt.split("Form ")[1].split(".")[0])].format(thought=draft, answer=answer)

    rows = [{"topic": "Topic", "note": f"Form {n}."} for n in range(len(FORMS))]
    assert Panel([serve(script).entry(**settings)]).score(TASK, rows)["grammar"].to_list() == [7] * len(FORMS)


@pytest.mark.parametrize(
    "opening", ["<|START_THINKING|>", "<|channel|>analysis<|message|>", "analysisWe think ", "◁think▷"]
)
def test_a_judge_that_never_ends_its_thought_gives_no_score(serve, opening):
    scored = Panel(serve(lambda _: opening + '{"grammar": 2}').judge()).score(TASK, notes(1, "a"))
    assert (scored["grammar"][0], scored["failure"][0]) == (None, "invalid")


def test_a_text_that_mentions_a_mark_keeps_every_word(server):
    texts = [*MENTIONS, *(f"<think>Is it the </think> tag? Yes.</think>Then: {text}" for text in MENTIONS)]
    Panel(server.judge()).score(TASK, [{"topic": "Topic", "note": text} for text in texts])
    shown = {asked.text.replace("\u200b", "") for asked in server.asked}
    assert shown == {*MENTIONS, *(f"Then: {text}" for text in MENTIONS)}


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_a_stray_fence_in_a_thought_does_not_hide_its_end(server, opening):
    answer = "Here:\n```py\nx = 1\n```"
    Panel(server.judge()).score(TASK, [{"topic": "Topic", "note": f"{opening}Use ``` here.\n</think>\n\n{answer}"}])
    assert server.asked[0].text == answer


def test_a_thought_in_several_parts_or_in_a_message_of_its_own(server):
    sorts = [{"type": "reasoning"}, {"message_type": "reasoning_message"}, {"thought": True}, {"phase": "think"}]
    thoughts = [{"role": "assistant", "content": "Ponder."} | sort for sort in sorts]
    parts = [{"type": "text", "text": text} for text in ("<think>Ponder.", "Ponder on.", "Ponder.</think>So.")]
    messages = [{"role": "user", "content": "Why?"}, *thoughts, {"role": "assistant", "content": parts}]
    Panel(server.judge()).score("chat", [{"messages": messages}])
    assert list(server.asked[0].blocks.values()) == ['<message role="user">\nWhy?\n</message>', "So."]


def test_a_verdict_stands_before_an_element_of_reasons(serve):
    server = serve(lambda _: '{"grammar": 4}\n<reasoning>It is fine.</reasoning>')
    assert Panel(server.judge()).score(TASK, notes(1, "a"))["grammar"].to_list() == [4]


@pytest.mark.parametrize("role", ["user", "customer", "function_response"])
def test_a_user_s_words_are_never_thinking(server, role):
    messages = [{"role": role, "content": "<think>Mine.</think> Why?"}, {"role": "assistant", "content": "So."}]
    Panel(server.judge()).score("chat", [{"messages": messages}])
    assert "Mine." in server.asked[0].prompt


@pytest.mark.parametrize(
    "text",
    [
        "Sure.\n<think>Count them.</think>\nFour.",
        "<think> is the tag that opens it.",
        "<think> opens it, and </think> closes it.",
        "The last tag is </think>\nThen comes the answer.",
        "Wrap it as <think>your steps</think>\nThen answer.",
        "The tag is:\n</think>",
        "模型以</think>结束思考。",
    ],
)
def test_a_mark_that_may_be_either_is_refused(server, text):
    with pytest.raises(InputError, match=r"row 0: 'note' has '</?think>' where it may mark thinking.*verbatim: true"):
        judges.run(task(), [{"topic": "Topic", "note": text}], judge=server.judge())


def test_a_reply_that_is_all_thinking_is_empty(server):
    rows = [{"topic": "Topic", "note": "<think>\nLet me count"}, {"topic": "Topic", "note": "Four."}]
    with pytest.raises(InputError, match="'note' is empty"):
        judges.run(task(), rows, judge=server.judge())
    judges.run(task(), rows, judge=server.judge(), empty="lowest")
    assert [asked.text for asked in server.asked] == ["Four."]
