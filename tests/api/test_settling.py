"""`until_settled`, from the items to the study, against a scripted server."""

import json
from pathlib import Path

import pytest

import judges
from tests.helpers import items, notes, panel, task, write_jsonl
from tests.scripted import error


def about(asked):
    """The group and the writer of one of `notes()`."""
    words = asked.text.split()
    return int(words[1]), int(words[5].strip("."))


def settle(file, **options):
    return judges.run(task(), file, until_settled="best", **options)


def stored(key):
    return json.loads(Path("outputs/manifest.json").read_bytes())["tasks"]["notes"][key]


def test_the_beaten_are_dropped_and_the_tied_are_scored_to_the_end(serve):
    server = serve(lambda asked: [9, 9, 3][about(asked)[1]])
    result = settle(items(40, "abc"), judge=server.judge())
    # A lead of 6 / 9 takes the wealth past 40 on the ninth group, and the second look is after ten.
    assert stored("dropped") == {"c": 10}
    assert len(server.asked) == 40 + 40 + 10
    assert result["ranking"].sort("system").select("rank", "n").row(2) == (3, 10)
    assert judges.run("notes", until_settled="best")["calls"]["new"][0] == 0
    assert judges.run("notes")["ranking"]["n"].to_list() == [40] * 3
    assert stored("dropped") == {}


def test_the_run_ends_when_one_system_is_left(serve):
    server = serve(lambda asked: [10, 1][about(asked)[1]])
    settle(items(100), judge=server.judge())
    assert len(server.asked) == 2 * 8


def test_records_of_later_groups_are_not_looked_at(serve):
    server = serve(lambda asked: [9, 9, 3][about(asked)[1]])
    judges.run(task(), items(40, "abc"), judge=server.judge())
    judges.run("notes", until_settled="best")
    assert stored("dropped") == {"c": 10}


def test_failures_on_its_worst_texts_do_not_let_a_system_beat_the_best(serve):
    """The second writer would average 5.5, but its bad half is never scored, so it seems to lead by 10 to 6."""

    def script(asked):
        group, writer = about(asked)
        if writer == 0:
            return 6
        return 10 if group % 2 else "I cannot read this."

    settle(items(80), judge=serve(script).judge())
    assert stored("dropped") == {}


@pytest.mark.parametrize("aggregate", ["median", "mean"])
def test_a_harsh_judge_that_misses_one_system_does_not_get_the_other_dropped(serve, aggregate):
    def script(asked):
        _, writer = about(asked)
        if asked.model == "harsh" and writer == 1:
            return error(400, "exceeds the context size (256)")
        return {"harsh": 1, "middling": 4, "lenient": 10}[asked.model]

    server = serve(script)
    settle(items(60), judge=[server.judge(name) for name in ("harsh", "middling", "lenient")], aggregate=aggregate)
    assert stored("dropped") == {}


def test_an_arbiter_that_was_not_needed_is_no_missing_vote(serve):
    server = serve(lambda asked: [7, 4][about(asked)[1]])
    members = panel(server.entry("x"), server.entry("y"), server.entry("z", role="arbiter"))
    settle(items(60), panel=members, arbiter="disputes", aggregate="mean")
    assert stored("dropped") == {"b": 14}
    assert {asked.model for asked in server.asked} == {"x", "y"}


def test_a_higher_limit_another_seed_and_more_items_only_extend_the_order(serve):
    server = serve(lambda asked: 5)
    order = []
    for seed, (groups, limit) in enumerate([(60, 20), (60, 30), (60, 16), (90, 50), (90, 90), (120, None)]):
        settle(items(groups), judge=server.judge(), limit=limit, seed=seed)
        assert stored("order")[: len(order)] == order
        assert len(stored("order")) == max(len(order), (limit or 240) // 2)
        order = stored("order")
        assert len(server.asked) == 2 * len(order)


def test_a_later_run_looks_at_the_groups_in_the_stored_order(serve):
    """The second writer wins the first run's eight groups by 3, and every other group is a loss by 9."""
    lucky = set()

    def script(asked):
        group, writer = about(asked)
        if len(lucky) < 8:
            lucky.add(group)
        return [5, 8][writer] if group in lucky else [10, 1][writer]

    server = serve(script)
    settle(items(100), judge=server.judge(), limit=16)
    judges.run("notes")
    dropped_after = set()
    for seed in range(4):
        judges.run("notes", until_settled="best", seed=seed)
        dropped_after.add(stored("dropped")["b"])
    assert dropped_after == {18}


def test_a_limit_samples_the_whole_of_a_sorted_file(serve):
    """The first writer loses the first fifth of the file, and wins the rest."""

    def script(asked):
        group, writer = about(asked)
        return 10 if (group < 20) == (writer == 1) else 1

    settle(items(100), judge=serve(script).judge(), limit=40)
    assert "a" not in stored("dropped")


def test_systems_on_different_prompts_are_never_dropped(serve):
    rows = [row for number, row in enumerate(notes(40)) if (number < 40) == (row["system"] == "a")]
    settle(write_jsonl("apart.jsonl", rows), judge=serve(lambda asked: [1, 10][about(asked)[1]]).judge())
    assert stored("dropped") == {}


def test_items_with_no_context_are_paired(serve):
    server = serve(lambda asked: [1, 10][about(asked)[1]])
    no_context = task(blocks=[{"field": "note", "heading": "Note", "judged": True}])
    judges.run(no_context, items(40), judge=server.judge(), until_settled="best")
    assert (stored("dropped"), len(server.asked)) == ({"a": 8}, 16)
