"""What each audit of a task was: its settings, and the fingerprints of its calls. Findings are worked out from this."""

import csv
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from judges.items.items import Items
from judges.spec.errors import InputError
from judges.spec.task import OVERALL
from judges.spec.text import unguard_cell
from judges.study import layout
from judges.study.disk import read_lines, read_objects
from judges.study.manifest import Manifest, Member, Name
from judges.study.records import as_asked, beside, fingerprint
from judges.study.transaction import Transaction

Locate = Callable[[PurePosixPath], Path]  # where a file of the study is read from
Marks = dict[str, str]  # the fingerprint of each call, by its item


class AuditEntry(BaseModel):
    """One judge's part of one `audit` command."""

    judge: str
    audits: list[dict[str, Any]]  # the settings of each
    seed: int | None = None  # None where an earlier release made the audit, and kept no settings
    expected: bool = False  # effects are in expected scores
    plain: Marks = Field(default_factory=dict)  # the sample, in the order that it was drawn
    altered: dict[Name, Marks] = Field(default_factory=dict)  # by variant
    kinds: dict[str, dict[str, str]] = Field(default_factory=dict)  # by variant, what was done to each item
    state: Literal["started", "stopped", "finished"] = "started"  # `stopped` ended with calls not asked
    answered: dict[str, int] = Field(default_factory=dict)  # by variant, the records that it ended with

    @property
    def names(self) -> list[str]:
        return [str(settings.get("name")) for settings in self.audits]

    def sample(self, member: Member, items: Items) -> list[str]:
        """The items whose texts, rubric and judge's settings are now what they were in this audit."""
        return [
            item_id
            for item_id, mark in self.plain.items()
            if item_id in items and mark == fingerprint(member.request, items[item_id].digest)
        ]

    def is_replaced_by(self, later: "AuditEntry") -> bool:
        """Whether the log can do without it: the later audit stands in its place under any state of the study."""
        if self.judge != later.judge or not set(self.names) <= set(later.names):
            return False
        has_as_much = all(later.answered.get(variant, 0) >= n for variant, n in self.answered.items())
        return later.state == "finished" and self.plain == later.plain and has_as_much


def log_path(task: str) -> PurePosixPath:
    return layout.findings(task).with_name(f"{task}_audits.jsonl")


def log_bytes(entries: Collection[AuditEntry]) -> bytes:
    return b"".join(entry.model_dump_json().encode() + b"\n" for entry in entries)


def read_log(locate: Locate, manifest: Manifest, task: str) -> list[AuditEntry]:
    """The task's audits, from the earliest to the latest."""
    path = locate(log_path(task))
    if not path.exists():
        return list(_of_an_earlier_release(locate, manifest, task))
    entries = []
    for number, line in enumerate(read_lines(path), 1):
        try:
            entries.append(AuditEntry.model_validate_json(line))
        except ValidationError:
            raise InputError(f"{path}, line {number}: not an audit. Restore the file, or remove that line.") from None
    return entries


def altered_records(path: Path, marks: Marks) -> dict[str, dict[str, Any]]:
    """The record of each of these calls that has one. A later audit of other calls may have moved it aside."""
    found: dict[str, dict[str, Any]] = {}
    for file in (path, beside(path, "superseded")):
        if len(found) == len(marks):
            break
        for record in read_objects(file):
            item_id = str(record.get("item_id"))
            if item_id in marks and as_asked(record.get("fingerprint")) == marks[item_id]:
                found.setdefault(item_id, record)
    return found


def current_marks(root: Path, manifest: Manifest, items: Items, label: str) -> set[str]:
    """The fingerprints of a judge's altered calls that are about the items and the rubric as they are now."""
    member = manifest.tasks[items.task.name].judges[label]
    marks = set()
    for entry in read_log(root.joinpath, manifest, items.task.name):
        if entry.judge == label:
            sample = entry.sample(member, items)
            marks |= {calls[item_id] for calls in entry.altered.values() for item_id in sample if item_id in calls}
    return marks


def keep_earlier_audits(files: Transaction, manifest: Manifest, task: str) -> None:
    """An earlier release kept only current records, so they show what its audits were until the first change."""
    if not files.current(log_path(task)).exists() and (entries := read_log(files.current, manifest, task)):
        files.write(log_path(task), log_bytes(entries))


def _of_an_earlier_release(locate: Locate, manifest: Manifest, task: str) -> Iterator[AuditEntry]:
    entry = manifest.tasks[task]
    findings = locate(layout.findings(task))
    if not findings.exists():
        return
    with findings.open(encoding="utf-8", newline="") as file:
        rows = [{column: unguard_cell(cell) for column, cell in row.items()} for row in csv.DictReader(file)]
    for label, member in entry.judges.items():
        own = [row for row in rows if row["judge"] == label and row["audit"] in member.audits]
        if not own:
            continue
        paths = {name: locate(layout.audit_records(task, name, manifest.stem(label))) for name in member.audits}
        altered = {name: _marks(path) for name, path in paths.items()}
        plain = _marks(locate(PurePosixPath(member.files[0])))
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
            audits.append(settings)
        yield AuditEntry(
            judge=label,
            audits=audits,
            expected=entry.aggregate == "expected",
            plain={} if member.imported else _of_the_sample(plain, altered),
            altered=altered,
            state="finished",
            answered={name: len(altered_records(paths[name], marks)) for name, marks in altered.items()},
        )


def _marks(path: Path) -> Marks:
    """The calls that were answered, and those that failed."""
    calls = (*read_objects(beside(path, "failures")), *read_objects(path))
    return {str(call["item_id"]): mark for call in calls if (mark := as_asked(call.get("fingerprint")))}


def _of_the_sample(plain: Marks, altered: Mapping[str, Marks]) -> Marks:
    asked = {item_id for marks in altered.values() for item_id in marks}
    return {item_id: mark for item_id, mark in plain.items() if item_id in asked or not asked}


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
