"""Findings are worked out from the current records, and outlast interruptions and undone changes."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import judges
from tests.faults.audited import fair, family_scores, follows_position, stopped
from tests.helpers import ROOT, TASK, items, notes, task
from tests.scripted import error

LOG = Path("outputs/bias_audit/notes_audits.jsonl")
EXAMPLES = Path("outputs/bias_audit/notes_examples.csv")


def reported():
    return judges.report()["findings"].drop("task")


@pytest.mark.parametrize("earlier_release", [False, True])
def test_the_family_finding_follows_the_other_judges_scores(earlier_release):
    judges.import_scores(task(), pl.concat(family_scores(name, 2) for name in ("granite", "exaone", "olmo")))
    before = judges.audit("notes", only="family")["findings"].filter(judge="granite").row(0, named=True)
    assert (before["effect"], before["outcome"]) == (pytest.approx(0, abs=0.2), "pass")
    if earlier_release:
        LOG.unlink()

    imported = judges.import_scores("notes", pl.concat(map(family_scores, ("exaone", "olmo"))))
    for findings in (imported["findings"], pl.read_csv("outputs/bias_audit/notes_findings.csv"), reported()):
        after = findings.filter(judge="granite").row(0, named=True)
        assert (after["effect"], after["outcome"]) == (pytest.approx(2, abs=0.2), "fail")
    assert reported().equals(judges.audit("notes", only="family")["findings"])


def test_a_killed_larger_audit_leaves_the_earlier_finding(serve):
    server = serve(follows_position)
    judges.run(task(), items(60), judge=server.judge())
    before = judges.audit("notes", only="position", sample=40)["findings"]
    stopped(server, 10, "audit", "notes", "--only", "position", "--sample", 120)
    assert set(pl.read_csv("outputs/bias_audit/notes_findings.csv")["outcome"]) == {"fail"}
    assert reported().equals(before)
    judges.audit("notes", only="position", sample=120)
    assert reported().select("n", "outcome").row(0) == (120, "fail")


def test_an_audit_of_another_sample_that_gets_no_answer_leaves_the_earlier_finding(serve):
    server = serve(follows_position)
    judges.run(task(), items(60), judge=server.judge())
    before = judges.audit("notes", only="position", sample=40)["findings"]
    server.script = lambda _: error(401, "no key")
    later = judges.audit("notes", only="position", sample=40, seed=1)
    assert (later.status, any("keep any earlier finding" in sentence for sentence in later.summary)) == (1, True)
    assert reported().equals(before)


def test_findings_and_examples_return_when_a_change_is_undone(serve):
    server = serve(follows_position)
    judges.run(TASK, notes(20), judge=server.judge())
    before, examples = judges.audit("notes")["findings"], EXAMPLES.read_bytes()

    assert judges.run(TASK | {"instructions": "Be strict."})["findings"]["audit"].unique().to_list() == ["family"]
    judges.audit("notes", only="position", sample=10)
    judges.run(TASK)
    assert reported().sort("audit", "dimension").equals(before.sort("audit", "dimension"))

    edited = [row | {"note": row["note"] + " More."} if n < 6 else row for n, row in enumerate(notes(20))]
    position = judges.run(TASK, edited)["findings"].filter(audit="position")
    assert position.select("n", "failed_calls", "outcome").row(0) == (34, 0, "fail")
    judges.run(TASK, notes(20))
    assert (reported().equals(before), EXAMPLES.read_bytes() == examples) == (True, True)


def test_added_items_leave_a_finding_as_it_was(serve):
    judges.run(TASK, notes(20), judge=serve(fair).judge())
    before = judges.audit("notes", only="sensitivity")["findings"]
    assert judges.run(TASK, notes(30))["findings"].equals(before)


def test_a_fresh_run_ends_the_audits_of_the_earlier_records(serve):
    judges.run(TASK, notes(20), judge=serve(follows_position).judge())
    judges.audit("notes", only="position")
    assert judges.run("notes", fresh=True)["findings"].is_empty()


def test_a_study_that_kept_no_settings_keeps_its_findings_on_edited_audits_too(serve):
    names = ["stability", "position", "length", "family", "rubric", "sensitivity", "injection"]
    for name in names:
        text = (ROOT / "audits" / f"{name}.yaml").read_text(encoding="utf-8").replace("flawless", "perfect")
        text = text.replace(f"name: {name}", f"name: my-{name}") + "tolerance: 0.5\n"
        Path(f"{name}.yaml").write_text(text, encoding="utf-8")
    judges.run(TASK, notes(20), judge=serve(follows_position).judge())
    before = judges.audit("notes", only=[f"{name}.yaml" for name in names])["findings"]
    LOG.unlink()
    judges.run(TASK | {"instructions": "Be strict."})
    judges.run(TASK)
    assert reported().equals(before)


def test_a_stored_study_keeps_its_finding_through_a_run():
    stored = shutil.copytree(ROOT / "tests/study/format_1", "stored")
    for result in (judges.report(study=stored), judges.run("notes", study=stored), judges.report(study=stored)):
        assert (
            result["findings"].select("audit", "effect", "n", "outcome").rows()
            == [("length", 0, 4, "inconclusive")] * 2
        )


def test_the_scores_that_an_audit_adds_reach_the_tables(serve):
    judges.run(TASK, notes(20), judge=serve(fair).judge(), limit=10)
    judges.audit("notes", only="stability")
    assert pl.read_csv("outputs/results/notes_ranking.csv")["n"].to_list() == [20, 20]
