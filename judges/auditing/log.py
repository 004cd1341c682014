"""What each audit of a task was: its settings, and the fingerprints of its calls. Findings are worked out from this."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from judges.common.errors import InputError
from judges.items.items import Items
from judges.study import layout
from judges.study.earlier_audits import earlier_log
from judges.study.manifest import Member, Name
from judges.study.records import as_asked, beside, fingerprint
from judges.study.store import Store
from judges.study.task_update import TaskUpdate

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

    def sample(self, member: Member, items: Items) -> list[str]:
        """The items whose texts, rubric and judge's settings are now what they were in this audit."""
        return [
            item_id
            for item_id, mark in self.plain.items()
            if item_id in items and mark == fingerprint(member.request, items[item_id].digest)
        ]

    def is_replaced_by(self, later: "AuditEntry") -> bool:
        """Whether the log can do without it: the later audit stands in its place under any state of the study."""
        ours, theirs = ({str(settings.get("name")) for settings in entry.audits} for entry in (self, later))
        same_tests = self.judge == later.judge and ours <= theirs and self.plain == later.plain
        has_as_much = all(later.answered.get(variant, 0) >= n for variant, n in self.answered.items())
        return same_tests and has_as_much and later.state == "finished"


def write_log(update: TaskUpdate, entries: Iterable[AuditEntry]) -> None:
    lines = (entry.model_dump_json().encode() + b"\n" for entry in entries)
    update.files.write(layout.audit_log(update.entry.task.name), lines)


def read_log(store: Store, task: str) -> list[AuditEntry]:
    """The task's audits, from the earliest to the latest."""
    file = store.file(layout.audit_log(task))
    entries = []
    for number, line in enumerate(earlier_log(store.root.joinpath, store.manifest, task) or file.lines(), 1):
        try:
            entries.append(AuditEntry.model_validate_json(line))
        except ValidationError:
            raise InputError(
                f"{file.path}, line {number}: not an audit. Restore the file, or remove the line."
            ) from None
    return entries


def altered_records(store: Store, path: PurePosixPath, marks: Marks) -> dict[str, dict[str, Any]]:
    """The record of each of these calls that has one. A later audit of other calls may have moved it aside."""
    found: dict[str, dict[str, Any]] = {}
    for file in (path, beside(path, "superseded")):
        if len(found) == len(marks):
            break
        for record in store.file(file).objects():
            item_id = str(record.get("item_id"))
            if item_id in marks and as_asked(record.get("fingerprint")) == marks[item_id]:
                found.setdefault(item_id, record)
    return found


def current_marks(store: Store, items: Items, label: str) -> set[str]:
    """The fingerprints of a judge's altered calls that are about the items and the rubric as they are now."""
    member = store.entry(items.task.name).judges[label]
    marks = set()
    for entry in read_log(store, items.task.name):
        if entry.judge == label:
            sample = entry.sample(member, items)
            marks |= {calls[item_id] for calls in entry.altered.values() for item_id in sample if item_id in calls}
    return marks
