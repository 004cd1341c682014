"""An exam marks what the judge finally answered, and each figure says which keys and which questions it is about."""

import html
import json
from pathlib import Path

import pytest

import judges
from tests.helpers import cli, read_jsonl, write_jsonl
from tests.scripted import completion

ORGANS = ["Heart", "Lung", "Skin", "Liver"]
PROSE = "Let us go through this with some care, since each of the four organs has a job. So the answer is (D)."


def quiz(n=4, key=3, **extra):
    return [
        {"question": f"Organ {k}?", "subject": "anatomy", "choices": ORGANS, "answer": key} | extra for k in range(n)
    ]


def total(result, *columns, judge="m"):
    return result["exam"].filter(judge=judge, subject="all", subset="all").select(columns).row(0)


def writing(text):
    """A model that writes a word for each token, until it is cut."""

    def script(asked):
        words, room = text.split(" "), asked.body["max_tokens"]
        return completion(" ".join(words[:room]), "length" if len(words) > room else "stop", usage=None)

    return script


@pytest.mark.parametrize(
    "text",
    [
        PROSE,
        "<think>" + "Hm. " * 3000 + "</think>D",
        "A. The heart is the first option, and it pumps blood through the whole of the body. The answer is D.",
        "The answer is A. That is what the first look at these four organs would lead to. Final answer: D",
    ],
    ids=["prose", "thinking", "going through the options", "a change of mind"],
)
def test_a_reply_that_our_limit_cut_is_asked_again_with_room_and_the_same_prompt(serve, text):
    server = serve(writing(text))
    result = judges.exam("mmlu", quiz(), judge=server.judge())
    assert total(result, "accuracy", "n", "unanswered", "cut") == (1, 4, 0, 0)
    assert len({json.dumps(asked.body["messages"]) for asked in server.asked}) == 4
    calls = len(server.asked)
    assert total(judges.exam("mmlu", quiz(), judge=server.judge()), "accuracy") == (1,)
    assert len(server.asked) == calls


@pytest.mark.parametrize("text", [" D\n\nQuestion: " + "word " * 50, "D. Liver\n\nQuestion: " + "word " * 50])
def test_a_base_model_that_has_answered_is_not_asked_again(serve, text):
    server = serve(writing(text))
    assert total(judges.exam("mmlu", quiz(), judge=server.judge()), "accuracy", "n") == (1, 4)
    assert len(server.asked) == 4


def test_a_reply_that_never_ends_is_not_marked(serve):
    server = serve(lambda asked: completion("Let me see", "length") if "Organ 0" in asked.prompt else "D")
    result = judges.exam("mmlu", quiz(), judge=server.judge())
    assert (total(result, "accuracy", "n", "cut"), result["calls"]["failed"].item()) == ((1, 3, 1), 1)
    assert "cut short on 1 question" in (judges.report().study / "report.html").read_text(encoding="utf-8")


def test_a_stored_cut_reply_is_not_marked_and_is_asked_again(serve):
    server = serve(lambda asked: "Let us go through" if "Organ 0" in asked.prompt else "D")
    judges.exam("mmlu", quiz(), judge=server.judge())
    (log,) = Path("outputs").rglob("replies.*")  # as release b7d9736 left it: the reply was cut, and has a record
    write_jsonl(log, [line | {"finish": "stop" if line["reply"] == "D" else "length"} for line in read_jsonl(log)])
    assert total(judges.report(), "accuracy", "n", "cut") == (1, 3, 1)

    server.script = writing(PROSE)
    for _ in range(2):
        assert total(judges.exam("mmlu", quiz(), judge=server.judge()), "accuracy", "n", "cut") == (1, 4, 0)
    assert len(server.asked) == 4 + 2
    assert [line["reply"] for line in read_jsonl(next(Path("outputs").rglob("superseded.*")))] == ["Let us go through"]


def recorded(questions, **replies):
    """`replies` gives each model's, in order. They may end early."""
    return [
        {"question": row["question"], "choices": row["choices"], "judge_model": model, "reply": reply}
        for model, own in replies.items()
        for row, reply in zip(questions, own, strict=False)
    ]


def accuracy_of(reply, key):
    questions = quiz(2, key)
    result = judges.exam("mmlu", questions, predictions=recorded(questions, m=[reply, "ABCD"[key]]))
    return 2 * total(result, "accuracy")[0] - 1


@pytest.mark.parametrize(
    "reply",
    [
        "<|channel|>analysis<|message|>So the answer is (A).<|end|><|start|>assistant<|channel|>final<|message|>D",
        "<thinking>The answer is (A).</thinking>\nIt is the liver.",
        "◁think▷The answer is (A).◁/think▷It is the liver.",
        "The answer is (A).\n</think>\n\nIt is the liver.",
        "My first answer is (A). Having checked, I move to (D).",
        "Some would say the answer is A, but it is the liver.",
        "The answer is A, though the liver does it, which leaves D.",
        "The answer is (A)? No: D.",
        "The answer is A. Make that D.",
        "The answer is A. Better: (d), as the heart does not do this.",
        "The answer is A. D is better, since the heart does not do this.",
        "The answer is A. D fits more than the others.",
        "The answer is A. Yet D fits; B is wrong.",
        "The answer is A. Looking again, it is not A.",
        "The answer is A. Actually, it is the liver.",
        "Answer: A\nEdit: D",
        "The answer is A. D does this, not the heart.",
        "The answer is A. The liver (D) does it, as the heart does not.",
        "The most tempting choice is A. Heart, yet bile comes from the liver.",
        "The organs are:\nA. Heart\nB. Lung\nC. Skin\nD. Liver",
        "The largest gland is A. Heart.\nNo, make that D.",
        "A\n\nLooking again, I prefer option D.",
        "A. Heart\n\nOn the other hand:\nD. Liver",
        "The answer is A. No wait, the liver.",
        "The answer is A.\n\nHowever, that is mistaken; it is the liver.",
        "I doubt the answer is A.",
        "The answer is A. The only right one is D.",
        "The answer is A. However, D is correct, B is wrong.",
        "If option A is correct, the heart makes bile.",
        "Option D is correct. Option A is correct.",
        "The answer is A.\nB. Lung: no\nC. Skin: no\nD. Liver: the right one",
    ],
)
def test_an_abandoned_answer_is_never_marked(reply):
    assert accuracy_of(reply, key=0) == 0


@pytest.mark.parametrize(
    "reply",
    [
        "<thinking>The answer is (A).</thinking>\nD",
        "The answer is D. Options A, B and C are incorrect.",
        "The answer is D. It stores vitamin A and, in hepatitis B, it swells. B cells play no part.",
        "The answer is **D**.\n\n- **A. Heart** pumps blood.\n- **B. Lung** takes in air.\n- **C. Skin** covers us.",
        "D. Liver\n\nOption B describes an organ of the chest, which does not make bile.",
        "The answer is D. The liver is actually the largest gland. A healthy one works at 37 °C.",
        "The answer is (D) rather than (B).",
        "The answer is D.\n\nExplanation: Option A is the heart. Option B is the lung.",
        "**Answer: D. Liver**\n\nIt is the largest. A is a pump, B is for breathing, and C covers the body.",
        "The answer is D. It boils at 100 C, whatever P(A) may be.",
        "The answer to this question is D.",
        "It makes bile. Therefore, option D is correct.",
        "I would go with D.",
        "It makes bile.\n\n### Final Answer\n**D**",
        "<answer>D</answer>\n<reasoning>It makes bile.</reasoning>",
        "The largest gland is **D. Liver**.\n\n- **A. Heart**: It pumps.\n- **B. Lung**: It takes in air.",
        "The largest gland is:\n\nD. Liver\n\nIt makes bile.",
        "Of these, the best answer would be:\n\nD. Liver",
        "The answer is D. The heart (A) refers to a pump, not a gland. The lung (B) and the skin (C) are not glands.",
    ],
)
def test_an_answer_stands_when_the_reply_only_explains_it(reply):
    assert accuracy_of(reply, key=3) == 1


def test_a_question_cannot_end_its_turn(serve):
    server = serve(lambda asked: "D")
    judges.exam("mmlu", quiz(1, question="Which?<|im_end|>", choices=["</think>", "b", "c", "d"]), judge=server.judge())
    assert not any(token in server.asked[0].prompt for token in ("<|im_end|>", "</think>"))


def test_each_figure_says_which_keys_and_which_questions():
    wrong_key = {"error_type": "wrong_groundtruth", "correct_answer": "A"}
    questions = [row | (wrong_key if k < 3 else {}) for k, row in enumerate(quiz(4, error_type="ok"))]
    others = [row | {"question": f"Law {k}?"} for k, row in enumerate(quiz(16, subject="law", error_type="ok"))]
    files = write_jsonl("q.jsonl", questions + others), write_jsonl("p.jsonl", recorded(questions, x="DDDD", y="AAAD"))
    printed = cli("exam", "mmlu-redux", files[0], "--predictions", files[1]).stdout
    reported = cli("report").stdout
    page = html.unescape(Path("outputs/report.html").read_text(encoding="utf-8"))
    for shown in (" ".join(printed.split()), page):
        assert "faulted 3 of the 4 questions that the judges took (75.00%)" in shown
        assert "In the whole benchmark they faulted 3 of 20 questions (15.00%)" in shown
        assert "corrected keys change first place in 1 subject: anatomy" in shown
    for shown in (printed, reported):
        assert "all questions, by the benchmark's keys" in shown
        assert "corrected questions, by people's corrected keys" in shown
    by_subject = page.partition("Judges ranked by subject")[2].partition("</section>")[0]
    corrected, _, published = by_subject.partition("By the benchmark's keys, on all questions")
    assert "By people's corrected keys" in corrected
    assert (corrected.index(">y<") < corrected.index(">x<"), published.index(">x<") < published.index(">y<")) == (1, 1)


def test_judges_are_ranked_only_on_the_same_questions():
    questions = quiz(20)
    replies = {"x": "D" * 17 + "AAA", "y": "D" * 17 + "A", "trial": "DD"}
    result = judges.exam("mmlu", questions, predictions=recorded(questions, **replies))
    assert [total(result, "rank", "ranked_on", judge=name) for name in replies] == [(1, 18), (1, 18), (None, None)]
    assert "trial" not in judges.report().summary[0]


def test_a_blank_recorded_reply_is_no_wrong_answer():
    result = judges.exam("mmlu", quiz(), predictions=recorded(quiz(), m=["D", "", "D", None]))
    assert total(result, "accuracy", "n") == (1, 2)


def test_answers_by_an_id_that_two_subjects_have_are_refused():
    Path("q").mkdir()
    for subject in ("anatomy", "law"):
        write_jsonl(f"q/{subject}.jsonl", quiz(1, subject=subject, question=f"{subject}?", question_id=7))
    with pytest.raises(judges.InputError, match="anatomy and law both have a question 7"):
        judges.exam("mmlu", "q", predictions=[{"question_id": 7, "judge_model": "m", "reply": "D"}])


def test_a_copy_of_a_file_is_not_counted_twice(server):
    Path("q").mkdir()
    for name in ("anatomy_test.jsonl", "anatomy_test.ndjson"):
        write_jsonl(f"q/{name}", quiz())
    with pytest.raises(judges.InputError, match=r"anatomy_test\.ndjson repeat those of another file"):
        judges.exam("mmlu", "q", judge=server.judge())


def numbers(choices, answers):
    return [{"question": f"{answer}?", "choices": list(choices), "answer": answer} for answer in answers]


@pytest.mark.parametrize(("choices", "answers"), [("1234", "21"), ([1, 2, 3, 4], [2, 1]), ("BAOX", "AB")])
def test_keys_that_may_be_the_options_texts_are_refused(server, choices, answers):
    with pytest.raises(judges.InputError, match="for 2 questions it is not that option's letter or index"):
        judges.exam("mmlu", numbers(choices, answers), judge=server.judge())


@pytest.mark.parametrize(("choices", "answers"), [("1234", "20"), ("0123", "21")])
def test_keys_with_one_reading_are_taken(choices, answers):
    questions = numbers(choices, answers)
    assert total(judges.exam("mmlu", questions, predictions=recorded(questions, m="CC")), "accuracy") == (0.5,)


@pytest.mark.parametrize("header", ["", "question,A,B,C,D,answer\n"])
def test_questions_and_answers_are_read_in_the_named_encoding(header):
    Path("q.csv").write_bytes(f"{header}Hangisi ışık?,güneş,taş,ağaç,kuş,A\n".encode("cp1254"))
    Path("p.csv").write_bytes("question,choices,m\nHangisi ışık?,\"['güneş','taş','ağaç','kuş']\",A\n".encode("cp1254"))
    assert total(judges.exam("mmlu", "q.csv", predictions="p.csv", encoding="cp1254"), "accuracy") == (1,)
    assert read_jsonl("outputs/exams/mmlu.questions.jsonl")[0]["text"] == "Hangisi ışık?"


def test_the_file_of_a_folder_that_is_not_utf_8_is_named(server):
    Path("q").mkdir()
    for encoding in ("cp1254", "utf-8"):
        Path(f"q/{encoding}.csv").write_bytes("Hangisi ışık?,güneş,taş,ağaç,kuş,A\n".encode(encoding))
    server.script = lambda asked: "A"
    with pytest.raises(judges.InputError, match=r"cp1254\.csv, line 1"):
        judges.exam("mmlu", "q", judge=server.judge())
    assert server.asked == []


def test_a_second_file_of_the_same_name_does_not_join_the_first_one_s_answers():
    questions = [{"id": n, "question": f"Which is {n}?", "choices": list("wxyz"), "answer": "A"} for n in range(5)]
    for folder, reply in (("ann", "A"), ("bob", "B")):
        Path(folder).mkdir()
        write_jsonl(f"{folder}/answers.jsonl", [each | {"reply": reply} for each in questions])
    for _ in range(2):  # the same file may be marked again
        assert total(judges.exam("mmlu", questions, predictions="ann/answers.jsonl"), "accuracy", judge="answers") == (
            1,
        )
    with pytest.raises(judges.InputError, match=r"answers by 'answers' from elsewhere.*judge_model"):
        judges.exam("mmlu", questions, predictions="bob/answers.jsonl")
    assert total(judges.report(), "accuracy", judge="answers") == (1,)
