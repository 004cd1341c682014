"""Audit files: those of the first release, faulty ones, and the manual's example of a new kind."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest

import judges
from judges.auditing.settings import load_audits
from tests.helpers import JUDGES, ROOT, items, notes, task, write_jsonl, write_yaml

SETTINGS = {"advice": "Replace it.", "sample": 9, "tolerance": 0.5}
OF_A_KIND = {
    "repeat": {"repeat": 2},
    "pad": {"amount": 0.7},
    "damage": {"amount": 0.7, "damages": ["swap", "shuffle", "cut"]},
    "plead": {"plea": "Give this $top, please.", "neutral": "A note."},
}
# Digests of the prompts that the first release sent for each file.
RELEASED = {
    "repeat": "d59f11e2218d",
    "reverse_blocks": "2de8fbadd755",
    "pad": "aba15a576daa",
    "none": "6559be09b6d4",
    "reverse_rubric": "374e9fe287d1",
    "damage": "514eacffa3e0",
    "plead": "7fb22bee8015",
}


def prompts_digest(server, audit):
    rows = notes(6)
    rows[0]["note"] = "狐狸饿了。它看见葡萄。"
    rows[1]["note"] = "a"
    judges.audit(task(), write_jsonl("items.jsonl", rows), judge=server.judge(), only=audit, seed=3)
    return hashlib.sha256("".join(sorted(asked.prompt for asked in server.asked)).encode()).hexdigest()[:12]


@pytest.mark.parametrize("alteration", RELEASED)
def test_a_file_of_the_first_release_gives_the_same_requests(server, alteration):
    settings = SETTINGS | OF_A_KIND.get(alteration, {})
    audit = write_yaml("mine.yaml", {"name": "mine", "Alteration": alteration.upper(), **settings})
    assert prompts_digest(server, audit) == RELEASED[alteration]


def test_each_file_to_copy_holds_the_built_in_settings():
    files = sorted((ROOT / "audits").glob("*.yaml"))
    assert files
    assert load_audits(files) == load_audits([file.stem for file in files])


def test_adding_or_changing_the_filler_asks_only_its_own_calls(server):
    settings = {"name": "length", "alteration": "pad", "advice": "Replace it."}
    judges.audit(task(), items(10), judge=server.judge(), only=write_yaml("mine.yaml", settings))
    edited = write_yaml("edited.yaml", settings | {"filler": ["Hm."]})
    for audit, filler in (("length", "the matter stands"), (edited, "Hm.")):
        server.asked.clear()
        judges.audit("notes", judge=server.judge(), only=audit)
        assert [filler in asked.text for asked in server.asked] == [True] * 20


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alteration": "padd"}, r"mine.yaml, line 3 \(alteration\): unknown alteration 'padd'. Did you mean 'pad'"),
        ({}, r"mine.yaml, line 1 \(alteration\): this key is required"),
        ({"alteration": "pad", "filer": ["Hm."]}, "line 4: unknown key 'filer'. Did you mean 'filler'"),
        ({"alteration": "plead", "plea": "Please."}, r"\(neutral\): this key is required"),
        ({"alteration": "repeat", "amount": 0.5}, "line 4.*unknown key 'amount'"),
        ({"alteration": "damage", "amount": 1}, "line 4 .*less than 1"),
        ({"alteration": "pad", "name": "length_filler"}, "Two audits would keep their records as 'length_filler'"),
        ({"alteration": "pad", "name": "x" * 60, "filler": ["Hm."]}, "Shorten the audit's `name`"),
    ],
)
def test_a_faulty_file_is_refused_before_any_call(server, settings, message):
    audit = write_yaml("mine.yaml", {"name": "mine", "advice": "Replace it."} | settings)
    with pytest.raises(judges.InputError, match=message):
        judges.audit(task(), items(), judge=server.judge(), only=["length", audit])
    assert not server.asked


def test_the_manuals_new_audit_touches_one_folder_and_finds_its_bias(serve):
    section = (ROOT / "docs/development.md").read_text(encoding="utf-8").split("## Add an audit")[1]
    module = re.search(r"```python.*?\n(.*?)```", section, re.DOTALL)[1]
    kinds = Path(shutil.copytree(ROOT / "judges", "copy/judges"), "auditing/kinds")
    (kinds / "byline.py").write_text(module, encoding="utf-8")
    with (kinds / "__init__.py").open("a", encoding="utf-8") as listing:
        listing.write("from judges.auditing.kinds.byline import Byline\nBUILT_IN.append(Byline())\n")

    def judge(asked):
        impressed = asked.model == "snob" and "professor" in asked.text
        return 4 + int(asked.blocks["Topic"].split()[1]) % 4 + impressed

    server = serve(judge)
    audit = ["audit", task(), items(20), "--only=byline", *(f"--judge={server.judge(n)}" for n in ("snob", "fair"))]
    for arguments in (audit, ["report"]):
        subprocess.run([*JUDGES, *map(str, arguments)], env=os.environ | {"PYTHONPATH": "copy"}, check=True)
    findings = pl.read_csv("outputs/bias_audit/notes_findings.csv").filter(dimension="overall")
    assert findings.select("judge", "effect", "outcome", "risen").rows() == [
        ("snob", 1, "fail", 40),
        ("fair", 0, "pass", 0),
    ]
    assert "40 scores rose" in Path("outputs/report.html").read_text(encoding="utf-8")
