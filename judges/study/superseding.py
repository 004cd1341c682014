"""Records that no longer count move to `superseded/`, and come back if the change is undone. None is ever deleted."""

from collections.abc import Callable
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

from judges.common.errors import count, log
from judges.common.options import option
from judges.spec.record import Record, now
from judges.study.disk import read_lines
from judges.study.records import beside, with_records
from judges.study.stored_calls import StoredCalls
from judges.study.transaction import Transaction


def set_aside(files: Transaction, path: PurePosixPath, keep: Callable[[Record], bool] | None = None) -> int:
    """Move aside each torn line, and each record that `keep` does not keep. Returns how many records moved."""
    source = files.current(path)
    leaving = set()
    moved = 0
    for number, (_, record) in enumerate(with_records(read_lines(source), Record)):
        if not (record and keep and keep(record)):
            leaving.add(number)
            moved += record is not None
    if leaving:
        aside = beside(path, "superseded")
        left = (line for number, line in enumerate(read_lines(source)) if number in leaving)
        files.write(aside, chain(read_lines(files.current(aside)), left))
        files.write(path, (line for number, line in enumerate(read_lines(source)) if number not in leaving))
    return moved


def start_afresh(files: Transaction, path: PurePosixPath) -> int:
    """Move every record to where no later run looks for it."""
    moved = set_aside(files, path)
    aside = beside(path, "superseded")
    if files.current(aside).exists():
        files.write(beside(path, "superseded", "-" + now().replace(":", "")), read_lines(files.current(aside)))
        files.remove(aside)
    return moved


def reconcile(files: Transaction, stored: StoredCalls[Any], fresh: bool = False) -> None:
    """Leave a record file holding one answer for each of its calls that has one anywhere, and nothing else."""
    if not files.has_files:
        return
    aside = files.root / stored.path.parent / "superseded"
    if fresh and (moved := sum(start_afresh(files, path) for path in (stored.path, *stored.twins))):
        log.info("%s: %s of %s moved to %s.", option("fresh", True), count(moved, "record"), stored.label, aside)
    if not stored.claim_by_index(files.current(stored.path)):
        moved = set_aside(files, stored.path, stored.claim)
        if moved:
            cause = "the items, the sample, the rubric or the judge's settings have changed"
            log.warning("%s: %s, so %s moved to %s.", stored.label, cause, count(moved, "record"), aside)
    found = stored.claim_elsewhere(files.current)
    if first := next(found, None):
        files.write(stored.path, chain(read_lines(files.current(stored.path)), [first], found))
