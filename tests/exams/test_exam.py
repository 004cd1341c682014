import re
from pathlib import Path

import polars as pl
import pytest

import judges
from judges import InputError
from judges.exams.answers import read_letter
from tests.helpers import DATA, cli, needs_data, read_jsonl, write_jsonl

REDUX = DATA / "mmlu-redux"


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        (" C", "C"),
        ("c", "C"),
        ("(B) The heart", "B"),
        ("**D.**", "D"),
        ("Answer:\n\nAnswer: C", "C"),
        ("The answer is B because a car moves.", "B"),
        ("The answer is A because it is.", "A"),
        ("THE ANSWER IS (d)", "D"),
        ("The answer is (A). No, wait: the answer is (C).", "C"),
        ("The answer is $\\boxed{B}$", "B"),
        ("<think>The answer is A.</think>B", "B"),
        ("B\n\nQuestion: Next?\nA. x\nAnswer: A", "B"),
        ("<think>The answer is A.", None),
        ("A car moves.", None),
        ("The answer is a car.", None),
        ("I think so.", None),
        ("The answer is A or B.", None),
        ("The answer is (E).", None),
        ("Both are wrong, like vitamin C", None),
        ("", None),
    ],
)
def test_reading_a_letter(reply, letter):
    assert read_letter(reply, 4, reasons=False) == letter


def sums(n=24, **extra):
    rows = []
    for k in range(n):
        options = [str(k + 1 + step) for step in (0, 10, 20, 30)]
        rows.append(
            {
                "question": f"What is {k} + 1?",
                "subject": "ab"[k < 4],
                "choices": options[-(k % 4) :] + options[: -(k % 4)],
                "answer": k % 4,
            }
            | extra
        )
    return rows


def knowing(asked):
    question = asked.prompt.rsplit("What is ", 1)[1]
    return re.search(rf"([A-D])[.)] {int(question.split()[0]) + 1}\n", question)[1]


def totals(result, **where):
    return result["exam"].filter(**{"subject": "all", "subset": "all"} | where)


def test_mmlu_is_the_mean_of_subjects_and_an_unreadable_answer_is_a_record(serve):
    server = serve(lambda asked: "Hm." if re.search(r"is [01] \+", asked.prompt) else knowing(asked))
    file = write_jsonl("q.jsonl", sums())
    result = judges.exam("mmlu", file, judge=server.judge())
    assert (result.status, totals(result).select("accuracy", "n", "unanswered").row(0)) == (0, (0.75, 24, 2))
    assert totals(judges.exam("mmlu-pro", file, judge=server.judge()))["accuracy"].item() == pytest.approx(22 / 24)
    judges.exam("mmlu", file, judge=server.judge())
    assert len(server.asked) == 48
    assert "without the five worked examples" in totals(result)["departures"].item()
    first = read_jsonl("outputs/exams/mmlu.questions.jsonl")[0]["id"]
    assert "D. 31\nAnswer:\n--- reply\nHm." in cli("show", "mmlu", first).stdout


@pytest.mark.parametrize(
    ("benchmark", "instruct", "remedy"),
    [
        ("mmlu", False, " With instruct=True it is told to answer with a letter."),
        ("mmlu", True, ""),
        ("mmlu-pro", False, ""),
    ],
)
def test_a_judge_that_seldom_answers_is_told_only_of_remedies_that_are_left(serve, benchmark, instruct, remedy):
    server = serve(lambda asked: "To")
    questions = {"test": sums(24)[4:8], "dev": sums(24)[8:]}
    sitters = [server.entry(model, max_tokens=1) for model in "xy"]  # for MMLU, the standard protocol
    result = judges.exam(benchmark, questions, judge=sitters, instruct=instruct)
    assert [warning for warning in result.warnings if "readable" in warning] == [
        f"{model} gave no readable answer to 4 of 4 questions, which count as wrong.{remedy}" for model in "xy"
    ]


def test_the_hubs_layout_with_worked_examples(serve):
    Path("hub/data").mkdir(parents=True)
    for split, rows in {
        "test": sums(8),
        "validation": sums(24, cot_content="A: Think. The answer is (A).")[4:],
    }.items():
        frame = pl.DataFrame(rows).with_row_index("question_id").rename({"choices": "options", "subject": "category"})
        frame.with_columns(pl.col("options").list.concat(pl.lit("N/A"))).write_parquet(
            f"hub/data/{split}-00000-of-00001.parquet"
        )
    server = serve(lambda asked: f"Well, the answer is ({knowing(asked)}).")
    assert totals(judges.exam("mmlu-pro", "hub", judge=server.judge())).select("accuracy", "n").row(0) == (1, 8)
    longest = max((asked.prompt for asked in server.asked), key=len)
    assert (longest.count("Answer: Think."), "N/A" in longest) == (5, False)
    judges.exam("mmlu-pro", "hub", judge=server.judge(), direct=True)
    assert "Think." not in server.asked[-1].prompt


def test_robustness_finds_a_liking_for_a_letter_and_the_majority_is_marked(serve):
    server = serve(lambda asked: "A" if asked.model == "lazy" else knowing(asked))
    result = judges.exam(
        "mmlu", write_jsonl("q.jsonl", sums()), judge=[server.judge(m) for m in ("x", "y", "lazy")], robustness=True
    )
    assert result["robustness"].select("judge", "lowest", "same_answer", "likes").rows()[1:] == [
        ("y", 1, 1, ""),
        ("lazy", 0.25, 0, "A"),
    ]
    assert totals(result, judge="panel")["accuracy"].item() == 1
    assert len(server.asked) == 3 * 24 * 6
    assert judges.report()["robustness"].drop("task").equals(result["robustness"])


def test_label_check_lists_agreement_first_and_is_scored_against_people(serve):
    rows = sums(8, error_type="OK")
    rows[5] |= {"answer": 0, "error_type": "Wrong Groundtruth ", "correct_answer": "B"}
    rows[6] |= {"error_type": "bad question clarity"}
    file, sitter = write_jsonl("q.jsonl", rows), serve(knowing)
    result = judges.exam("mmlu-redux", file, judge=[sitter.judge("x"), sitter.judge("y")])
    assert result["exam"].filter(judge="x", subject="a").select("subset", "accuracy", "n").rows() == [
        ("all", 0.75, 4),
        ("sound", 1, 2),
        ("corrected", 1, 3),
    ]
    assert result["mistakes"].select("same_mistake", "n").row(0) == (1, 1)
    checker = serve(lambda asked: {"error_type": "Wrong groundtruth" if asked.blocks["Question"][8] in "125" else "ok"})
    result = judges.run("label_check", file, judge=checker.judge())
    assert result["suspects"].select("question", "agreed_answer").rows()[:2] == [
        ("What is 5 + 1?", "B"),
        ("What is 1 + 1?", None),
    ]
    scores = result["detection"].filter(method="label_check", subject="all").select("precision", "recall", "f2").row(0)
    assert scores == pytest.approx((1 / 3, 1 / 2, 5 / 11))
    assert "Doubtful questions" in (judges.report().study / "report.html").read_text(encoding="utf-8")


def test_an_audit_of_a_few_questions_leaves_label_check_all_its_suspects(serve):
    rows, judge = sums(8), serve(lambda _: {"error_type": "Wrong groundtruth"}).judge()
    assert len(judges.run("label_check", write_jsonl("q.jsonl", rows), judge=judge)["suspects"]) == 8
    judges.audit("label_check", write_jsonl("few.jsonl", rows[:2]), judge=judge, only="stability")
    assert len(judges.report()["suspects"]) == 8


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"answer": 4}, "line 1: the answer '4'"),
        ({"choices": "a, b"}, "not a list"),
        ({"error_type": "oky"}, "Did you mean 'ok'"),
    ],
)
def test_bad_questions_are_refused(change, said):
    with pytest.raises(InputError, match=said):
        judges.exam("mmlu", write_jsonl("q.jsonl", [sums()[0] | change]), judge="m@http://127.0.0.1:1")


def test_recorded_answers_join_on_the_text_and_a_column_of_remarks_is_no_model():
    rows = [row | {"question": f"Câte? {row['question']}"} for row in sums(4)]
    recorded = [
        {"question": r["question"].replace("â", "a\u0302") + " ", "choices": r["choices"], "M": "B", "Remarks": "seen"}
        for r in rows
    ]
    result = judges.exam("mmlu", write_jsonl("q.jsonl", rows), predictions=write_jsonl("p.jsonl", recorded))
    assert totals(result).select("judge", "accuracy", "n").rows() == [("M", 0.25, 4)]


@needs_data
def test_the_prompts_are_helms_byte_for_byte(serve):
    server = serve(lambda asked: "A")
    judges.exam("mmlu", DATA / "mmlu", judge=server.judge(), limit=20)
    helm = [
        [{"role": "user", "content": row["prompt"]}] for row in read_jsonl(DATA / "mmlu/helm_prompts_virology.jsonl")
    ]
    assert sorted((asked.body["messages"] for asked in server.asked), key=str) == sorted(helm, key=str)


@needs_data
def test_mmlu_redux_as_published():
    Path("questions").mkdir()
    for file in (REDUX / "questions").iterdir():
        encoding = "mac_roman" if file.name == "mmlu_moral_scenarios.csv" else "utf-8"
        Path("questions", file.name).write_bytes(file.read_bytes().decode(encoding).encode())
    result = judges.exam("mmlu-redux", "questions", predictions=REDUX / "helm_predictions")
    assert result["errors"].filter(pl.col("subject").is_in(["all", "virology"])).select("flawed", "n").rows() == [
        (370, 5700),
        (57, 100),
    ]
    palmyra = result["exam"].filter(judge="writer_palmyra-x-v3", subject="virology")
    assert palmyra["accuracy"].round(3).to_list()[:2] == [0.56, 0.93]
    assert result["detection"].filter(subject="virology").select("flagged", "both").row(0) == (39, 37)


@needs_data
def test_mmlu_pro_guesses_nothing():
    folder = DATA / "mmlu-pro"
    result = judges.exam(
        "mmlu-pro", folder / "test_sample.jsonl", predictions=folder / "replies_Llama-3.1-70B-Instruct.jsonl"
    )
    assert totals(result).select(pl.col("accuracy") * 700, "unanswered").row(0) == (pytest.approx(436), 5)
