"""`judges report`."""

from collections.abc import Iterable, Mapping

import polars as pl

from judges.api.inputs import Names, downloaded, listed, open_study
from judges.api.panels import PanelLike, known_judges
from judges.api.result import Result
from judges.exams.results import exam_results
from judges.exams.sentences import best_in_exam
from judges.items.frames import PathLike
from judges.items.slicing import checked_columns, slices
from judges.reporting.analysis import analyse
from judges.reporting.page.build import page_files
from judges.reporting.results import describe, result_files, table_files
from judges.spec.errors import InputError, one_of
from judges.spec.options import command, option
from judges.spec.panel import AGGREGATES, Aggregate
from judges.study import layout
from judges.study.manifest import SelectOptions
from judges.study.page import is_users_own
from judges.study.ratings import Ratings, load_ratings


def report(
    *, study: PathLike | None = None, aggregate: Aggregate | None = None, panel: PanelLike | None = None, by: Names = ()
) -> Result:
    """Write `results/` and `report.html` from the records. No model is called.

    Returns the frames of `run` and `exam`, with the rows of every task and a last column `task`. `panel` is a
    panel file that gives aliases, families and prices for scores made elsewhere. `by` names columns of the items to
    rank the systems by, in place of those that `run` was given.
    """
    one_of("aggregate", aggregate, AGGREGATES)
    folder = open_study(downloaded(study), panel=panel)
    if not folder.manifest.tasks and not folder.manifest.exams:
        raise InputError(
            f"{folder.root} holds no records. Name a study with {option('study')}, or start one with "
            f"{command('run', 'tf1')}."
        )
    if is_users_own(page := folder.root / layout.PAGE):
        raise InputError(f"{page} is not a page that this program wrote. Move it away, so that it is not overwritten.")
    folder.index.may_write = True
    analyses = {}
    of_tasks = {name: load_ratings(folder, name) for name in folder.manifest.tasks}
    _slice_by(list(of_tasks.values()), listed(by))
    for name, ratings in of_tasks.items():
        if panel:
            ratings = ratings.knowing(known_judges(panel))
        ratings.entry = ratings.entry.model_copy(update={"selecting": ratings.entry.selecting or SelectOptions()})
        analyses[name] = analyse(folder, ratings, aggregate or ratings.aggregate)
    exams = {name: exam_results(folder, name) for name in folder.manifest.exams}

    files = page_files(folder, list(analyses.values()), exams)
    frames = []
    summary: list[str] = []
    headline: list[str] = []
    warnings: list[str] = []
    for name, analysis in analyses.items():
        described = describe(analysis)
        files |= result_files(analysis.answers.task, described)
        frames.append((name, described.frames))
        prefix = f"{name}: " if len(analyses) > 1 else ""
        summary += [prefix + sentence for sentence in described.summary.values()]
        headline += [prefix + sentence for sentence in described.headline]
        warnings += [prefix + warning for warning in described.warnings]
    for name, of_exam in exams.items():
        files |= table_files(name, of_exam)
        frames.append((name, of_exam))
        summary.append(f"{name}: {best_in_exam(of_exam['exam'])}")
        headline.append(summary[-1])
    folder.write_files(files)
    return Result(folder.root, _joined(frames), summary, warnings, headline=headline)


def _slice_by(of_tasks: list[Ratings], columns: list[str]) -> None:
    """Set the slices for this report only. Some task must have each column."""
    if columns and not of_tasks:
        raise InputError(f"{option('by')} slices a task's items, and this study has only exams.")
    for column in columns:
        having = [ratings for ratings in of_tasks if slices(ratings.items, [column])]
        for ratings in having or [max(of_tasks, key=lambda each: len(each.items.row(each.ids[0])))]:
            checked_columns(ratings.items, [column])
    for ratings in of_tasks:
        ratings.entry = ratings.entry.model_copy(update={"by": columns or ratings.entry.by})


def _joined(frames: Iterable[tuple[str, Mapping[str, pl.DataFrame]]]) -> dict[str, pl.DataFrame]:
    """Each kind of frame once, with the rows of every task and exam."""
    parts: dict[str, list[pl.DataFrame]] = {}
    for name, of_task in frames:
        for kind, frame in of_task.items():
            if frame.width:
                parts.setdefault(kind, []).append(frame.with_columns(task=pl.lit(name)))
    joined = {kind: pl.concat(same_kind, how="diagonal_relaxed") for kind, same_kind in parts.items()}
    return {kind: frame.select(pl.exclude("task"), "task") for kind, frame in joined.items()}
