"""The gate of `diff` passes only on evidence."""

import pytest

import judges
from tests.helpers import TASK, cli, items, notes, panel, task
from tests.scripted import error

ROWS = [row | {"grammar": 1 + int(row["item_id"][1:]) % 3} for row in notes(100)]  # so low that no gap shows a fall
IDS = {row["item_id"] for row in ROWS}


def study(name, rows=ROWS, **changes):
    judges.import_scores(TASK | changes, rows, name="x", study=name)


def gate():
    run = cli("diff", "old", "new", "--gate")
    return run.exit_code, " ".join(run.output.split())


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (ROWS[::2], "The later study does not have b."),
        ([row | {"system": row["system"].replace("b", "c")} for row in ROWS], "The later study does not have b."),
        (ROWS[:12], "Only 6 of the earlier study's 100 groups have a score in both"),
        (ROWS[:180], "Only 90 of the earlier study's 100 groups"),
        ([row | {"topic": f"New {row['topic']}"} for row in ROWS], "Only 0 of the earlier study's 100 groups"),
        ([ROWS[0] | {"grammar": None}, *ROWS[1:]], "The later study has no score for 1 of its items."),
    ],
)
def test_what_the_later_study_lacks_leaves_it_undecided(rows, said):
    study("old")
    study("new", rows)
    status, output = gate()
    assert (status, said in output, "Gate not decided" in output) == (1, True, True)


def test_a_task_that_is_gone_leaves_it_undecided():
    study("old")
    judges.import_scores(TASK | {"name": "other"}, ROWS, name="x", study="old")
    study("new")
    status, output = gate()
    assert (status, "Gate not decided, for the task other." in output) == (1, True)


def test_items_with_no_prompt_that_are_gone_leave_it_undecided():
    for name, size in (("old", 100), ("new", 6)):
        texts = [f"{name} {n}" for n in range(size)]
        scores = {"note": texts, "grammar": [5] * size}
        judges.import_scores(TASK | {"blocks": TASK["blocks"][1:]}, scores, items={"note": texts}, name="x", study=name)
    assert gate()[0] == 1


def test_a_few_prompts_that_are_gone_count_with_the_lowest_score():
    rows = [row | {"grammar": 9} for row in notes(400, "a")]
    study("old", rows)
    study("new", rows[:384])
    assert gate()[0] == 1


@pytest.mark.parametrize("limited", [["new"], ["old"], ["old", "new"]])
def test_a_limited_run_leaves_it_undecided(server, limited):
    for name in ("old", "new"):
        judges.run(task(), items(30), judge=server.judge(), study=name, limit=20 if name in limited else None)
    assert gate()[0] == 1


def test_a_judge_that_lacks_the_later_items_leaves_it_undecided(server):
    three = [server.entry(model) for model in "xyz"]
    judges.run(task(), items(30), panel=panel(*three), study="old")
    judges.run(task(), items(30), panel=panel(*three[:2]), study="new")
    judges.run(task(), items(30), panel=panel(*three), study="new", limit=10)
    result = judges.diff("old", "new", gate=True)
    assert (result.status, set(result["changes"]["change"])) == (1, {0})
    assert "Gate not decided, for the judge z." in result.summary[-1]


def test_it_passes_with_more_prompts_and_systems_and_says_what_it_tested():
    study("old")
    study("new", [*ROWS[2:], *(row | {"grammar": 2} for row in notes(110, "abc") if row["item_id"] not in IDS)])
    status, output = gate()
    assert (status, "It tested the overall score of a, b in notes, on 99 groups." in output) == (0, True)


def test_an_item_that_failed_in_both_studies_does_not_hold_it_up(serve):
    server = serve(lambda asked: error(400, "content_filter") if asked.text.startswith("Note 3 ") else 7)
    for name in ("old", "new"):
        judges.run(task(), items(30), judge=server.judge(), study=name)
    assert gate()[0] == 0


def test_a_reference_in_only_one_study_is_refused():
    blocks = [{"field": "reference", "heading": "Reference", "optional": True}, *TASK["blocks"]]
    study("old", blocks=blocks)
    study("new", [row | {"reference": "A note."} for row in ROWS], blocks=blocks)
    status, output = gate()
    assert (status, "the judges saw reference in only one" in output) == (2, True)


@pytest.mark.parametrize(("kept", "status"), [(range(5), 0), (range(2, 5), 1), (range(8), 0)])
def test_samples_that_are_gone_leave_the_gate_undecided_as_prompts_do(kept, status):
    for study, samples in (("before", range(5)), ("after", kept)):
        rows = [
            {"item_id": f"{g}-{n}", "topic": f"Topic {g}", "note": f"Note {n}.", "grammar": 4 + g % 3}
            for g in range(40)
            for n in samples
        ]
        judges.import_scores(TASK, rows, name="m", study=study)
    assert judges.diff("before", "after", gate=True).status == status


def test_rows_that_the_later_study_skipped_leave_the_gate_undecided(server):
    broken = [row | {"item_id": f"new {row['item_id']}", "note": ""} for row in notes(3)]
    judges.run(TASK, notes(20), judge=server.judge(), study="before")
    judges.run(TASK, notes(20) + broken, judge=server.judge(), study="after", skip_invalid=True)
    result = judges.diff("before", "after", gate=True)
    assert (result.status, "skipped 6 invalid items" in " ".join(result.summary)) == (1, True)
    assert judges.diff("after", "before", gate=True).status == 0


@pytest.mark.parametrize(
    ("weight", "options", "said"),
    [(2, {}, "the aggregate or the judges' weights"), (1, {"aggregate": "mean"}, "the aggregate")],
)
def test_votes_that_are_combined_in_another_way_are_refused(server, weight, options, said):
    x, y = server.entry("x"), server.entry("y")
    judges.run(task(), items(), panel=panel(x, y), study="old")
    judges.run(task(), items(), panel=panel(x | {"weight": weight}, y), study="new", **options)
    with pytest.raises(judges.InputError, match=f"their panels differ, in {said}"):
        judges.diff("old", "new")


def test_other_weights_of_the_dimensions_are_refused():
    study("old")
    study("new", dimensions={name: of | {"weight": 2} for name, of in TASK["dimensions"].items()})
    with pytest.raises(judges.InputError, match="their rubrics differ, in dimensions"):
        judges.diff("old", "new")


def test_a_dimension_that_alone_fell_draws_a_warning():
    dimensions = dict.fromkeys(("grammar", "style"), TASK["dimensions"]["grammar"])
    for name, grammar in (("old", 8), ("new", 2)):
        study(name, [row | {"grammar": grammar, "style": 10 - grammar} for row in ROWS], dimensions=dimensions)
    result = judges.diff("old", "new", gate=True)
    assert (result.status, "a dimension does: a on grammar, b on grammar." in " ".join(result.warnings)) == (0, True)
