"""A study: a store in a folder, with its lock and its transactions."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import orjson
from filelock import FileLock, Timeout
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from judges.common.errors import InputError, JudgesError
from judges.common.options import option
from judges.spec.judge import Judge
from judges.spec.version import VERSION
from judges.study import layout
from judges.study.disk import JsonLines
from judges.study.manifest import read_manifest
from judges.study.published import describe_published
from judges.study.store import ResultPaths, Store
from judges.study.transaction import MOVING, Transaction, finish_committed, is_unfinished, transaction

UPDATE_SECONDS = 10  # how long a reader waits for another process to move its files into place


class InUseError(InputError):
    """Another writer holds the study's lock."""


class Study(Store):
    """The only writer of a study folder. Each update is all-or-nothing."""

    is_lasting = True

    def __init__(self, root: Path, known: Iterable[Judge] = (), results_of: ResultPaths | None = None) -> None:
        """Open a folder, which need not exist. `known` judges lend their aliases to a published one."""
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is a file, and {option('study')} takes a folder.")
        super().__init__(root, results_of)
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
                if is_unfinished(root):  # its writer was killed, or else holds the lock and soon finishes
                    with self._locked():
                        finish_committed(root)
                self._stored = self._stored_manifest()
                self.manifest = (
                    read_manifest(root / layout.MANIFEST) if self._stored else describe_published(root, known)
                )

    def _stored_manifest(self) -> tuple[int, int] | None:
        """What tells one version of the manifest from another."""
        path = self.root / layout.MANIFEST
        return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None

    def _lines(self, path: PurePosixPath) -> JsonLines:
        return JsonLines(self.root / path)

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
            self.check_in_place()
            with transaction(self.root) as files:
                yield files

    @contextmanager
    def writing(self) -> Iterator[None]:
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

    def check_in_place(self) -> None:
        """Open files follow a folder that is moved, so a run could go on and leave its results in two places."""
        with suppress(FileNotFoundError):
            if self._lock_file and os.path.samestat(self._lock_file, self._lock_path.stat()):
                return
        raise JudgesError(
            f"{self.root} was moved or removed while it was in use. Finished records are in the folder that was moved: "
            f"name that with {option('study')}, and go on."
        )
