"""The gates of `audit` and `compare` pass only on evidence, and the page and the terminal say the same."""

from pathlib import Path

import polars as pl
import pytest

import judges
from tests.faults.audited import fair, family_scores, follows_position, prefers, topic
from tests.helpers import ROOT, TASK, cli, items, notes, task
from tests.scripted import error

SYSTEMS = ("main", "new")


def said(result):
    return " ".join([*result.summary, *result.warnings])


def test_an_audit_that_could_make_no_test_decides_nothing(serve):
    judge = serve(fair).judge()
    for only in ("family", "stability"):
        run = cli("audit", task(), items(20), "--judge", judge, "--only", only, "--gate")
        assert (run.exit_code, "Gate not decided: no test" in run.stdout) == (1, True)
    assert judges.audit("notes", judge=judge, only="family").status == 0


@pytest.mark.parametrize("answer", [lambda _: error(401, "no key"), lambda _: "I will not say."])
def test_an_audit_that_gets_no_answer_decides_nothing(serve, answer):
    server = serve(answer)
    assert judges.audit(TASK, notes(5), judge=server.judge(), only="position", gate=True).status == 1


@pytest.mark.parametrize("command", [judges.audit, judges.compare])
def test_a_dry_run_passes_no_gate(server, command):
    assert command(TASK, notes(), judge=server.judge(), gate=True, dry_run=True).status == 1


def test_a_gate_that_passes_says_what_it_tested_and_what_it_could_not(serve):
    result = judges.audit(TASK, notes(20), judge=serve(fair).judge(), only="position,family", gate=True)
    assert result.status == 0
    assert "Tested for bias: m (position). Not tested against a pass mark: m (family)." in result.summary


def test_the_page_does_not_call_clean_what_stopped_the_gate(serve):
    judges.run(TASK, notes(20), judge=serve(fair).judge())
    assert judges.audit("notes", only="position", gate=True).status == 0
    assert judges.audit("notes", only="position", sample=4, gate=True).status == 0
    assert "Audits passed: 2 tests, of position." in said(judges.report())
    assert judges.audit("notes", only="injection", sample=4, gate=True).status == 3
    for text in (said(judges.report()), Path("outputs/report.html").read_text(encoding="utf-8")):
        assert "Audits not passed, as inconclusive: m (injection)." in text
        assert ("No audit failed" in text, "Audits passed" in text) == (False, False)


@pytest.mark.parametrize(("favour", "sentence"), [(0, None), (2, "and favours it: the family audit failed")])
def test_a_judge_may_favour_its_family_only_until_that_is_tested(favour, sentence):
    scores = pl.concat([family_scores("granite", favour), family_scores("exaone"), family_scores("olmo")])
    assert "may favour" in said(judges.import_scores(TASK, scores))
    judges.audit("notes", only="family")
    text = said(judges.report())
    assert "may favour" not in text + Path("outputs/report.html").read_text(encoding="utf-8")
    assert sentence in text if sentence else "shares the" not in text


def test_a_run_does_not_say_may_favour_after_the_audit(serve):
    judge = serve(fair).judge("granite")
    judges.run(TASK, notes(10, ["granite-writer", "other"]), judge=judge)
    judges.audit("notes", only="family")
    assert "may favour" not in cli("run", "notes").output


def compared(serve, winner, rows):
    return judges.compare(TASK, rows, judge=serve(prefers(winner)).judge(), against="main", gate=True)


def test_a_system_that_surely_loses_fails_the_gate(serve):
    result = compared(serve, lambda topic: int(topic < 4), notes(50, SYSTEMS))
    assert result.status == 3
    assert "Gate failed: new surely loses to main: it wins 8% in 50 groups." in result.summary
    assert judges.compare("notes", against="new", gate=True).status == 0


def test_one_loser_among_several_fails_the_gate(serve):
    result = compared(serve, lambda topic: 1 if topic % 2 else 0, notes(50, [*SYSTEMS, "weak"]))
    assert (result.status, "weak surely loses" in said(result), "new surely" in said(result)) == (3, True, False)


def test_an_even_match_passes_and_the_gate_says_what_it_tested(serve):
    result = compared(serve, lambda topic: topic % 2, notes(50, SYSTEMS))
    assert (result.status, "Tested for a loss to main: new (wins 50% in 50 groups)." in said(result)) == (0, True)
    assert "Which system is better was not tested" in said(judges.compare("notes", gate=True))


@pytest.mark.parametrize(
    "rows",
    [
        notes(3, SYSTEMS),
        [row for row in notes(100, SYSTEMS) if row["system"] == "main" or int(row["item_id"][3:]) < 30],
        [*notes(50, SYSTEMS), {"item_id": "x", "system": "apart", "topic": "Topic 99", "note": "By writer 2."}],
    ],
    ids=["few groups", "most prompts lacking", "never meets it"],
)
def test_without_evidence_the_comparison_is_not_decided(serve, rows):
    result = compared(serve, lambda topic: topic % 2, rows)
    assert (result.status, "Gate not decided" in said(result)) == (1, True)


def test_options_that_would_do_nothing_are_refused(serve):
    judge = serve(prefers(lambda _: 0)).judge()
    with pytest.raises(judges.InputError, match="not both"):
        judges.compare(TASK, notes(), judge=judge, against="a", all_pairs=True)
    with pytest.raises(judges.InputError, match="needs a second system"):
        judges.compare(TASK, [row | {"system": "a"} for row in notes()], judge=judge, against="a")
    with pytest.raises(judges.InputError, match="no verdicts on pairs"):
        judges.audit(TASK, notes(), judge=judge, only="position,pair_length")

    judges.compare(TASK, notes(), judge=judge)
    judges.import_scores(TASK, family_scores("granite"), study="imported")
    for study in ("outputs", "imported"):
        for option in ({"sample": 5}, {"limit": 8}, {"fresh": True}):
            with pytest.raises(judges.InputError, match="would do nothing"):
                judges.audit("notes", study=study, **option)


def test_an_audit_of_pairs_is_of_the_judge_that_is_named(serve):
    server = serve(prefers(lambda _: 0))
    judges.compare(TASK, notes(), judge=[server.judge("x"), server.judge("y")])
    assert judges.audit("notes", only="pair_position", judge=server.judge("y"))["findings"]["judge"].to_list() == ["y"]
    with pytest.raises(judges.InputError, match="no verdicts on pairs by z"):
        judges.audit("notes", only="pair_position", judge=server.judge("z"))


def test_a_judge_that_could_not_be_tested_leaves_the_gate_undecided():
    judges.import_scores(TASK, pl.concat(map(family_scores, ("granite", "exaone", "olmo"))))
    result = judges.audit("notes", only="family", gate=True)
    assert (result.status, set(result["findings"].filter(judge="granite")["outcome"])) == (1, {"pass"})
    reason = "not decided: no test with a pass mark was made of exaone, olmo."
    for text in (said(result), said(judges.report()), Path("outputs/report.html").read_text(encoding="utf-8")):
        assert (reason in text, "Audits passed" in text) == (True, False)


def test_a_judge_that_cannot_be_tested_can_be_left_out(serve):
    judge = serve(fair).judge()
    judges.run(TASK, notes(20), judge=judge)
    scores = [{"item_id": row["item_id"], "grammar": 1 + n % 9} for n, row in enumerate(notes(20))]
    judges.import_scores("notes", scores, name="earlier", role="baseline")
    assert judges.audit("notes", only="position", gate=True).status == 1
    assert judges.audit("notes", only="position", judge=judge, gate=True).status == 0


def test_a_judge_that_answered_nothing_is_not_said_to_be_tested(serve):
    both = [serve(fair).judge(), serve(lambda _: "I will not say.").judge("mute")]
    result = judges.audit(TASK, notes(20), judge=both, only="position", gate=True)
    assert "Tested for bias: m (position). Not tested against a pass mark: mute (position)." in result.summary


def test_failed_calls_on_pairs_leave_every_gate_undecided(serve):
    answer = prefers(lambda topic: topic % 2)
    server = serve(lambda asked: "I will not say." if topic(asked) % 4 == 0 else answer(asked))
    assert judges.compare(TASK, notes(60), judge=server.judge(), gate=True).status == 1
    assert judges.audit("notes", gate=True).status == 1
    assert "Audits not decided: some calls failed" in said(judges.report())


def test_a_small_sample_that_misses_a_bias_passes_no_gate_and_erases_no_fail(serve):
    judge = serve(lambda asked: follows_position(asked) if topic(asked) >= 20 else fair(asked)).judge()
    judges.run(TASK, notes(60), judge=judge)
    assert judges.audit("notes", only="position", gate=True).status == 3
    smaller = judges.audit("notes", only="position", limit=40, gate=True)
    assert (set(smaller["findings"]["outcome"]), smaller.status) == ({"pass"}, 3)
    assert judges.report()["findings"].select("n", "outcome").row(0) == (120, "fail")

    lenient = (ROOT / "audits" / "position.yaml").read_text(encoding="utf-8") + "tolerance: 2\n"
    Path("lenient.yaml").write_text(lenient, encoding="utf-8")
    assert judges.audit("notes", only="lenient.yaml", sample=60, gate=True).status == 0
    assert "Audits passed" in said(judges.report())


def test_a_small_audit_that_fails_is_not_hidden_by_an_earlier_larger_pass(serve):
    judge = serve(lambda asked: follows_position(asked) if topic(asked) < 6 else fair(asked)).judge()
    judges.run(TASK, notes(100), judge=judge)
    assert judges.audit("notes", only="position", gate=True).status == 0

    smaller = judges.audit("notes", only="position", limit=12, gate=True)
    assert (set(smaller["findings"]["outcome"]), smaller.status) == ({"fail"}, 3)
    assert set(pl.read_csv("outputs/bias_audit/notes_findings.csv")["outcome"]) == {"fail"}
    for text in (said(judges.report()), Path("outputs/report.html").read_text(encoding="utf-8")):
        assert ("Audits failed: m (position)." in text, "Audits passed" in text) == (True, False)

    # Only a later audit with as many records takes its place.
    assert judges.audit("notes", only="position", sample=4, gate=True).status == 3
    assert judges.audit("notes", only="position", gate=True).status == 0
    assert "Audits passed" in said(judges.report())
