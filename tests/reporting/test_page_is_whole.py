"""The page shows all of a reason, a chart, the errors and the doubtful questions, or says what it leaves out."""

import io

import polars as pl
import pytest

import judges
from judges.reporting.page.charts import MAX_ROWS
from judges.reporting.page.links import UNSCORED
from judges.reporting.page.listing import MAX_REASON
from tests.helpers import TASK, notes, task, write_jsonl
from tests.reporting.reading import file_behind, filtered, options, rows_of, section, shown, unfolded


def test_a_reason_is_whole_or_keeps_its_end_and_says_that_it_is_cut(report):
    whole, long = (f"{'First'.ljust(length - 7, '.')}A wins." for length in (3200, MAX_REASON + 1500))
    scores = [{"item_id": "a0", "grammar": 5, "reason": whole}, {"item_id": "b0", "grammar": 5, "reason": long}]
    judges.import_scores(task(), scores, items=notes(1), name="m")
    verdicts = [{"first": "a0", "second": "b0", "reason": whole}, {"first": "b0", "second": "a0", "reason": long}]
    judges.import_scores("notes", [each | {"verdict": "first"} for each in verdicts], name="z", pairs=True)
    page = report()
    for name in ("items", "pairs"):
        listing = section(page, f"notes/{name}")
        for entry_id in shown(listing):
            unfolded(listing, entry_id)
        first, second = (reason.partition(": ")[2] for reason in listing.locator(".reason").all_inner_texts())
        assert first == whole
        assert (second[:5], second[-7:], "1,500 characters cut" in second) == ("First", "A wins.", True)


@pytest.mark.parametrize("systems", [30, MAX_ROWS + 5])
def test_a_chart_has_every_system_or_says_how_many_it_has(report, systems):
    rows = notes(2, [f"system-{n}-" for n in range(systems)])
    judges.import_scores(task(), [{"item_id": row["item_id"], "grammar": 5} for row in rows], items=rows, name="m")
    texts = section(report(), "notes/ranking").locator("figure text").all_text_contents()
    assert sum(text.startswith("system-") for text in texts) == min(systems, MAX_ROWS)
    remarks = [text for text in texts if text.startswith("The first")]
    assert remarks == ([f"The first {MAX_ROWS} of {systems} systems"] if systems > MAX_ROWS else [])


def test_a_choice_that_the_panel_never_answers_leaves_its_answers_whole(report):
    more = {name: {"question": "Which?", "choices": {"x": "one", "y": "other"}} for name in ("asked", "unasked")}
    scores = {row["item_id"]: {"item_id": row["item_id"], "grammar": 5, "asked": "x"} for row in notes()}
    del scores["a1"]["grammar"], scores["b2"]["asked"]
    judges.import_scores(task(dimensions=TASK["dimensions"] | more), list(scores.values()), items=notes(), name="m")
    assert sorted(filtered(section(report(), "notes/items"), "answer", UNSCORED)) == ["a1", "b2"]


def test_errors_are_filtered_by_severity_and_differ_in_more_than_colour(report):
    def marks(*errors):
        return [{"span": span, "category": "fluency/grammar", "severity": severity} for span, severity in errors]

    rows = [{"item_id": f"t{n}", "source": f"Source {n}.", "translation": "a big red ball"} for n in range(4)]
    marked = [marks(("big", "major"), ("ball", "minor")), marks(("red", "minor")), marks(("", "major")), []]
    scores = [{"item_id": f"t{n}", "errors": errors} for n, errors in enumerate(marked)]
    judges.import_scores("mqm", scores, items=rows, name="m")
    items = section(report(), "mqm/items")
    assert (filtered(items, "error", "minor"), filtered(items, "error", "major")) == (["t0", "t1"], ["t0", "t2"])
    spans = unfolded(items, "t0").locator(".text .error")
    looks = spans.evaluate_all("all => all.map(getComputedStyle).map(is => [is.textDecorationStyle, is.fontWeight])")
    assert looks == [["double", "700"], ["wavy", "400"]]

    judges.import_scores("mqm", [{"item_id": "t3", "errors": marks(("a", "major"))}], name="ana", role="human")
    items.page.goto("about:blank")
    items = section(report(), "mqm/items")
    assert options(items, "error") == ["All", "major, by people", "major, by the panel", "minor, by the panel"]
    assert filtered(items, "error", "major, by people") == ["t3"]


@pytest.mark.parametrize("dissent", ["B", "A"])
def test_every_question_that_people_faulted_is_doubtful_and_has_their_answer(report, dissent):
    """The judges give `dissent` to q3, and the key to the others. They did not take q0."""
    found = [
        ("wrong_groundtruth", "D"),
        ("wrong_groundtruth", "C"),
        ("bad_question_clarity", ""),
        ("ok", ""),
        ("ok", ""),
    ]
    questions = [
        {"question_id": f"q{n}", "subject": "law", "question": f"Is it {n}?", "choices": list("wxyz"), "answer": 0}
        | {"error_type": fault, "correct_answer": right}
        for n, (fault, right) in enumerate(found)
    ]
    replies = [
        {"question_id": f"q{n}", "model": model, "reply": dissent if n == 3 else "A"}
        for model in "uv"
        for n in range(1, 5)
    ]
    judges.exam("mmlu-redux", write_jsonl("q.jsonl", questions), predictions=write_jsonl("p.jsonl", replies))
    listing, suspects = section(report(), "exam:mmlu-redux/questions"), ["q3"] if dissent == "B" else []
    assert shown(listing) == [*suspects, "q1", "q2", "q0"]
    assert filtered(listing, "doubted", "people alone") == ["q1", "q2", "q0"]
    assert listing.locator(".figures").all_inner_texts() == [
        "key A · people say C",
        "key A · people found: bad question clarity",
        "key A · people say D",
    ]
    assert rows_of(unfolded(listing, "q1")) == {"u": ["A"], "v": ["A"], "people": ["C"]}
    table = pl.read_csv(io.StringIO(file_behind(listing.locator("a[download$='questions.csv']"))))
    assert table["people_answer"].to_list()[-3:] == ["C", None, "D"]
