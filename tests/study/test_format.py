"""A study as format version 1 stored it. Its files are never rewritten: a new format adds a folder."""

import shutil
from pathlib import Path

import pytest

import judges


@pytest.fixture
def stored():
    return shutil.copytree(Path(__file__).with_name("format_1"), "stored")


def test_it_opens_whole(stored):
    result = judges.report(study=stored)
    assert result["ranking"].select("system", "score", "n").rows() == [("a", 7, 2), ("b", 4, 2)]
    assert result["usage"].select("judge", "role", "records").rows() == [("x", "primary", 4), ("y", "baseline", 4)]
    assert result["people"].filter(judge="panel", dimension="overall").select("sample", "offset").row(0) == (
        "random",
        1,
    )
    assert result["findings"].select("audit", "effect").row(0) == ("length", 0)
    assert result["exam"].filter(subject="all")["accuracy"].to_list() == [0.5]
    assert judges.show("notes", "a1", study=stored)["attempts"]["messages"][0][0]["content"].startswith("You assess")


def test_its_records_are_still_reused(stored):
    calls = judges.run("notes", study=stored)["calls"]
    assert calls.select("reused", "new", "not_asked").rows() == [(4, 0, 0)] * 2
