"""A rating sheet comes back days later, and the study may have changed since it was written."""

import re
from pathlib import Path

from judges.items.frames import Rows, is_path, source_name
from judges.items.rows import read_rows
from judges.items.rows.workbook import open_workbook
from judges.spec.errors import InputError
from judges.spec.options import option
from judges.spec.task import Task


def check_scales(task: Task, sheet: Rows, encoding: str) -> None:
    """A 4 of 5 must not count as a 4 of 10. The sheet's own rubric says which scale its rater saw."""
    rubric = _rubric(task, sheet, encoding)
    for name in task.scales:
        stated = re.findall(rf"^{re.escape(name)} \((-?\d+) to (-?\d+)\): ", rubric, re.MULTILINE)
        if stated and tuple(map(int, stated[-1])) != task.dimensions[name].bounds:
            low, high = stated[-1]
            raise InputError(
                f"{source_name(sheet)} asked for '{name}' from {low} to {high}, and the task now has another scale. "
                f"Change the task back, or pass {option('scale', f'{low}-{high}')} to keep these on their own scale."
            )


def _rubric(task: Task, sheet: Rows, encoding: str) -> str:
    """A workbook has it on a sheet of its own, and a CSV file in a last column."""
    if is_path(sheet) and Path(sheet).suffix.lower() == ".xlsx":
        with open_workbook(Path(sheet)) as (book, _):
            cells = [row[0] for row in book["Rubric"].values if row] if "Rubric" in book else []
    else:
        rows = read_rows(sheet, ["item_id", "rubric", *task.dimensions], encoding=encoding)
        cells = [row.cells.get("rubric") for row in rows]
    return "\n".join(str(cell) for cell in cells if cell)
