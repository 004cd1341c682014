"""Good agreement on the scales is not claimed for the choices."""

import judges
from tests.helpers import TASK, notes

KIND = {"question": "Of what kind is it?", "choices": {"x": "One kind.", "y": "Another."}}


def summary(kind_by):
    task = TASK | {"dimensions": TASK["dimensions"] | {"kind": KIND}}
    scores = [
        row | {"judge_model": judge, "grammar": 1 + n // 2 % 9, "kind": "xy"[kind_by(judge, n)]}
        for judge in "pq"
        for n, row in enumerate(notes(40))
    ]
    return " ".join(judges.import_scores(task, scores).summary)


def test_a_choice_on_which_the_judges_differ_is_named():
    said = summary(lambda judge, n: n // (2 if judge == "p" else 4) % 2)
    assert "agree well on single items" in said
    assert "On kind, alpha is only 0.01." in said


def test_a_choice_on_which_they_agree_is_not():
    assert "On kind" not in summary(lambda _, n: n // 2 % 2)
