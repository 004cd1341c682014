"""A ranking by pairs says what it lacks, and can be sliced."""

from pathlib import Path

import polars as pl

import judges
from tests.faults.audited import prefers, stopped
from tests.helpers import TASK, cli, items, notes, panel, task
from tests.scripted import error

FIRST_WINS = prefers(lambda _: 0)


def test_a_report_on_a_killed_comparison_says_what_is_missing_and_why(serve):
    server = serve(FIRST_WINS)
    stopped(server, 20, "compare", task(), items(50), "--panel", panel(server.entry(concurrency=1)))
    missing = "Verdicts are missing in 40 of the 50 groups, because the last comparison was interrupted."
    assert missing in judges.report().headline[0]
    assert missing in Path("outputs/report.html").read_text(encoding="utf-8")
    assert "missing" not in judges.compare("notes").headline[0]


def test_each_other_cause_is_named(serve):
    server = serve(FIRST_WINS)
    judges.compare(TASK, notes(20), judge=server.judge(), limit=10)
    assert "15 of the 20 groups, because the last comparison was limited" in judges.report().headline[0]
    server.script = lambda _: error(401, "no key")
    judges.compare("notes")
    assert "15 of the 20 groups, because calls failed or were not made" in judges.report().headline[0]
    server.script = FIRST_WINS
    judges.compare("notes")
    judges.run(TASK, notes(23), judge=serve().judge())
    assert "3 of the 23 groups, because the items or the rubric changed" in " ".join(judges.report().headline)


def test_by_slices_the_strengths(serve):
    rows = [row | {"half": "early" if n < 20 else "late"} for n, row in enumerate(notes(20))]
    judges.compare(TASK, rows, judge=serve(prefers(lambda topic: int(topic >= 10))).judge())
    expected = [("early", "a", 1, 10), ("early", "b", 0, 10), ("late", "b", 1, 10), ("late", "a", 0, 10)]
    for sliced in (judges.report(by="half")["pair_slices"], pl.read_csv("outputs/results/notes_pair_slices.csv")):
        assert sliced.select("value", "system", "win_rate", "n").rows() == expected
    assert "early" in cli("report", "--by", "half").stdout
    assert "early" in Path("outputs/report.html").read_text(encoding="utf-8")
