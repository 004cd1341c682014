"""Small files and shortcuts that many tests use."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from judges.cli.main import main

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
JUDGES = [sys.executable, "-m", "judges"]
TASK = {
    "name": "notes",
    "instructions": "You assess notes.",
    "blocks": [{"field": "topic", "heading": "Topic"}, {"field": "note", "heading": "Note", "judged": True}],
    "dimensions": {"grammar": {"question": "Is it correct?", "scale": [1, 10], "levels": {1: "no", 10: "yes"}}},
}

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not in ../shared/data")


def need(thing, reason):
    """Skip for want of a real server or browser, except in CI, which installs them."""
    if not thing:
        (pytest.fail if os.environ.get("JUDGES_TEST_REQUIRE") else pytest.skip)(reason)
    return thing


def write_yaml(name, content):
    Path(name).write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    return name


def write_jsonl(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def task(**changes):
    return write_yaml("task.yaml", TASK | changes)


def panel(*members, **lists):
    return write_yaml("judges.yaml", {"panel": list(members), **lists})


def notes(groups=3, systems=("a", "b")):
    return [
        {"item_id": f"{s}{g}", "system": s, "topic": f"Topic {g}", "note": f"Note {g} is by writer {n}. It ends here."}
        for g in range(groups)
        for n, s in enumerate(systems)
    ]


def one_row(n):
    return [{"topic": "Topic", "note": f"Note {n}."}]


def items(groups=3, systems=("a", "b")):
    return write_jsonl("items.jsonl", notes(groups, systems))


def records(model="m", folder="notes_panel"):
    path = Path("outputs", folder, f"notes_{model}.jsonl")
    return read_jsonl(path) if path.exists() else []


def grammar(model="m"):
    return {record["item_id"]: record["scores"]["grammar"]["score"] for record in records(model)}


def failures(model="m"):
    return read_jsonl(f"outputs/notes_panel/failures/failures.notes_{model}.jsonl")


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def process(*arguments, **options):
    return subprocess.run([*JUDGES, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


def snapshot(folder="outputs"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}
