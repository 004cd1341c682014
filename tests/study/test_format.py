"""A study as format version 1 stored it. Its files are never rewritten: a new format adds a folder."""

import shutil
from pathlib import Path

import pytest

import judges
from tests.helpers import read_jsonl


@pytest.fixture
def stored():
    return shutil.copytree(Path(__file__).with_name("format_1"), "stored")


def test_it_opens_whole(stored):
    result = judges.report(study=stored)
    assert result["ranking"].select("system", "score", "n").rows() == [("a", 7, 2), ("b", 4, 2)]
    assert result["usage"].select("judge", "role", "records").rows() == [("x", "primary", 4), ("y", "baseline", 4)]
    assert result["people"].filter(judge="panel", dimension="overall").select("sample", "offset").row(0) == (
        "random",
        1,
    )
    assert result["findings"].select("audit", "effect").row(0) == ("length", 0)
    assert result["exam"].filter(subject="all")["accuracy"].to_list() == [0.5]
    assert judges.show("notes", "a1", study=stored)["attempts"]["messages"][0][0]["content"].startswith("You assess")


def test_its_records_are_still_reused(stored):
    calls = judges.run("notes", study=stored)["calls"]
    assert calls.select("reused", "new", "not_asked").rows() == [(4, 0, 0)] * 2


def test_a_study_with_pairs_opens_whole_and_its_records_are_reused():
    stored = shutil.copytree(Path(__file__).with_name("format_1_pairs"), "stored")
    result = judges.report(study=stored)
    assert result["strengths"].select("system", "win_rate", "n").rows() == [("a", 0.875, 2), ("b", 0.125, 2)]
    assert result["accuracy"].filter(judge="panel").select("accuracy", "n").rows() == [(1, 1)]
    assert judges.compare("notes", study=stored)["calls"].select("reused", "new", "not_asked").rows() == [(4, 0, 0)] * 2


def test_its_audit_and_its_exam_make_no_call_again(stored, serve):
    server = serve()
    logs = Path(stored).rglob("replies.*")
    paid = {attempt["messages"][-1]["content"] for log in logs for attempt in read_jsonl(log)}
    audit = judges.audit("notes", study=stored, only="length", judge=server.judge("x"))
    assert audit["calls"]["reused"][0] == 8
    assert not paid & {asked.body["messages"][-1]["content"] for asked in server.asked}
    questions = [
        {"question": q["text"], "choices": q["options"], "answer": q["key"], "subject": q["subject"]}
        for q in read_jsonl(Path(stored, "exams/mmlu.questions.jsonl"))
    ]
    exam = judges.exam("mmlu", questions, study=stored, judge=server.judge("x"))
    assert exam["calls"].select("reused", "new").row(0) == (len(questions), 0)


@pytest.fixture
def of_b7d9736():
    """Scores, pairs, a person's ratings, two audits and an exam, as that release stored them."""
    return shutil.copytree(Path(__file__).with_name("format_1_b7d9736"), "stored")


def check_figures_of_b7d9736(result):
    assert result["ranking"]["score"].to_list() == pytest.approx([4, 8 / 3])
    assert result["strengths"].select("win_rate", "n").rows() == [(0.5, 3)] * 2
    assert result["usage"].select("judge", "records").rows() == [("x", 6), ("y", 6), ("w", 6)]
    people = result["people"].filter(judge="panel", dimension="grammar")
    assert people.select("offset", "n").row(0) == (pytest.approx(-1 / 6), 6)
    findings = result["findings"].filter(dimension="grammar").select("audit", "effect", "n")
    assert findings.rows() == [("position", pytest.approx(7 / 6), 6), ("stability", 0, 6)]
    assert result["exam"].filter(subject="all").select("accuracy", "n").row(0) == (0.25, 4)


def test_a_study_of_b7d9736_opens_whole_and_its_records_are_reused(of_b7d9736, server):
    check_figures_of_b7d9736(judges.report(study=of_b7d9736))
    panel = judges.Panel([server.entry("x"), server.entry("y", weight=2), server.entry("w", role="baseline")])
    questions = [
        {"question": q["text"], "choices": q["options"], "answer": "ABCD"[q["key"]]}
        for q in read_jsonl(Path(of_b7d9736, "exams/mmlu.questions.jsonl"))
    ]
    judges.run("notes", study=of_b7d9736, panel=panel)
    judges.compare("notes", study=of_b7d9736, judge=server.judge("x"))
    judges.audit("notes", study=of_b7d9736, judge=server.judge("x"), only="position,stability")
    judges.exam("mmlu", questions, study=of_b7d9736, judge=server.judge("x"))
    assert server.asked == []
    check_figures_of_b7d9736(judges.report(study=of_b7d9736))
