"""The last step of every command that adds records: analyse them, and write the results."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from judges.items.items import Items
from judges.reporting.analysis import analyse
from judges.reporting.results import describe, result_files
from judges.study.folder import Study
from judges.study.ratings import load_ratings
from judges.study.summary import summary_files


@dataclass(frozen=True)
class Conclusion:
    frames: dict[str, pl.DataFrame]
    sentences: list[str]
    warnings: list[str]
    headline: list[str]


def conclude(
    study: Study, task_name: str, items: Items | None = None, reused: Mapping[str, int] | None = None
) -> Conclusion:
    """Analyse a task's records, and write `results/` and the judges' totals.

    `items` saves reading the study's items again. `reused` is how many records of each judge this command found
    already made. A published study keeps the totals that it came with.
    """
    ratings = load_ratings(study, task_name, items)
    described = describe(analyse(study, ratings, ratings.aggregate))
    files = result_files(ratings.task, described)
    if not ratings.entry.published:
        files |= summary_files(study, ratings, reused or {})
    study.write_files(files)
    return Conclusion(described.frames, list(described.summary.values()), list(described.warnings), described.headline)
