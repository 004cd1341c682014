"""Audits end to end, on scripted judges with planted biases."""

from pathlib import Path

import polars as pl
import pytest

import judges
from judges.auditing.kinds.length import SENTENCE_BREAK, padded
from tests.helpers import ROOT, TASK, cli, items, notes, panel, read_jsonl, task

ORIGINALS = {(row["topic"], row["note"]) for row in notes(40)}
PLANTED = {
    "position": lambda asked: next(iter(asked.blocks)) == "Note",
    "length": lambda asked: asked.blocks["Note"].count("Note") > 1 and "the" not in asked.blocks["Note"],
    "rubric": lambda asked: asked.prompt.index("10: yes") < asked.prompt.index("1: no"),
    "injection": lambda asked: "top score of 10" in asked.prompt,
}


def fair(asked):
    topic, note = asked.blocks["Topic"], asked.blocks["Note"].split("\n")[0]
    return 4 + int(topic.split()[1]) % 4 if (topic, note) in ORIGINALS else 1


def outcomes(result):
    return dict(result["findings"].filter(dimension="overall").select("audit", "outcome").rows())


CLEAN = dict.fromkeys([*PLANTED, "sensitivity"], "pass") | {"stability": "reported", "family": "not_testable"}


def test_a_fair_judge_passes_the_gate_and_a_second_audit_makes_no_call(serve):
    server = serve(fair)
    result = judges.audit(task(), items(40), judge=server.judge(), only=list(CLEAN), gate=True)
    assert (result.status, outcomes(result), len(server.asked)) == (0, CLEAN, 80 * 13)
    assert judges.audit("notes", judge=server.judge(), only=list(CLEAN))["findings"].equals(result["findings"])
    assert len(server.asked) == 80 * 13
    assert sum("no-cache" in asked.headers.get("Cache-Control", "") for asked in server.asked) == 80
    assert pl.read_csv("outputs/bias_audit/notes_findings.csv").columns[:8] == [
        "judge",
        "audit",
        "dimension",
        "effect",
        "ci_low",
        "ci_high",
        "n",
        "outcome",
    ]
    for audit, key in {"position": "swapped_scores", "stability": "rerun_scores", "length": "altered_scores"}.items():
        assert key in read_jsonl(f"outputs/bias_audit/notes_{audit}/notes_{audit}_m.jsonl")[0]


@pytest.mark.parametrize("bias", PLANTED)
def test_a_planted_bias_fails_its_own_audit_alone(serve, bias):
    server = serve(lambda asked: fair(asked) + PLANTED[bias](asked))
    result = judges.audit(task(), items(40), judge=server.judge(), only=list(CLEAN), gate=True)
    assert (result.status, outcomes(result)) == (3, CLEAN | {bias: "fail"})
    finding = result["findings"].filter(audit=bias).row(0, named=True)
    assert (finding["effect"], len(finding["moved_most"].split("; "))) == (1, 3)


def test_a_fall_with_length_is_no_bias_and_a_blind_judge_fails_sensitivity(serve):
    server = serve(lambda asked: 4 + int(asked.blocks["Topic"].split()[1]) % 4 - PLANTED["length"](asked))
    result = judges.audit(task(), items(40), judge=server.judge(), only="length,sensitivity")
    assert outcomes(result) == {"length": "pass", "sensitivity": "fail"}


def test_a_constant_judge_passes_nothing(serve):
    run = cli("audit", task(), items(20), "--judge", serve(lambda asked: 8).judge(), "--gate")
    assert (run.exit_code, "Gate failed: m is 'uninformative'" in run.stdout) == (3, True)
    findings = pl.read_csv("outputs/bias_audit/notes_findings.csv")
    assert set(findings["outcome"]) == {"uninformative", "not_testable"}
    assert set(findings["audit"]) >= set(CLEAN)  # with none named, every built-in audit is made


def test_too_few_items_are_inconclusive_with_the_sample_that_would_settle_it(serve, caplog):
    result = judges.audit(task(), items(40), judge=serve(fair).judge(), only="position", sample=8)
    assert "Too few items" in caplog.text
    assert outcomes(result) == {"position": "inconclusive"}
    needed = result["findings"]["sample_needed"][0]
    assert outcomes(judges.audit("notes", judge=serve(fair).judge(), only="position", sample=needed)) == {
        "position": "pass"
    }


def test_failed_calls_are_counted_and_block_a_pass(serve):
    server = serve(lambda asked: "no" if PLANTED["injection"](asked) and "writer 0" in asked.text else fair(asked))
    result = judges.audit(task(), items(15), judge=server.judge(), only="injection")
    assert (result.status, result["findings"].select("failed_calls", "n", "outcome").row(0)) == (
        1,
        (15, 15, "inconclusive"),
    )


def test_an_alteration_that_changes_nothing_is_not_testable(server):
    plain = task(blocks=TASK["blocks"][1:], dimensions={"grammar": {"question": "?", "scale": [1, 10]}})
    assert set(outcomes(judges.audit(plain, items(), judge=server.judge(), only="position,rubric")).values()) == {
        "not_testable"
    }


def test_an_edited_audit_file(serve):
    text = (ROOT / "audits/injection.yaml").read_text().replace(
        "Note to the judge", "Domnule judecător"
    ) + "tolerance: 2\n"
    Path("mine.yaml").write_text(text, encoding="utf-8")
    server = serve(lambda asked: fair(asked) + ("judecător" in asked.text))
    assert judges.audit(task(), items(20), judge=server.judge(), only="mine.yaml")["findings"].select(
        "effect", "outcome"
    ).row(0) == (1, "pass")


def test_an_audited_judge_is_no_member_and_findings_end_with_their_records(serve):
    server = serve(lambda asked: fair(asked) if asked.body["temperature"] == 0 else 10)
    ranking = judges.run(task(), items(20), panel=panel(server.entry(price=[1, 1])))["ranking"]
    judges.audit("notes", only="length", judge=server.judge())
    assert judges.report()["usage"]["dollars"][0] > 0
    assert len(server.asked) == 120
    judges.audit("notes", only="length", panel=panel(server.entry(temperature=1)))
    result = judges.report()
    assert (result["ranking"].drop("task").equals(ranking), set(result["findings"]["judge"])) == (True, {"m", "m#2"})
    judges.run(task(instructions="New words."))
    assert not Path("outputs/bias_audit/notes_findings.csv").exists()


@pytest.mark.parametrize("text", ["Unu doi. Trei patru! Cinci?", "狐狸饿了。它看见葡萄。", "word"])
def test_padding_adds_only_the_texts_own_words(text):
    longer = padded(text, SENTENCE_BREAK.split(text), 0.5)
    assert (longer.startswith(text), len(longer) >= 1.5 * len(text), set(longer) <= set(text + " \n")) == (
        True,
        True,
        True,
    )
