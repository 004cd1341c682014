"""Tests of published figures skip where the data sets are absent, and only there."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT


@pytest.mark.parametrize(("folder", "outcome"), [("elsewhere", "1 skipped"), ("shared/data", "1 failed")])
def test_a_missing_file_fails_where_the_data_folder_is_beside_the_project(folder, outcome):
    shutil.copytree(ROOT / "tests", "project/tests", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", "project")
    Path(folder).mkdir(parents=True)
    command = [sys.executable, "-m", "pytest", "tests/api/test_run.py", "-k", "tf1_upstream_columns"]
    assert outcome in subprocess.run(command, cwd="project", capture_output=True, text=True, check=False).stdout
