"""`diff` and `export` of verdicts on pairs."""

import re

import polars as pl
import pytest

import judges
from tests.helpers import TASK, cli, notes
from tests.scripted import error


def by_worth(asked):
    texts = (asked.blocks[f"Note ({side})"] for side in ("first", "second"))
    first, second = (int(re.search(r"worth (\d+)", text)[1]) for text in texts)
    verdict = "tie" if first == second else "first" if first > second else "second"
    return error(400, "refused") if 0 in (first, second) else {"preference": verdict, "explanation": ["It is better."]}


@pytest.fixture
def compared(serve):
    """Each system's texts are worth so much, and up to 3 more."""
    server = serve(by_worth)

    def compared(study, groups=40, judge="m", against=None, **worths):
        rows = notes(groups, list(worths))
        for row in rows:
            group, worth = int(row["item_id"][1:]), worths[row["system"]]
            row["note"] += (
                f" It is worth {worth(group) if callable(worth) else worth + group * ord(row['system']) % 4}."
            )
        return judges.compare(TASK, rows, judge=server.judge(judge), study=study, against=against)

    return compared


def outcomes(result):
    return dict(result["changes"].select("system", "outcome").rows())


def test_a_system_falls_against_the_texts_that_stayed(compared):
    before, after = compared("old", a=5, b=5), compared("new", a=3, b=5)
    result = judges.diff("old", "new", gate=True)
    assert (result.status, outcomes(result)) == (3, {"a": "fell", "b": "same texts"})
    shares = [each["strengths"].filter(system="a")["win_rate"].item() for each in (before, after)]
    assert result["changes"].select("old", "new").row(0) == pytest.approx(shares)
    assert result.summary[0].startswith("The share of wins of a surely fell")
    assert cli("diff", "new", "old", "--gate").exit_code == 0
    assert judges.diff("old", "new", gate=True, tolerance=0.5).status == 0


def test_no_system_falls_because_another_rose_or_joined(compared):
    compared("old", a=5, e=5, b=5)
    compared("new", a=lambda group: 5 + group * ord("a") % 4 + (group == 0), e=9, b=5, d=20)
    result = judges.diff("old", "new", gate=True)
    assert (result.status, outcomes(result)) == (0, {"a": "no clear change", "e": "rose", "b": "same texts"})


def test_other_opponents_in_one_study_change_nothing(compared):
    compared("old", a=5, b=5, c=1)
    compared("new", a=lambda group: 5 + group * ord("a") % 4 + (group == 0), b=5, c=1, against="b")
    assert outcomes(judges.diff("old", "new"))["a"] == "no clear change"


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        ({"a": 4, "b": 4}, "too few groups"),
        ({"a": lambda group: 9 * (group % 4 > 0), "b": 5}, "incomplete"),
        ({"a": 9, "b": 5, "groups": 36}, "incomplete"),
        ({"c": 5, "b": 5}, "gone"),
    ],
)
def test_the_gate_is_not_decided_where_a_fall_could_hide(compared, later, outcome):
    compared("old", a=5, b=5)
    compared("new", **later)
    result = judges.diff("old", "new", gate=True)
    assert (result.status, outcomes(result)["a"]) == (1, outcome)


def test_another_panel_is_refused(compared):
    compared("old", a=5, b=5)
    compared("new", a=5, b=5, judge="n")
    with pytest.raises(judges.InputError, match="their panels differ"):
        judges.diff("old", "new")


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet", "xlsx"])
def test_export_has_each_pair_with_its_texts_and_its_winner(compared, suffix):
    compared("outputs", groups=4, a=lambda group: [1, 5, 9, 0][group], b=lambda _: 5)
    rows = judges.export("notes", f"pairs.{suffix}")["rows"]
    worths = rows.select(pl.col("note_a", "chosen", "rejected").str.extract(r"worth (\d+)"), "topic", "winner")
    assert worths.rows() == [
        ("1", "5", "1", "Topic 0", "b0"),
        ("5", None, None, "Topic 1", None),
        ("9", "9", "5", "Topic 2", "a2"),
        ("0", None, None, "Topic 3", None),
    ]
    assert rows["verdicts"][0].to_list() == [
        {"judge": "m", "shown_first": first, "winner": "b0", "reason": "It is better."} for first in ("a0", "b0")
    ]
    assert "Wrote 2 of 4 pairs" in cli("export", "notes", f"won.{suffix}", "--where", "winner IS NOT NULL").output
