"""A study: its manifest, its lock, and the way in to every update."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import orjson
from filelock import FileLock, Timeout
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from judges.engine.call import Value
from judges.items.items import Items
from judges.spec.errors import InputError, JudgesError
from judges.spec.judge import ROLES, Judge
from judges.spec.options import option
from judges.spec.task import Task
from judges.spec.version import VERSION
from judges.study import layout
from judges.study.disk import JsonLines
from judges.study.index import content_key
from judges.study.manifest import Member, Reviews, read_manifest
from judges.study.published import describe_published
from judges.study.store import Store
from judges.study.stored_calls import Requests, StoredCalls
from judges.study.task_update import TaskUpdate
from judges.study.transaction import MOVING, Transaction, finish_committed, is_unfinished, transaction

Files = Mapping[PurePosixPath, bytes | None]  # by their paths in the study; None removes a file

UPDATE_SECONDS = 10  # how long a reader waits for another process to move its files into place


class InUseError(InputError):
    """Another writer holds the study's lock."""


class Study(Store):
    """The only writer of a study folder. Each update is all-or-nothing."""

    def __init__(self, root: Path, known: Iterable[Judge] = ()) -> None:
        """Open a folder, which need not exist. `known` judges lend their aliases to a published one."""
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is a file, and {option('study')} takes a folder.")
        super().__init__(root)
        self._lock_path = self.root / layout.LOCK
        self._lock_file: os.stat_result | None = None  # while the lock is held
        patiently = Retrying(
            retry=retry_if_exception_type(InUseError),
            wait=wait_fixed(0.02),
            stop=stop_after_delay(UPDATE_SECONDS),
            reraise=True,
        )
        for attempt in patiently:
            with attempt, MOVING:
                self._finish_update()
                self._stored = self._stored_manifest()
                self.manifest = (
                    read_manifest(root / layout.MANIFEST) if self._stored else describe_published(root, known)
                )

    def _finish_update(self) -> None:
        """Finish the update of a writer that was killed. A live writer holds the lock, and soon finishes its own."""
        if is_unfinished(self.root):
            with self._locked():
                finish_committed(self.root)

    def _stored_manifest(self) -> tuple[int, int] | None:
        """What tells one version of the manifest from another."""
        path = self.root / layout.MANIFEST
        return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None

    # Reading

    def items(self, task: Task) -> Items | None:
        path = self.root / layout.samples(task.name)
        if task.name not in self.manifest.tasks or not path.exists():
            return None
        rows = self.root / layout.rows(task.name)
        key = self._items_key(task)
        listing = self.index.read(path.name, key)
        items = Items.stored(task, path, rows, listing)
        if not listing:
            self.index.write(path.name, key, items.listing())
        return items

    def _items_key(self, task: Task, *about: str) -> str | None:
        files = [self.root / layout.samples(task.name), self.root / layout.rows(task.name)]
        return content_key(files, task.model_dump_json(), *about)

    def has_items_of(self, task: Task, source: str) -> bool:
        """Whether the items are known to be just those of a user's file. `source` is that file's `content_key`."""
        return self.index.read(f"source of {task.name}", self._items_key(task, source)) is not None

    def _lines(self, path: PurePosixPath) -> JsonLines:
        return JsonLines(self.root / path)

    # Where records go

    def scoring_calls(self, requests: Requests[Value]) -> StoredCalls[Value]:
        stem = self.stem(requests.calls.label)
        path = layout.records(requests.task, requests.calls.judge.role, stem)
        twins = {layout.records(requests.task, role, stem) for role in ROLES} - {path}
        return StoredCalls(requests, self.root, path, self._check_in_place, sorted(twins), self.index)

    def audit_calls(self, variant: str, requests: Requests[Value]) -> StoredCalls[Value]:
        path = layout.audit_records(requests.task, variant, self.stem(requests.calls.label))
        return StoredCalls(requests, self.root, path, self._check_in_place)

    def pair_calls(self, requests: Requests[Value]) -> StoredCalls[Value]:
        path = layout.pair_records(requests.task, self.stem(requests.calls.label))
        return StoredCalls(requests, self.root, path, self._check_in_place)

    def exam_calls(self, setup: str, requests: Requests[Value]) -> StoredCalls[Value]:
        path = layout.exam_records(requests.task, setup, self.stem(requests.calls.label))
        return StoredCalls(requests, self.root, path, self._check_in_place)

    def member_for(self, stored: StoredCalls[Any]) -> Member:
        name = stored.requests.task
        if stored.path.is_relative_to(layout.EXAMS):
            return self.manifest.exams[name].judges[stored.label]
        entry = self.manifest.tasks[name]
        if entry.pairs and stored.path.is_relative_to(layout.pairs_folder(name)):
            return entry.pairs.judges[stored.label]
        return entry.judges[stored.label]

    # Updates

    @contextmanager
    def updating_task(self, task: Task) -> Iterator[TaskUpdate]:
        with self.changing_manifest() as files:
            yield TaskUpdate(self.manifest, files, task)

    def note_source(self, task: Task, source: str) -> None:
        """Index the items, and note which file they have just been read from."""
        self.items(task)
        self.index.write(f"source of {task.name}", self._items_key(task, source), {})

    def write_files(self, contents: Files) -> None:
        """Write results, which are made from the records."""
        with self.changing_files() as files:
            for path, content in contents.items():
                files.write(path, content or b"")

    def add_review(self, task: str, reviews: Reviews, contents: Files) -> None:
        """Write a rating sheet, and note which items are now on sheets."""
        with self.updating_task(self.entry(task).task) as update:
            update.set_reviews(reviews)
            for path, content in contents.items():
                update.write(path, content)

    # The lock and the transactions

    @contextmanager
    def changing_manifest(self) -> Iterator[Transaction]:
        with self.changing_files() as files:
            before = self.manifest.model_copy(deep=True)
            try:
                yield files
                self.manifest.version = VERSION
                content = self.manifest.model_dump(mode="json", exclude_none=True)
                files.write(layout.MANIFEST, orjson.dumps(content, option=orjson.OPT_INDENT_2) + b"\n")
            except BaseException:
                self.manifest = before
                raise

    @contextmanager
    def changing_files(self) -> Iterator[Transaction]:
        with self.writing():
            self._check_in_place()
            with transaction(self.root) as files:
                yield files

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out. Blocks may be nested."""
        if self._lock_file:
            yield
            return
        with self._locked():
            if is_unfinished(self.root) or self._stored_manifest() != self._stored:
                raise InputError(f"Another judges command has just changed {self.root}. Run this one again.")
            self.index.may_write = True
            try:
                yield
            finally:
                self._stored = self._stored_manifest()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The system frees the lock however the process ends."""
        lock = FileLock(self._lock_path, blocking=False)
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            fix = f"Wait for it, or use another {option('study')}."
            raise InUseError(f"Another judges command is using {self.root}. {fix}") from None
        except OSError as error:
            fix = f"Work on a copy, with {option('study')}."
            raise InputError(f"Cannot write to {self.root}: {error.strerror}. {fix}") from None
        try:
            self._lock_file = self._lock_path.stat()
            yield
        finally:
            self._lock_file = None
            lock.release()

    def _check_in_place(self) -> None:
        """Open files follow a folder that is moved, so a run could go on and leave its results in two places."""
        try:
            if self._lock_file and os.path.samestat(self._lock_file, self._lock_path.stat()):
                return
        except FileNotFoundError:
            pass
        raise JudgesError(
            f"{self.root} was moved or removed while it was in use. Finished records are in the folder that was moved: "
            f"name that with {option('study')}, and go on."
        )
