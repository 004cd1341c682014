"""Changing several files of a study at once: after a crash, all of them have changed or none has.

New files are written to a draft folder that mirrors the study, where an empty file stands for a removal. Renaming
that folder commits the change, and its files are then moved into place. Whoever opens the study next finishes a move
that was cut short.
"""

import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from judges.study.disk import replace_file

DRAFT = ".update.draft"
COMMITTED = ".update"
MOVING = threading.Lock()  # held while files move into place, and by a thread that opens a study


class Transaction:
    has_files = True  # False for a store in memory, where there is none to look for

    def __init__(self, root: Path) -> None:
        self.root = root
        self._draft = root / DRAFT

    def current(self, path: PurePosixPath) -> Path:
        """Where a file is read from, with the changes so far."""
        drafted = self._draft / path
        return drafted if drafted.exists() else self.root / path

    def write(self, path: PurePosixPath, content: bytes | Iterable[bytes]) -> None:
        replace_file(self._draft / path, content)

    def remove(self, path: PurePosixPath) -> None:
        if self.current(path).exists():
            self.write(path, b"")


@contextmanager
def transaction(root: Path) -> Iterator[Transaction]:
    """Commits when the block ends without an error. The caller holds the study's lock."""
    draft = root / DRAFT
    shutil.rmtree(draft, ignore_errors=True)  # of a command that was killed
    try:
        yield Transaction(root)
        if draft.exists():
            with MOVING:
                draft.rename(root / COMMITTED)
                finish_committed(root)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def is_unfinished(root: Path) -> bool:
    return (root / COMMITTED).is_dir()


def finish_committed(root: Path) -> None:
    """Move a committed change into place. This may be cut short and done again."""
    if not is_unfinished(root):
        return
    committed = root / COMMITTED
    for file in sorted(filter(Path.is_file, committed.rglob("*"))):
        target = root / file.relative_to(committed)
        if file.stat().st_size:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target)
        else:
            target.unlink(missing_ok=True)
    shutil.rmtree(committed)
