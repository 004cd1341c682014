"""What the user asked to import. It may be a rating sheet, which comes back days after `review` wrote it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from judges.common.errors import InputError
from judges.common.options import option
from judges.common.text import fold
from judges.items.frames import Rows, is_path, source_name
from judges.items.read_options import ReadOptions
from judges.items.rows import read_rows
from judges.items.rows.workbook import open_workbook
from judges.spec.judge import Role
from judges.spec.task import Task
from judges.study.manifest import Member, TaskEntry


class Saved(BaseModel, frozen=True):
    """What a rating page writes into each row of a file."""

    task: str
    pairs: bool
    sitting: str  # the page's id, a hyphen, and a random name for one person's work in one browser
    changes: int  # how many there have been in that sitting, so a later save has more

    def shares_its_page(self, sitting: str) -> bool:
        return sitting != self.sitting and sitting.partition("-")[0] == self.sitting.partition("-")[0]


@dataclass(frozen=True)
class Source:
    """A file or table of answers, with the options of `judges.import_scores` that say what it holds."""

    rows: Rows
    reading: ReadOptions = field(default_factory=ReadOptions)
    role: Role = "primary"
    name: str | None = None  # of the one judge or person whose answers these are
    items: Rows | None = None  # a table of the items, which `reading.map` may mean too
    scale: str | None = None
    of_pairs: bool = False
    saved: Saved | None = None
    after: tuple[Rows, ...] = ()  # the files that the same command has imported before it

    def __str__(self) -> str:
        return source_name(self.rows)

    def members(self, entry: TaskEntry) -> dict[str, Member]:
        """The judges and people that it would join."""
        return (entry.pairs.judges if entry.pairs else {}) if self.of_pairs else entry.judges


def is_a_sheet(entry: TaskEntry, columns: set[str]) -> bool:
    """Whether a table has the columns of a sheet that `review` wrote for this task."""
    task = entry.task
    of_scores = {"item_id", "rater", *(fold(name) for name in (*task.dimensions, task.judged))}
    has_sheets = entry.reviews.random or entry.reviews.disputed
    of_pairs = {"first", "second", "verdict", "rater", fold(f"{task.judged} (first)")}
    return of_pairs <= columns or bool(has_sheets and of_scores <= columns)


def check_sheet(task: Task, sheet: Source) -> None:
    """A 4 of 5 must not count as a 4 of 10. The sheet's own rubric says which scale its rater saw."""
    if sheet.role == "primary":
        raise InputError(f"{sheet} is a rating sheet for people. Pass {option('role', 'human')}.")
    if sheet.scale:
        return
    rubric = _rubric(task, sheet)
    for name in task.scales:
        stated = re.findall(rf"^{re.escape(name)} \((-?\d+) to (-?\d+)\): ", rubric, re.MULTILINE)
        if stated and tuple(map(int, stated[-1])) != task.dimensions[name].bounds:
            low, high = stated[-1]
            raise InputError(
                f"{sheet} asked for '{name}' from {low} to {high}, and the task now has another scale. "
                f"Change the task back, or pass {option('scale', f'{low}-{high}')} to keep these on their own scale."
            )


def _rubric(task: Task, sheet: Source) -> str:
    """A workbook has it on a sheet of its own, and a CSV file in a last column."""
    if is_path(sheet.rows) and Path(sheet.rows).suffix.lower() == ".xlsx":
        with open_workbook(Path(sheet.rows)) as (book, _):
            cells = [row[0] for row in book["Rubric"].values if row] if "Rubric" in book else []
    else:
        rows = read_rows(sheet.rows, ["item_id", "rubric", *task.dimensions], encoding=sheet.reading.encoding)
        cells = [row.cells.get("rubric") for row in rows]
    return "\n".join(str(cell) for cell in cells if cell)
