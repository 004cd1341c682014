"""Where records are kept: in a study's folder, or in memory for one call of a `Panel`."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path, PurePosixPath

from judges.common.errors import InputError, suggest
from judges.common.options import option
from judges.items.items import Items
from judges.spec.served import Served
from judges.spec.task import Task, full_name
from judges.study import layout
from judges.study.disk import JsonLines, LinesInMemory
from judges.study.index import Index, content_key
from judges.study.manifest import FORMAT_VERSION, Manifest, TaskEntry
from judges.study.records import RecordFile
from judges.study.task_update import TaskUpdate
from judges.study.transaction import Transaction

Files = Mapping[PurePosixPath, bytes | None]  # by their paths in the study; None removes a file
ResultPaths = Callable[[str], list[PurePosixPath]]  # by a task's name


class Store(ABC):
    """A manifest, the items of each of its tasks, and the record files that it names."""

    manifest: Manifest
    is_lasting: bool  # whether its records outlive the command

    def __init__(self, root: Path, results_of: ResultPaths | None = None) -> None:
        """`results_of` names the files that a change to a task's records outdates. A reader needs none."""
        self.root = root
        self._results_of = results_of or (lambda _: [])
        self.index = Index(root)

    def entry(self, task: str) -> TaskEntry:
        name = full_name(task)
        if name not in self.manifest.tasks:
            hint = f"Name the study with {option('study')}."
            if self.manifest.tasks:
                hint = suggest(name, self.manifest.tasks)
            raise InputError(f"{self.root} holds no task '{name}'. {hint}")
        return self.manifest.tasks[name]

    def stem(self, label: str) -> str:
        return self.manifest.stem(label)

    def file(self, path: str | PurePosixPath) -> RecordFile:
        return RecordFile(PurePosixPath(path) if isinstance(path, str) else path, self._lines)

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

    def note_source(self, task: Task, source: str) -> None:
        """Index the items, and note which file they have just been read from. `source` is its `content_key`."""
        self.items(task)
        self.index.write(f"source of {task.name}", self._items_key(task, source), {})

    def has_items_of(self, task: Task, source: str) -> bool:
        """Whether the items are known to be just those of that file."""
        return self.index.read(f"source of {task.name}", self._items_key(task, source)) is not None

    @contextmanager
    def updating_task(self, task: Task) -> Iterator[TaskUpdate]:
        with self.changing_manifest() as files:
            results = self._results_of(task.name)
            if task.name not in self.manifest.tasks:
                self._check_unshared(task.name, results)
            yield TaskUpdate(self.manifest, files, task, results)

    def _check_unshared(self, name: str, results: list[PurePosixPath]) -> None:
        """The table `people_agreement` of the task `a` and the table `agreement` of `a_people` would be one file."""
        for other in self.manifest.tasks:
            if shared := set(results) & set(self._results_of(other)):
                raise InputError(
                    f"The tasks '{name}' and '{other}' would both write {self.root / min(shared)}. "
                    f"Give '{name}' another name, or a study of its own with {option('study', 'DIR')}."
                )

    def write_files(self, contents: Files) -> None:
        """Write results, which are made from the records."""
        with self.changing_files() as files:
            for path, content in contents.items():
                files.write(path, content or b"")

    @abstractmethod
    def _lines(self, path: PurePosixPath) -> JsonLines: ...

    @abstractmethod
    def writing(self) -> AbstractContextManager[None]:
        """Keep other writers out. Blocks may be nested."""

    @abstractmethod
    def changing_files(self) -> AbstractContextManager[Transaction]:
        """All of the block's changes are made, or none."""

    @abstractmethod
    def changing_manifest(self) -> AbstractContextManager[Transaction]:
        """As `changing_files`, with what the block changes in `manifest`."""

    @abstractmethod
    def check_in_place(self) -> None:
        """Raise an error if records can no longer be added."""


class MemoryStore(Store):
    """It keeps a manifest, records and failures. Any other file reads as absent, and writing it does nothing."""

    is_lasting = False

    def __init__(self, held: dict[str, Served]) -> None:
        """`held` is what has answered for each judge in the panel's earlier calls, and is added to."""
        super().__init__(_NOWHERE.root)
        self.manifest = Manifest(format_version=FORMAT_VERSION)
        self.manifest.held = held
        self._files: dict[str, RecordFile] = {}

    def file(self, path: str | PurePosixPath) -> RecordFile:
        """The same object each time, since that holds the lines."""
        if str(path) not in self._files:
            self._files[str(path)] = super().file(path)
        return self._files[str(path)]

    def _lines(self, path: PurePosixPath) -> JsonLines:
        return LinesInMemory(self.root)

    def writing(self) -> AbstractContextManager[None]:
        return nullcontext()

    def changing_files(self) -> AbstractContextManager[Transaction]:
        return nullcontext(_NOWHERE)

    changing_manifest = changing_files

    def check_in_place(self) -> None:
        pass


class _Dropped(Transaction):
    has_files = False

    def current(self, path: PurePosixPath) -> Path:
        return self._draft  # which never exists; one path for all files is quicker than a path for each

    def write(self, path: PurePosixPath, content: bytes | Iterable[bytes]) -> None:
        pass

    def remove(self, path: PurePosixPath) -> None:
        pass


_NOWHERE = _Dropped(Path(os.devnull))
