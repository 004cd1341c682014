"""Where records are kept: in a study's folder, or in memory for one call of a `Panel`."""

from abc import ABC, abstractmethod
from collections import defaultdict
from pathlib import Path, PurePosixPath

from judges.items.items import Items
from judges.spec.errors import InputError, suggest
from judges.spec.options import option
from judges.spec.task import Task, full_name
from judges.study.disk import JsonLines, LinesInMemory
from judges.study.index import Index
from judges.study.manifest import FORMAT_VERSION, Manifest, TaskEntry
from judges.study.records import RecordFile


class Store(ABC):
    """A manifest, the items of each of its tasks, and the record files that it names."""

    manifest: Manifest

    def __init__(self, root: Path) -> None:
        self.root = root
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
        return RecordFile(PurePosixPath(path), self._lines)

    @abstractmethod
    def _lines(self, path: PurePosixPath) -> JsonLines: ...

    @abstractmethod
    def items(self, task: Task) -> Items | None: ...


class MemoryStore(Store):
    """It starts empty, and touches no file."""

    def __init__(self) -> None:
        super().__init__(Path())
        self.manifest = Manifest(format_version=FORMAT_VERSION)
        self._files: defaultdict[PurePosixPath, list[bytes]] = defaultdict(list)

    def _lines(self, path: PurePosixPath) -> JsonLines:
        return LinesInMemory(Path(path), self._files[path])

    def items(self, task: Task) -> Items | None:
        return None
