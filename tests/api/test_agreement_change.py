"""`diff --agreement`: two rubrics or panels against the same ratings by people."""

import numpy as np
import pytest
from scipy.stats import spearmanr

import judges
from benchmarks.agreement_change import false_alarms
from judges.stats.correlation import rho_change
from tests.helpers import TASK, cli, notes

ROWS = notes(50)
RNG = np.random.default_rng(0)
PEOPLE = RNG.integers(1, 11, len(ROWS))
POOR, GOOD = (np.clip(np.round(PEOPLE + RNG.normal(0, error, len(ROWS))), 1, 10) for error in (7, 1))
REWORDED = TASK | {"instructions": "You assess notes strictly."}


def scored(study, scores, task=TASK, rows=ROWS, dimension="grammar", **options):
    table = [{"item_id": row["item_id"], dimension: score} for row, score in zip(rows, list(scores), strict=False)]
    judges.import_scores(task, table, items=rows, study=study, **{"name": "m"} | options)


def rated(study, ratings=PEOPLE, task=TASK, **options):
    scored(study, ratings, task, role="human", name="ann", **options)


def overall(old="old", new="new", **options):
    return judges.diff(old, new, agreement=True, **options)["agreement_change"].row(0, named=True)


@pytest.fixture
def studies():
    scored("old", POOR)
    rated("old")
    scored("new", GOOD, REWORDED)


def test_the_change_and_its_error_are_those_of_scipy_and_a_plain_jackknife():
    groups = np.arange(len(ROWS)) // 2

    def change(rows):
        return spearmanr(GOOD[rows], PEOPLE[rows]).statistic - spearmanr(POOR[rows], PEOPLE[rows]).statistic

    old, _, found = rho_change(POOR, GOOD, PEOPLE.astype(float), groups)
    without = [change(groups != group) for group in range(50)]
    expected = (spearmanr(POOR, PEOPLE).statistic, change(groups >= 0), np.sqrt(49 * np.var(without)))
    assert (old, found.value, found.se) == pytest.approx(expected)


@pytest.mark.parametrize("scenario", ["ordinary", "ceilings", "uneven_groups"])
def test_two_rubrics_of_one_worth_are_seldom_told_apart(scenario):
    assert false_alarms(scenario, 200) <= 0.07


def test_one_sentence_says_whether_it_helped_and_the_gate_follows(studies):
    better = cli("diff", "old", "new", "--agreement", "--gate")
    assert better.output.startswith("new agrees with people better than old does: rho on overall went from 0.")
    assert (better.exit_code, "--last-sheet" in better.output) == (0, True)
    assert cli("diff", "new", "old", "--agreement", "--gate").exit_code == 3
    assert cli("diff", "new", "old", "--agreement", "--gate", "--tolerance", 0.6).exit_code == 0
    assert overall("old", "old")["outcome"] == "no clear change"
    assert "--agreement" in cli("diff", "old", "new").output


def test_items_are_matched_by_their_texts_under_other_ids_scales_and_names(studies):
    expected = overall()
    other = TASK | {"name": "renamed", "dimensions": {"worth": {"question": "Is it good?", "scale": [0, 100]}}}
    renumbered = [row | {"item_id": like["item_id"]} for row, like in zip(ROWS, ROWS[::-1], strict=True)]
    scored("other", 10 * GOOD, other, renumbered, "worth")
    assert overall(new="other") == expected | {"task": "renamed"}


@pytest.mark.parametrize(("context", "compared"), [({"field": "subject"}, 100), ({"field": "other"}, 0)])
def test_a_reply_that_many_items_share_is_matched_only_with_its_context(context, compared):
    rows = [row | {"topic": f"Topic {n}", "note": "Yes."} for n, row in enumerate(ROWS)]
    scored("old", GOOD, rows=rows)
    rated("old", rows=rows)
    renamed = [row | {"item_id": f"new {row['item_id']}", "subject": row["topic"], "other": "Else"} for row in rows]
    scored("new", GOOD, TASK | {"blocks": [context | {"heading": "Context"}, TASK["blocks"][1]]}, renamed)
    if compared:
        assert (overall()["n"], overall()["change"]) == (compared, 0)
    else:
        with pytest.raises(judges.InputError, match="None of the 100 items"):
            overall()


def test_many_ratings_on_another_scale_outweigh_a_few_and_are_no_fresh_sheet():
    scored("old", POOR)
    scored("new", GOOD)
    rated("old", 10.0 * PEOPLE, scale="0-100")
    judges.review("notes", study="old", sample=40)
    scored("old", PEOPLE[:3], role="human", name="bo")
    assert overall()["n"] == 100
    with pytest.raises(judges.InputError, match="The last sheet has no rated item"):
        overall(last_sheet=True)


def test_the_ratings_of_a_text_that_has_changed_are_left_out(studies):
    scored("edited", GOOD, rows=[row | {"note": "Another."} for row in ROWS[:10]] + ROWS[10:])
    result = judges.diff("old", "edited", agreement=True)
    assert (result["agreement_change"]["n"][0], result.summary[2][-5:]) == (90, ": 10.")


def test_the_examples_of_either_rubric_are_left_out(studies):
    examples = [{"topic": row["topic"], "note": row["note"], "answers": {"grammar": 1}} for row in ROWS[:3]]
    scored("taught", GOOD, TASK | {"examples": examples})
    assert overall(new="taught")["n"] == overall("taught", "old")["n"] == 97


def test_what_a_judge_learnt_from_is_left_out_even_once_its_folder_holds_another():
    words = RNG.choice(["fine", "bad"], (240, 12))
    rows = [row | {"note": " ".join(own)} for row, own in zip(notes(120), words, strict=True)]
    labels = np.clip((words == "fine").sum(axis=1), 1, 10)
    for size, study in ((120, "old"), (160, "new")):
        rated("labels", labels[:size], rows=rows)
        judges.learn("notes", out="judge", reader="fast", study="labels")
        judges.run(TASK, rows, judge="learned/judge", study=study)
    rated("new", labels[:120], rows=rows)
    with pytest.raises(judges.InputError, match="A judge learnt from all of the 120 items"):
        overall()
    rated("new", labels, rows=rows)
    assert overall()["n"] == 80


def test_a_last_sheet_is_a_fresh_test():
    scored("old", POOR)
    scored("new", GOOD, REWORDED)
    for size in (60, 30):
        sheet = judges.review("notes", study="old", sample=size)["sheet"]
        given = [{"item_id": row["item_id"], "grammar": each} for row, each in zip(ROWS, PEOPLE, strict=True)]
        ratings = [row for row in given if row["item_id"] in sheet["item_id"]]
        judges.import_scores("notes", ratings, role="human", name="ann", study="old")
    assert (overall()["n"], overall(last_sheet=True)["n"]) == (90, 30)
    judges.review("notes", study="new")  # it does not know what the earlier study has drawn
    rated("new", task=REWORDED)
    assert overall(last_sheet=True)["n"] == 10
    judges.review("notes", study="old")
    with pytest.raises(judges.InputError, match="The last sheet has no rated item"):
        overall(last_sheet=True)


def test_a_panel_gains_nothing_by_failing_on_hard_items_or_by_giving_one_score(studies):
    scored("fails", np.where(np.abs(POOR - PEOPLE) > 3, None, GOOD))
    assert judges.diff("old", "fails", agreement=True, gate=True).status == 1
    scored("flat", [7] * len(ROWS))
    assert (overall(new="flat")["new"], overall(new="flat")["outcome"]) == (0, "worse")


def test_few_labels_decide_nothing_and_none_are_refused():
    scored("old", POOR)
    scored("new", GOOD)
    with pytest.raises(judges.InputError, match="Neither study has ratings by people"):
        overall()
    rated("new", 10.0 * PEOPLE[:12], scale="0-100")
    result = judges.diff("old", "new", agreement=True, gate=True)
    assert (result.status, result["agreement_change"]["outcome"][0]) == (1, "too few labels")


@pytest.mark.parametrize(
    ("old", "new", "answers"),
    [
        ({"choices": {"x": "X", "y": "Y"}}, {"choices": {"y": "Why", "x": "Ex"}}, ["x", "y"]),
        ({"yes_no": True}, {"yes_no": True}, ["no", "yes"]),
    ],
)
def test_choices_and_yes_or_no_go_by_accuracy(old, new, answers):
    before, after = (TASK | {"dimensions": {"grammar": {"question": "Which?", **kind}}} for kind in (old, new))
    truth = PEOPLE % 2
    for study, task, wrong in (("old", before, 40), ("new", after, 10)):
        scored(study, [answers[(each + (n < wrong)) % 2] for n, each in enumerate(truth)], task)
    rated("old", [answers[each] for each in truth], before)
    assert [overall()[name] for name in ("measure", "old", "new", "outcome")] == ["accuracy", 0.6, 0.9, "better"]


def test_pairs_go_by_accuracy_whichever_item_is_called_the_first():
    def verdicts(a, b, wrong):
        shown = [((f"{a}{n}", f"{b}{n}"), (n % 3 > 0) != (n < wrong)) for n in range(50)]
        return [
            {"first": first, "second": second, "verdict": "first" if a_wins == (first == pair[0]) else "second"}
            for pair, a_wins in shown
            for first, second in (pair, pair[::-1])
        ]

    judges.import_scores(TASK, verdicts("a", "b", 20), items=ROWS, pairs=True, name="m", study="old")
    judges.import_scores(TASK, verdicts("a", "b", 0)[::2], pairs=True, role="human", name="ann", study="old")
    renamed = [row | {"item_id": row["item_id"].replace("a", "z")} for row in ROWS]
    judges.import_scores(REWORDED, verdicts("z", "b", 5), items=renamed, pairs=True, name="m", study="new")
    assert [overall()[name] for name in ("dimension", "old", "new", "outcome")] == ["preference", 0.6, 0.9, "better"]
