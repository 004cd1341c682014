"""Reading a reply's answer, and saying which average and which rule a figure comes from."""

import json
from pathlib import Path

import pytest

import judges
from judges.exams.answers import official_letter, read_letter
from tests.helpers import DATA, needs_data, read_jsonl, write_jsonl

CHANGED_MIND = "At first I thought the answer is (A), but no. Final answer: D"


@pytest.mark.parametrize("reasons", [True, False])
@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        (CHANGED_MIND, "D"),
        (r"\boxed{D}", "D"),
        (r"The answer is (A)? Checking again gives \[ \boxed{\text{(D)}} \]", "D"),
        ("Answer: A\nThat fails.\n**Final Answer**\n$\\boxed{\\textbf{D}}$", "D"),
        ("The answer is A. <answer>D</answer>", "D"),
        ("[THINK]The answer is A.[/THINK]D", "D"),
        ("The answer is (D). If the answer is A, the sum is odd.", "D"),
        ("The answer is (D). A is incorrect, and B is right only for odd sums.", "D"),
        ("The answer is (D). Wait, let me check (B). No: D holds.", "D"),
        ("After careful thought, the answer is **option D**.", "D"),
        ("If x is 2, the answer is D", "D"),
        ("At first I thought the answer is (A), but no. D.", None),
        ("The answer is (A). No, that fails.", None),
        ("The answer is (A). Wait, that gives 12, so D.", None),
        ("The answer is A. On the other hand, the correct option is D.", "D"),
        ("The answer is A. Hmm. D is the right one.", None),
        ("The answer is (A). Final answer: C or D", None),
        ("I don't think the answer is A.", None),
        ("A is wrong.", None),
        ("A. one\nB. two\nC. three", None),
        (r"So \boxed{c} and \boxed{B = 2x}.", None),
        ("[THINK]The answer is A.", None),
    ],
)
def test_the_last_answer_counts_and_a_withdrawn_one_does_not(reply, letter, reasons):
    assert read_letter(reply, 4, reasons) == letter


@pytest.mark.parametrize("start", ["", "Answer: ", "Answer:\n"])
@pytest.mark.parametrize(
    "reply",
    [
        "A **retrovirus** is a virus that",
        'A "tort" is a civil wrong, so option D',
        "A $5 tax shifts the curve, so D",
        "A (retro)virus is one",
        "A, B and C are wrong, so D",
        "A and C are both correct.",
        "A & C",
        "(A) and (C) are both correct.",
        "A. wrong\nB. wrong\nC. wrong\nD. right",
        "A. one - incorrect",
        "**A)** one\nThis fails.\n\n**B)** two",
        "(A) no (B) no (C) no (D) yes",
        "C++ is compiled, so D",
        "C# is compiled",
        "B cells make antibodies",
        "C. elegans is a worm, so D.",
    ],
)
def test_a_letter_that_starts_a_phrase_or_a_list_is_no_answer(start, reply):
    assert read_letter(start + reply, 4, reasons=False) is None


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("A\n\nThe heart pumps.", "A"),
        ("A. Wrong, Wrong", "A"),
        ("A) Vitamin B", "A"),
        ("D. Both A and B", "D"),
        ("**B** The heart", "B"),
        ("B - the heart", "B"),
        ("B (the heart)", "B"),
        ("B, because it pumps", "B"),
        ("B is correct.", "B"),
        ("B. two\n\nA. one is too few", "B"),
        ("The answer is A. One.\nB. Two is too many.", "A"),
        ("The answer is D.\nEach answer:\nA. wrong\nB. wrong", "D"),
        ("The answer is C in this case.", "C"),
        ("The correct option is D.", "D"),
        ("B cells make antibodies, so the correct choice is **D**.", "D"),
        ("The best option is D. The second best option is B.", "D"),
        ('{"answer": "D"}', "D"),
        ('```json\n{"final_answer": "D", "wrong_answer": "A"}\n```', "D"),
        ('{"answer": "A retrovirus"}', None),
        ("(A) is a distractor", None),
        ("$A$ is a matrix", None),
        ("The answer is A. No wonder; the answer is D obviously", "D"),
    ],
)
def test_a_letter_counts_where_it_stands_as_a_choice(reply, letter):
    assert read_letter(reply, 4, reasons=False) == letter


@pytest.mark.parametrize(
    ("benchmark", "reply", "letter"),
    [
        ("mmlu-pro", CHANGED_MIND, "A"),
        ("mmlu-pro", "Answer: B\nAnswer: C", "B"),
        ("mmlu-pro", "Not B, like vitamin C.", "C"),
        ("mmlu-pro", "no idea", "G"),
        ("mmlu", " B. two", "B"),
        ("mmlu", "Answer: B", None),
    ],
)
def test_the_benchmarks_own_rule(benchmark, reply, letter):
    assert official_letter(benchmark, reply) == letter


def questions(subjects):
    rows = [{"question": f"Q{n}?", "subject": s, "choices": list("wxyz"), "answer": 3} for n, s in enumerate(subjects)]
    return write_jsonl("q.jsonl", rows)


def total(result, *columns):
    return result["exam"].filter(subject="all", subset="all").select(columns).row(0)


def test_a_stored_reply_is_read_again_with_no_call_and_the_official_figure_stands_beside(serve):
    server = serve(lambda asked: CHANGED_MIND)
    judges.exam("mmlu-pro", questions("aa"), judge=server.judge())
    file = Path("outputs/exams/mmlu-pro/standard/mmlu-pro_m.jsonl")
    as_once_read = [record | {"answer": "A", "shown_answer": "A"} for record in read_jsonl(file)]
    file.write_text("".join(json.dumps(record) + "\n" for record in as_once_read))
    result = judges.exam("mmlu-pro", questions("aa"), judge=server.judge())
    assert (total(result, "accuracy", "official_accuracy"), len(server.asked)) == ((1, 0), 2)
    assert judges.show("mmlu-pro", as_once_read[0]["item_id"])["scores"]["answer"].item() == "D"
    assert any("own rule for reading an answer, accuracy is 0.000 for m (not 1.000)" in s for s in result.summary)


def test_a_letter_asked_for_directly_is_still_read_at_the_start(serve):
    server = serve(lambda asked: "D. It is the last one.")
    assert total(judges.exam("mmlu-pro", questions("a"), judge=server.judge(), direct=True), "accuracy") == (1,)
    assert total(judges.exam("mmlu-pro", questions("a"), judge=server.judge()), "accuracy") == (0,)


def test_a_mean_of_subjects_says_so_and_has_the_pooled_share_beside_it(serve):
    server = serve(lambda asked: "The answer is A" if "Q0?" in asked.prompt else "The answer is D")
    columns = ("accuracy", "n", "average", "subjects", "pooled_accuracy")
    result = judges.exam("mmlu", questions("abbb"), judge=server.judge())
    assert total(result, *columns) == (0.5, 4, "mean of subjects", 2, 0.75)
    assert any("mean of the subjects' accuracies" in s and "0.750 for m" in s for s in result.summary)
    result = judges.exam("mmlu-pro", questions("abbb"), judge=server.judge())
    assert total(result, *columns) == (0.75, 4, "share of questions", 2, 0.75)


@needs_data
def test_the_official_figure_on_mmlu_pros_recorded_replies():
    folder = DATA / "mmlu-pro"
    replies = folder / "replies_Llama-3.1-70B-Instruct.jsonl"
    result = judges.exam("mmlu-pro", folder / "test_sample.jsonl", predictions=replies)
    assert [round(700 * share) for share in total(result, "accuracy", "official_accuracy")] == [436, 437]
