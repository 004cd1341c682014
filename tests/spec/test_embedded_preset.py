"""Where the embedded preset is the default, and what is said of it. No model is loaded."""

import json
import re
from pathlib import Path

import pytest

import judges
from judges.spec.embedded_preset import IN_PAIRS, STANDINGS
from tests.helpers import ROOT, cli, notes, task

PRESET = judges.Panel.load("embedded").judges


def as_if_by(judge, name):
    """Make the study's judge of a task out to be this one."""
    path = Path("outputs/manifest.json")
    manifest = json.loads(path.read_text())
    manifest["tasks"][name]["judges"]["m"]["judge"] = judge.model_dump(mode="json")
    path.write_text(json.dumps(manifest))


def test_two_guarded_families_of_which_one_votes():
    assert [(judge.family, judge.role, judge.guard) for judge in PRESET] == [
        ("huggingface", "primary", True),
        ("ibm", "specialist", True),
    ]


@pytest.mark.parametrize("name", ["mqm", "chat", "grounded"])
def test_it_is_no_default_where_it_is_of_no_use(name):
    refusal = cli("run", name)
    assert refusal.exit_code == 2
    assert STANDINGS[name].figure in " ".join(refusal.output.split())
    assert ("judges learn" in refusal.output) == (name != "mqm")
    assert not Path("outputs").exists()
    assert len(judges.run(name, panel="embedded", dry_run=True)["estimate"]) == 2


def test_it_is_no_default_for_pairs_of_chat_replies():
    with pytest.raises(judges.InputError, match="47% of all"):
        judges.compare("chat", dry_run=True)
    assert len(judges.compare("tf1", dry_run=True)["estimate"]) == 2


def test_it_is_the_default_elsewhere_and_for_a_reworded_task():
    reworded = judges.Task.load("chat").model_copy(update={"instructions": "You judge a shop's replies."})
    for each in ("tf1", "tf2", "translation", "summary", reworded):
        assert judges.run(each, dry_run=True)["estimate"]["judge"].to_list() == [judge.model for judge in PRESET]


def test_a_new_task_does_not_inherit_it_past_the_refusal(server):
    judges.run(task(), notes(), judge=[server.judge("m"), server.judge("n")])
    path = Path("outputs/manifest.json")
    manifest = json.loads(path.read_text())
    for member, judge in zip(manifest["tasks"]["notes"]["judges"].values(), PRESET, strict=True):
        member["judge"] = judge.model_dump(mode="json", exclude={"guard", "role"})  # as an earlier release had them
    path.write_text(json.dumps(manifest))
    with pytest.raises(judges.InputError, match="has no default judge"):
        judges.run("mqm", study="outputs", dry_run=True)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("summary", "On this task, the embedded preset has a rank correlation with experts of 0.46"),
        ("chat", "Do not rely on these scores"),
        ("tf2_translation", "has not been measured on this task"),
    ],
)
def test_one_line_gives_the_figure_for_the_task_in_hand(server, name, said):
    judges.run(name, judge=server.judge(), study="outputs")
    as_if_by(PRESET[0], name)
    (line,) = [warning for warning in judges.report().warnings if "preset" in warning or "guard" in warning]
    assert said in line
    as_if_by(PRESET[0].model_copy(update={"guard": False}), name)
    assert "With no `guard: true`" in " ".join(judges.report().warnings)


def test_its_figures_are_those_of_the_benchmarks():
    page = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
    for figure in [IN_PAIRS, *(standing.figure for standing in STANDINGS.values())]:
        for number in re.findall(r"0\.\d\d|\d\d(?=%)", figure):
            assert f"0.{number.removeprefix('0.')}" in page


def test_a_lone_voter_can_be_disputed_by_a_specialist(serve):
    server = serve(lambda asked: 9 if asked.model == "n" and "Note 1 " in asked.text else 5)
    result = judges.run(task(), notes(), judge=[server.entry("m"), server.entry("n", role="specialist")])
    assert "no second opinion" not in " ".join(result.summary)
    assert sorted(judges.review("notes", disputed=True)["sheet"]["topic"]) == ["Topic 1", "Topic 1"]
