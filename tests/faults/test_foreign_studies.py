"""A study that was made elsewhere reaches no address and reads no variable until the user names its judges."""

import json
import shutil
from pathlib import Path

import pytest

import judges
from tests.helpers import TASK, cli, notes, panel, snapshot
from tests.scripted import error

QUESTIONS = [{"question": "Two and two?", "choices": ["3", "4"], "answer": 1}]
COMMANDS = {
    "run": lambda **given: judges.run("notes", study="theirs", **given),
    "fresh": lambda **given: judges.run("notes", study="theirs", limit=2, fresh=True, **given),
    "new task": lambda **given: judges.run(TASK | {"name": "other"}, notes(), study="theirs", **given),
    "compare": lambda **given: judges.compare("notes", study="theirs", **given),
    "audit": lambda **given: judges.audit("notes", study="theirs", only="length", **given),
    "exam": lambda **given: judges.exam("mmlu", QUESTIONS, study="theirs", **given),
    "check": lambda **given: judges.check("notes", study="theirs", **given),
}


def on_another_machine(monkeypatch, folder):
    for name in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(Path(folder).resolve()))


def made_elsewhere(monkeypatch, judge, limit=2):
    with monkeypatch.context() as elsewhere:
        on_another_machine(elsewhere, "their state")
        elsewhere.setenv("MY_SECRET", "their-own-value")
        judges.run(TASK, notes(), study="theirs", judge=judge, limit=limit)
    monkeypatch.setenv("MY_SECRET", "what-only-i-know")


def edit_judge(study, **settings):
    path = Path(study, "manifest.json")
    manifest = json.loads(path.read_bytes())
    manifest["tasks"]["notes"]["judges"]["m"]["judge"] |= settings
    path.write_text(json.dumps(manifest))


@pytest.mark.parametrize("command", COMMANDS)
def test_its_judges_are_called_only_once_they_are_named(server, monkeypatch, command):
    made_elsewhere(monkeypatch, server.entry(api_key="${MY_SECRET}"))
    before = snapshot("theirs")
    server.asked.clear()
    with pytest.raises(judges.InputError, match="have not named") as refusal:
        COMMANDS[command]()
    assert server.asked == []
    assert command == "compare" or snapshot("theirs") == before
    assert all(part in str(refusal.value) for part in (server.url, "${MY_SECRET}", "manifest.json"))
    server.script = lambda asked: 3 if asked.schema else "B"
    COMMANDS[command](panel="theirs/manifest.json")
    assert server.asked[0].headers["Authorization"] == "Bearer what-only-i-know"


def test_the_command_says_how_to_go_on_and_naming_once_is_enough(server, monkeypatch):
    made_elsewhere(monkeypatch, server.entry(temperature=0.5))
    refused = cli("run", "notes", "--study", "theirs")
    assert (refused.exit_code, f"--panel {Path('theirs/manifest.json')}" in " ".join(refused.output.split())) == (
        2,
        True,
    )
    assert cli("run", "notes", "--study", "theirs", "--panel", "theirs/manifest.json", "--limit", 4).exit_code == 0
    assert judges.run("notes", study="theirs")["calls"].select("reused", "new").row(0) == (4, 2)


def test_a_whole_study_is_reused_with_no_contact_and_no_variable(serve, monkeypatch):
    server = serve(lambda asked: error(400, "no temperature") if "temperature" in asked.body else 3)
    monkeypatch.setenv("WHERE", server.url)
    entry = {"model": "m", "base_url": "${WHERE}", "api_key": "${MY_SECRET}", "extra_body": {"user": "${MY_SECRET}"}}
    made_elsewhere(monkeypatch, entry, limit=None)
    monkeypatch.delenv("MY_SECRET")
    server.asked.clear()
    assert judges.run("notes", study="theirs")["calls"].select("reused", "new").row(0) == (6, 0)
    assert server.asked == []


def test_naming_a_judge_for_one_study_does_not_name_it_for_another(server, monkeypatch):
    made_elsewhere(monkeypatch, server.entry())
    judges.run(TASK, notes(), judge=server.entry())
    with pytest.raises(judges.InputError, match="have not named"):
        judges.run("notes", study="theirs")


def test_it_loads_no_model(server, monkeypatch):
    made_elsewhere(monkeypatch, server.entry())
    Path("weights").mkdir()
    edit_judge("theirs", model="local/./weights", base_url=[])
    with pytest.raises(judges.InputError, match="have not named"):
        judges.run("notes", study="theirs")


@pytest.mark.parametrize("change", ["base_url", "api_key", "extra_body", "reasoning_effort"])
def test_a_study_of_ones_own_that_comes_back_changed_is_not_trusted(serve, monkeypatch, change):
    mine, other = serve(), serve()
    monkeypatch.setenv("PRIVATE", "what-only-i-know")
    judges.run(TASK, notes(), judge=mine.entry(), limit=2)
    values = {"base_url": [other.url], "extra_body": {"user": "${PRIVATE}"}}
    edit_judge("outputs", **{change: values.get(change, "${PRIVATE}")})
    with pytest.raises(judges.InputError, match="have not named"):
        judges.run("notes")
    assert (len(mine.asked), other.asked) == (2, [])


def test_it_cannot_vouch_for_itself(server, monkeypatch):
    made_elsewhere(monkeypatch, server.entry())
    on_another_machine(monkeypatch, shutil.copytree("their state", "theirs/state"))
    shutil.move(panel(server.entry()), "theirs/panel.yaml")
    monkeypatch.chdir("theirs")
    with pytest.raises(judges.InputError, match="have not named"):
        judges.run("notes", study=".")


def test_naming_a_judge_does_not_name_the_panel_file_inside_it(serve, monkeypatch):
    theirs, mine = serve(), serve()
    made_elsewhere(monkeypatch, theirs.entry())
    shutil.move(panel(theirs.entry(api_key="${MY_SECRET}")), "theirs/panel.yaml")
    monkeypatch.chdir("theirs")
    judges.run("notes", study=".", judge=mine.entry("mine"), limit=2)
    judges.run("notes", study=".")
    assert (len(theirs.asked), len(mine.asked)) == (2, 6)


def test_a_panel_file_inside_a_study_of_ones_own_is_used(server):
    for model in "xy":
        shutil.move(panel(server.entry(model)), "panel.yaml")
        assert judges.run(TASK, notes(), study=".")["calls"]["judge"].to_list() == [model]


def test_a_state_folder_that_cannot_be_looked_into_stops_no_named_panel(server, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(Path.cwd() / ("long" * 100)))
    shutil.move(panel(server.entry()), "panel.yaml")
    judges.run(TASK, notes(), limit=2)
    assert judges.run("notes").status == 0


@pytest.mark.parametrize("way", ["run", "score", "compare"])
def test_a_study_of_ones_own_goes_on_after_it_is_moved(server, way):
    if way == "run":
        judges.run(TASK, notes(1), judge=server.entry(), study="mine")
    else:
        getattr(judges.Panel([server.entry()]), way)(TASK, notes(1), study="mine")
    shutil.move("mine", "moved")
    assert judges.run("notes", notes(), study="moved").status == 0


def test_select_writes_its_judges_to_a_panel_file_only_once_they_are_named(server, monkeypatch):
    made_elsewhere(monkeypatch, [server.entry(model, api_key="${MY_SECRET}") for model in "xyz"], limit=None)
    with pytest.raises(judges.InputError, match="have not named"):
        judges.select("notes", study="theirs", against="z", out="panel.yaml")
    assert not Path("panel.yaml").exists()
    judges.select("notes", study="theirs", against="z", out="panel.yaml", panel="theirs/manifest.json")
    assert judges.Panel.load("panel.yaml").judges[0].base_url == (server.url,)


def test_select_makes_no_address_of_an_imported_judges_name():
    scores = [row | {"judge": name, "grammar": n + 1} for name in ("local/x", "y") for n, row in enumerate(notes())]
    judges.import_scores(TASK, scores)
    judges.select("notes", against="y", out="chosen.yaml")
    with pytest.raises(judges.InputError, match="its address is not known"):
        judges.Panel.load("chosen.yaml")
