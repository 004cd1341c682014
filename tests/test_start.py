"""start.py, with pip replaced by a list of what it is asked for."""

import json
import os
import subprocess
import sys

import pytest

import start
from tests.helpers import ROOT, items, task

# The real command, in a Python that cannot find torch until the file `torch-is-installed` exists.
COMMAND = """
import os, sys
from judges.cli.main import main
if os.path.exists("torch-is-installed"):
    open("second-run.json", "w").write(__import__("json").dumps(sys.argv[1:]))
    sys.exit(0)
sys.modules["torch"] = None
main()
"""


@pytest.fixture
def installs(tmp_path, monkeypatch):
    asked = []

    def pip(*arguments):
        asked.append(arguments[-1].removeprefix(str(start.ROOT)))
        if "[local]" in arguments[-1]:
            (tmp_path / "torch-is-installed").touch()
        return True

    def call(command, **options):
        return subprocess.run([sys.executable, "-c", COMMAND, *command[1:]], check=False, **options).returncode

    (tmp_path / "pip").touch()
    monkeypatch.setenv("PYTHONPATH", str(ROOT), os.pathsep)
    monkeypatch.setattr(start, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(start, "PROGRAMS", tmp_path)
    monkeypatch.setattr(start, "pip", pip)
    monkeypatch.setattr(start.subprocess, "call", call)
    return asked


def test_a_server_needs_no_extra(installs, server):
    assert start.main(["run", task(), items(), "--judge", server.judge()]) == 0
    assert start.main(["--version"]) == 0
    assert (installs, len(server.asked) >= 6) == ([""], True)


def test_an_embedded_model_installs_its_extra_before_any_call(installs, server, tmp_path, capfd):
    arguments = ["run", task(), items(), "--judge", server.judge(), "--judge", "local/a/b"]
    assert start.main(arguments) == 0
    assert (installs, server.asked) == (["", "[local]"], [])
    assert json.loads((tmp_path / "second-run.json").read_text()) == arguments
    assert "error" not in capfd.readouterr().err


def test_a_machine_with_no_torch_is_told_that_servers_work(installs, monkeypatch):
    start.install(start.BASE)
    monkeypatch.setattr(start, "pip", lambda *arguments: False)
    with pytest.raises(SystemExit, match="name a server"):
        start.main(["run", task(), items(), "--judge", "local/a/b"])
    assert start.main(["--version"]) == 0
