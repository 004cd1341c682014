"""The tables that a task has in `results/`. A run removes their files before its first request."""

from pathlib import PurePosixPath

from judges.exams import tables as exams
from judges.learning import tables as learning
from judges.pairs import tables as pairs
from judges.people import tables as people
from judges.scores import tables as scores
from judges.selection import tables as selection

TASK_TABLES = (*scores.TABLES, *people.TABLES, *pairs.TABLES, *selection.TABLES, *learning.TABLES, *exams.LABEL_TABLES)


def result_paths(task: str) -> list[PurePosixPath]:
    return [table.path(task, suffix) for table in TASK_TABLES for suffix in ("csv", *table.also)]
