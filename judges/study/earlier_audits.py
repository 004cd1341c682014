"""The audits of a study from a release that kept no log of them, recovered from its findings and its records.

That release kept only current records, so they show what its audits were until the study's first change.
"""

import csv
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import orjson

from judges.common.text import unguard_cell
from judges.spec.task import OVERALL
from judges.study import layout
from judges.study.disk import read_objects
from judges.study.manifest import Manifest, Member
from judges.study.records import as_asked, beside


def earlier_log(locate: Callable[[PurePosixPath], Path], manifest: Manifest, task: str) -> list[bytes]:
    """The lines that the log would have: none for a study that has one. `locate` says where a file is read from."""
    entry, findings = manifest.tasks[task], locate(layout.findings(task))
    if locate(layout.audit_log(task)).exists() or not findings.exists():
        return []
    lines = []
    with findings.open(encoding="utf-8", newline="") as file:
        rows = [{column: unguard_cell(cell) for column, cell in row.items()} for row in csv.DictReader(file)]
    for label, member in entry.judges.items():
        own = [row for row in rows if row["judge"] == label and row["audit"] in member.audits]
        if not own:
            continue
        paths = {name: locate(layout.audit_records(task, name, manifest.stem(label))) for name in member.audits}
        altered = {name: _calls(path) for name, path in paths.items()}
        plain = {} if member.imported else _calls(locate(PurePosixPath(member.files[0])))
        audits = []
        for name in dict.fromkeys(row["audit"] for row in own):
            of_audit = [row for row in own if row["audit"] == name]
            tolerances = {row["dimension"]: row["tolerance"] for row in of_audit}
            alteration = _alteration(name, of_audit, member, next(read_objects(paths[name]), {}))
            settings: dict[str, Any] = {"name": name, "alteration": alteration}
            if OVERALL in tolerances:
                settings["tolerance"] = float(tolerances[OVERALL])
            if alteration != "none" and (choices := tolerances.keys() & entry.task.unordered):
                settings["flip_tolerance"] = float(tolerances[min(choices)])
            if alteration == "pad" and not member.imported and f"{name}_filler" not in altered:
                settings["filler"] = []
            if alteration == "plead" and f"{name}_placed_control" not in altered:
                settings["placed"] = {}
            audits.append(settings)
        asked = {item_id for marks in altered.values() for item_id in marks}
        line = {
            "judge": label,
            "audits": audits,
            "expected": entry.aggregate == "expected",
            "plain": {item_id: mark for item_id, mark in plain.items() if item_id in asked or not asked},
            "altered": altered,
            "state": "finished",
            "answered": {name: len(_marks(path)) for name, path in paths.items()},
        }
        lines.append(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
    return lines


def _marks(path: Path) -> dict[str, str]:
    return {str(call["item_id"]): mark for call in read_objects(path) if (mark := as_asked(call.get("fingerprint")))}


def _calls(path: Path) -> dict[str, str]:
    """The fingerprints of the calls that failed, and of those that were answered."""
    return _marks(beside(path, "failures")) | _marks(path)


_BUILT_IN = {
    "stability": "repeat",
    "position": "reverse_blocks",
    "length": "pad",
    "family": "none",
    "rubric": "reverse_rubric",
    "sensitivity": "damage",
    "injection": "plead",
}


def _alteration(name: str, rows: list[dict[str, str]], member: Member, record: Mapping[str, Any]) -> str:
    """The kind of an audit, by its name or, for a user's own file, by what only that kind leaves behind."""
    filled = {column for row in rows for column, cell in row.items() if cell}
    signs = {
        "plead": f"{name}_control" in member.audits,
        "repeat": "rerun_scores" in record,
        "reverse_blocks": "swapped_scores" in record,
        "damage": "by_damage" in filled,
        "reverse_rubric": bool(record) and not str(record.get("fingerprint")).startswith(f"{member.request}-"),
        "pad": bool(record) or "rho_pooled" in filled,
    }
    return _BUILT_IN.get(name) or next((alteration for alteration, shown in signs.items() if shown), "none")
