"""What follows when a task gets other items or another rubric."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

import orjson

from judges.common.errors import count, log
from judges.common.options import option
from judges.common.text import digest
from judges.items.items import Items
from judges.spec.task import SHORT_NAMES, Task
from judges.study import layout
from judges.study.carrying import ItemChange
from judges.study.disk import read_lines
from judges.study.manifest import Manifest, Member, TaskEntry
from judges.study.page import remove_page
from judges.study.transaction import Transaction

_OF_THE_PAPER = re.compile(r"table\d_\w+\.(csv|md|tex)|tf\d_\w+_(agreement\.json|summary\.csv)")
OUTDATED = "outdated"  # in place of the digest of a request, so that no record has it


def replace_items(files: Transaction, manifest: Manifest, items: Items, old: Items | None) -> None:
    """Make these the items, and their task the task. Records that this outdates count again if it is undone."""
    name = items.task.name
    entry = manifest.tasks[name]
    change = ItemChange(entry.task, old, items)
    if change.ids or entry.task != items.task:
        files.remove(layout.findings(name))
        files.remove(layout.examples(name))
    for label, member in entry.judges.items():
        if not member.imported:
            _follow_rubric(member, entry.task, items.task)
            continue
        waiting = layout.waiting(name, manifest.stem(label))
        if (moved := change.carry_over(files, member, waiting)) > 0:
            log.info(
                "%s: %s of items that have left or changed wait in %s, and count again if those come back.",
                label,
                count(moved, "record"),
                files.root / waiting,
            )
    if items.skipped is not None:
        entry.skipped = items.skipped
    entry.task = items.task
    entry.lowest = [item_id for item_id in entry.lowest if item_id in items and items[item_id].empty]
    if old is items or (old and old.same_as(items)):
        return
    if leaving := [item_id for item_id in old or () if item_id not in items]:
        log.warning(
            "These items leave out %s of the study's, whose records no longer count. To keep them, pass %s.",
            f"{len(leaving):,}",
            option("add", True),
        )
    path = layout.samples(name)
    lost = change.ids if old and not entry.published else None
    _keep_earlier(files, path, lost)
    if old and lost is not None:
        lost = lost | items.with_other_cells(old)
    _keep_earlier(files, layout.rows(name), lost)
    files.write(path, items.lines())
    files.write(layout.rows(name), items.row_lines())
    if old:
        old.close()  # Windows cannot replace an open file


def remove_results(files: Transaction, entry: TaskEntry, results: Iterable[PurePosixPath]) -> None:
    """The command writes the tables again when it ends. If it is killed first, no stale ones are left."""
    remove_page(files)
    for path in results:
        files.remove(path)
    if entry.task.name in SHORT_NAMES:
        for path in () if entry.published else layout.paper_summaries(entry.task.name):
            if files.current(layout.PAPER_TABLES / path.name).exists():  # else it came with the study
                files.remove(path)
        for file in (files.root / layout.PAPER_TABLES).glob("*.*"):
            if _OF_THE_PAPER.fullmatch(file.name):
                files.remove(layout.PAPER_TABLES / file.name)


def _keep_earlier(files: Transaction, path: PurePosixPath, ids: set[str] | None) -> None:
    """Keep the lines of these items, or the whole file, under superseded/."""
    earlier = files.current(path)
    if not earlier.exists() or ids == set():
        return
    lines = read_lines(earlier)
    if ids:
        lines = (line for line in lines if line.strip() and str(orjson.loads(line)["item_id"]) in ids)
    files.write(PurePosixPath("superseded", f"{earlier.stat().st_mtime_ns}.{path.name}"), lines)


def _follow_rubric(member: Member, old: Task, new: Task) -> None:
    """A judge's records count only while the rubric is the one that it was asked under."""
    asked_under, request = member.outdated or (digest(old.wording), str(member.request))
    if asked_under == digest(new.wording):
        member.request, member.outdated = request, None
    else:
        member.request, member.outdated = OUTDATED, (asked_under, request)
