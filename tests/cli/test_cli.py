import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import judges
from judges.cli.main import main
from tests.helpers import ROOT, cli, items, notes, process, task, write_jsonl


def imported(code):
    script = f"import sys\ntry: {code}\nfinally: print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )


def test_help_and_the_way_to_the_first_call_import_nothing_heavy():
    heavy = {"litellm", "scipy", "torch", "transformers", "polars", "numpy", "matplotlib", "ray"}
    assert not heavy & imported("from judges.cli.main import main; main(['--help'])")
    assert not heavy & imported("from judges import run")


def test_the_public_api_has_a_function_for_each_command():
    assert {name.replace("import", "import_scores") for name in main.commands} < set(judges.__all__)
    assert all(getattr(judges, name).__doc__ for name in judges.__all__)


def test_json_is_all_that_standard_output_holds(serve):
    run = cli("run", task(), items(), "--judge", serve(lambda asked: 7).judge(), "--json")
    frames = json.loads(run.stdout, parse_constant=pytest.fail)
    assert (frames["ranking"][0]["score"], frames["ranking"][0]["ci_low"]) == (7, None)
    assert "Records: 6 new, 0 reused." in run.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("run tf4", "Choose from: chat, grounded, label_check"),
        ("run tf1 nowhere.csv", "nowhere.csv: no such file"),
        ("run tf1 --judge gpt", "does not say where"),
        ("run tf1 --judge m@http://", "expected an address"),
        ("run tf1 --panel papr", "Did you mean 'paper'"),
        ("run tf1 --limit 0", "--limit"),
        ("run tf1 --map fable=x", "--map needs ITEMS"),
        ("run tf1 --arbiter disputes --judge m@http://127.0.0.1:1", "role: arbiter"),
        ("run tf1 --budget nan --judge m@http://127.0.0.1:1", "--budget"),
        ("audit tf1 --only lenght", "Did you mean 'length'"),
        ("exam mmlu2 x", "Did you mean 'mmlu'"),
        ("run tf1 --study hf:a/b", "Only `judges report` and `judges tables`"),
        ("report", "holds no records"),
        ("tables --check", "no paper_tables"),
        ("show tf1 x", "holds no task"),
        ("review tf1", "holds no task"),
    ],
)
def test_bad_input_exits_2_and_changes_nothing(arguments, said):
    run = cli(*arguments.split())
    assert (run.exit_code, said in run.stderr, list(Path().iterdir())) == (2, True, [])


def test_an_ascii_locale_and_control_characters(server):
    file = write_jsonl("f.jsonl", notes(2, ["șarpe\x1b[2J", "[red]b"]))
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = process("run", task(), file, "--judge", server.judge(), env=environment)
    assert (run.returncode, "\x1b" in run.stdout, "[red]b" in run.stdout) == (0, False, True)
    assert process("report", env=environment).returncode == 0
    assert "șarpe" in Path("outputs/results/notes_ranking.csv").read_text(encoding="utf-8")


def test_the_wheel_runs_outside_the_checkout(server):
    shutil.copytree(
        ROOT, "source", ignore=shutil.ignore_patterns(".*", "outputs", "build", "*.egg-info", "__pycache__")
    )
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", "site", "./source"], check=True
    )
    shutil.rmtree("source")
    assert {path.name for path in Path("site").iterdir() if "-" not in path.name} - {"bin"} == {"judges"}
    for arguments in (
        ["run", "tf1", "--judge", server.judge()],
        ["audit", "tf1", "--only", "length"],
        ["report"],
        ["init"],
    ):
        assert process(*arguments, env=os.environ | {"PYTHONPATH": "site"}).returncode == 0
    shipped = {path.name for path in Path("site").rglob("*")}
    assert {path.name for folder in ("tasks", "audits") for path in (ROOT / folder).glob("*.*")} <= shipped
