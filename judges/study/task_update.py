"""The changes that can be made to one task of a study. `Study.updating_task` makes several of them as one."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from judges.common.errors import log, some
from judges.items.items import Items
from judges.spec.panel import TaskPanel
from judges.spec.task import Task
from judges.study import layout
from judges.study.earlier_audits import keep_earlier_audits
from judges.study.manifest import Manifest, Member, PairsEntry, PanelEntry, TaskEntry
from judges.study.replacing import remove_results, replace_items
from judges.study.stored_calls import StoredCalls
from judges.study.superseding import reconcile, set_aside, start_afresh
from judges.study.transaction import Transaction


class TaskUpdate:
    """A transaction on one task. What is changed in `entry` or `pairs`, or written to `files`, is kept with it."""

    def __init__(self, manifest: Manifest, files: Transaction, task: Task, results: list[PurePosixPath]) -> None:
        self.manifest = manifest
        self._results = results
        self.files = files
        self._name = task.name
        self.entry = manifest.tasks.setdefault(task.name, TaskEntry(task=task))
        keep_earlier_audits(files, manifest, task.name)

    def set_items(self, items: Items, old: Items | None) -> None:
        """Make these the items, and their task the task. Records that this outdates count again if it is undone."""
        remove_results(self.files, self.entry, self._results)
        replace_items(self.files, self.manifest, items, old)

    @property
    def pairs(self) -> PairsEntry:
        if self.entry.pairs is None:
            self.entry.pairs = PairsEntry()
        return self.entry.pairs

    def seat(self, entry: PanelEntry, panel: TaskPanel, stored: Iterable[StoredCalls[Any]]) -> None:
        """Make these judges the members of `entry` or `pairs`. Imported baselines, specialists and people stay."""
        leaving = entry.leaving(panel)
        for label in leaving:
            entry.judges[label].member = False
        if leaving:
            log.warning("No longer on the panel: %s. Their records stay in the study, and do not count.", some(leaving))
        for calls in stored:
            member = self.enrol(entry, calls)
            member.judge = calls.judge.public()
            member.member = True
            member.stopped = None
            if self.entry.selecting and calls.judge.price:  # it is newer than one that `select` was given
                self.entry.selecting.prices.pop(calls.label, None)
            entry.judges[calls.label] = entry.judges.pop(calls.label)  # in the panel's order
        entry.set_rules(panel)

    def enrol(self, entry: PanelEntry, calls: StoredCalls[Any]) -> Member:
        """Give a judge an entry, and bring its records in line with its request."""
        new = Member(judge=calls.judge.public(), files=[], member=False)
        member = entry.judges.setdefault(calls.label, new)
        if calls.fresh or member.request != calls.requests.digest:
            member.served = []
            member.notes = []
        if calls.fresh:
            self._retire_audits(calls.label, member)
        reconcile(self.files, calls, calls.fresh)
        for earlier in set(member.files) - {str(calls.path)}:
            set_aside(self.files, PurePosixPath(earlier))
        member.files = [str(calls.path)]
        member.request = calls.requests.digest
        member.outdated = None
        return member

    def _retire_audits(self, label: str, member: Member) -> None:
        """An audit compares with the judge's plain records, so it ends with them."""
        for audit in member.audits:
            start_afresh(self.files, layout.audit_records(self._name, audit, self.manifest.stem(label)))
        member.audits = []

    def write(self, path: PurePosixPath, content: bytes | None) -> None:
        """Write a file that goes with this update. None removes it."""
        self.files.write(path, content or b"")
