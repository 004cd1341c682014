"""A study: its manifest, its items, and the lock that keeps a second writer out."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from judges.spec.errors import InputError, count, log, suggest
from judges.spec.items import Items
from judges.spec.judge import ROLES, Judge
from judges.spec.task import Task, full_name
from judges.study import layout
from judges.study.disk import read_objects, replace_file, write_json
from judges.study.manifest import Member, Reviews, TaskEntry, read_manifest
from judges.study.published import describe_published
from judges.study.records import RecordFile

Files = Mapping[PurePosixPath, bytes | None]  # by their paths in the study; None removes a file


class Study:
    def __init__(self, root: Path, known: Iterable[Judge] = ()) -> None:
        """Open a folder, which need not exist. `known` judges lend their aliases to a published one."""
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is a file. --study takes a folder.")
        self.root = root
        self._locked = False
        self._opened = self._stamp()
        self.manifest = read_manifest(root / layout.MANIFEST) if self._opened else describe_published(root, known)

    def _stamp(self) -> int | None:
        path = self.root / layout.MANIFEST
        return path.stat().st_mtime_ns + 1 if path.exists() else None

    def save(self) -> None:
        write_json(self.root / layout.MANIFEST, self.manifest.model_dump(mode="json", exclude_none=True))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the study for one command. The system frees the lock however the process ends."""
        from filelock import FileLock, Timeout

        if self._locked:
            yield
            return
        lock = FileLock(self.root / ".lock", blocking=False)
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another judges command is using {self.root}. Wait for it, or use another --study."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.root}: {error.strerror}. Work on a copy, with --study.") from None
        try:
            if self._stamp() != self._opened:
                raise InputError(f"Another judges command has just changed {self.root}. Run this one again.")
            self._locked = True
            yield
        finally:
            self._locked, self._opened = False, self._stamp()
            lock.release()

    def write_files(self, files: Files) -> None:
        """Write results, which are made from the records."""
        with self.writing():
            for path, content in files.items():
                if content is None:
                    (self.root / path).unlink(missing_ok=True)
                else:
                    replace_file(self.root / path, content)

    def add_review(self, task: str, reviews: Reviews, files: Files) -> None:
        """Write a rating sheet, and note which items are now on sheets."""
        with self.writing():
            self.entry(task).reviews = reviews
            self.save()
            self.write_files(files)

    def entry(self, task: str) -> TaskEntry:
        name = full_name(task)
        if name not in self.manifest.tasks:
            hint = suggest(name, self.manifest.tasks) if self.manifest.tasks else "Name the study with --study."
            raise InputError(f"{self.root} holds no task '{name}'. {hint}")
        return self.manifest.tasks[name]

    def items(self, task: Task) -> Items | None:
        path = self.root / layout.samples(task.name)
        return Items.stored(task, path) if task.name in self.manifest.tasks and path.exists() else None

    def stem(self, label: str) -> str:
        stems = self.manifest.stems
        return stems.setdefault(label, stems.get(label) or layout.file_stem(label, stems.values()))

    def file(self, path: str | PurePosixPath) -> RecordFile:
        return RecordFile(self.root / path)

    def seat_path(self, task: str, label: str, judge: Judge) -> str:
        return str(layout.records(task, judge.role, self.stem(label)))

    def twins(self, task: str, label: str, judge: Judge) -> list[RecordFile]:
        """Where this judge's records would lie if it had had another role."""
        paths = {str(layout.records(task, role, self.stem(label))) for role in ROLES}
        return [self.file(path) for path in sorted(paths - {self.seat_path(task, label, judge)})]

    def spent(self) -> float:
        """Dollars that calls from this study have cost, where the price was known."""
        logs = self.root.rglob("replies.*.jsonl")
        return float(sum(attempt.get("cost") or 0.0 for path in logs for attempt in read_objects(path)))

    def check_items(self, task: Task, items: Items, old: Items | None) -> None:
        """Refuse what would wreck a study by a slip: the items of another data set."""
        path = self.root / layout.samples(task.name)
        if old and old is not items and not any(item_id in old for item_id in items):
            raise InputError(
                f"These items share no id with the {count(len(old), 'item')} in {path}. "
                "Give them a study of their own with --study DIR."
            )

    def set_items(self, task: Task, items: Items, old: Items | None) -> TaskEntry:
        """Make these the task and its items, and move aside the records that this outdates."""
        entry = self.manifest.tasks.setdefault(task.name, TaskEntry(task=task))
        changed = {i.id for i in (old or {}).values() if i.whole and i.id in items and items[i.id].digest != i.digest}
        reshaped = entry.task.shape != task.shape
        for label, seat in entry.judges.items():
            stale = reshaped or (not seat.imported and _wording(entry.task) != _wording(task))
            if changed or stale:
                for file in seat.files:
                    gone = (lambda r: False) if stale else (lambda r: r.get("item_id") not in changed)
                    self.tell_moved(label, self.file(file).set_aside(gone)[1], self.root / file)
                self.retire_audits(task.name, label, seat)
        entry.task = task
        if not (old and old.same_as(items)):
            if old:
                old.close()  # Windows cannot replace an open file
            path = self.root / layout.samples(task.name)
            if changed or entry.published or not old or any(item_id not in items for item_id in old):
                self._keep_earlier(path)
            replace_file(path, items.lines())
        return entry

    def _keep_earlier(self, path: Path) -> None:
        if path.exists():
            with path.open("rb") as lines:
                replace_file(self.root / "superseded" / f"{path.stat().st_mtime_ns}.{path.name}", lines)

    def tell_moved(self, label: str, moved: int, path: Path) -> None:
        if moved:
            log.warning(
                "%s: %s no longer match the items, the rubric or the judge's settings, and moved to %s.",
                *(label, count(moved, "record"), path.parent / "superseded"),
            )

    def retire_audits(self, task: str, label: str, seat: Member, fresh: bool = False) -> None:
        """An audit compares with the judge's plain records, so it ends with them."""
        for audit in seat.audits:
            file = self.file(layout.audit_records(task, audit, self.stem(label)))
            file.set_aside(lambda _: False)
            if fresh:
                file.start_afresh()
        seat.audits = []


def _wording(task: Task) -> str:
    return task.model_dump_json(include={"instructions", "blocks", "dimensions", "score_format"})
