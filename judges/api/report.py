"""`judges report`."""

import polars as pl

from judges.analysis.exams import exam_results
from judges.api.inputs import PathLike, downloaded, known_judges, one_of, open_study
from judges.api.result import Result
from judges.reporting.page.build import write_page
from judges.reporting.results import analyse, result_files, write_exam_results
from judges.spec.errors import InputError
from judges.spec.panel import AGGREGATES, Aggregate
from judges.study.published import identify
from judges.study.ratings import load_ratings


def report(
    *, study: PathLike | None = None, aggregate: Aggregate | None = None, panel: PathLike | None = None
) -> Result:
    """Write `results/` and `report.html` from the records. No model is called.

    Returns the frames of `run` and `exam`, with the rows of every task and a last column `task`. `panel` is a
    panel file that gives aliases, families and prices for scores made elsewhere.
    """
    one_of("--aggregate", aggregate, AGGREGATES)
    folder = open_study(downloaded(study), panel=panel)
    if not folder.manifest.tasks and not folder.manifest.exams:
        raise InputError(
            f"{folder.root} holds no records. Name a study with --study, or start one with `judges run tf1`."
        )
    known = known_judges(panel)
    for entry in folder.manifest.tasks.values() if panel else ():
        for label, seat in entry.judges.items():
            if seat.imported and (judge := identify(label, seat.judge.role, known)).family:
                seat.judge = judge
    with folder.writing():
        analyses = [
            analyse(folder, load_ratings(folder, name), aggregate or entry.aggregate)
            for name, entry in folder.manifest.tasks.items()
        ]
        exams = {name: exam_results(folder, name) for name in folder.manifest.exams}
        for analysis in analyses:
            folder.write_files(result_files(analysis))
        for name, frames in exams.items():
            write_exam_results(folder, name, frames)
        write_page(folder, analyses, exams)
    parts: dict[str, list[pl.DataFrame]] = {}
    for name, frames in [*((a.ratings.task.name, a.frames) for a in analyses), *exams.items()]:
        for kind, frame in frames.items():
            parts.setdefault(kind, []).extend([frame.with_columns(task=pl.lit(name))] if frame.width else [])
    joined = {
        kind: pl.concat(frames, how="diagonal_relaxed").select(pl.exclude("task"), "task")
        for kind, frames in parts.items()
        if frames
    }
    named = [(f"{a.ratings.task.name}: " * (len(analyses) > 1), a) for a in analyses]
    summary = [prefix + sentence for prefix, a in named for sentence in a.summary.values() if sentence]
    return Result(folder.root, joined, summary, [prefix + warning for prefix, a in named for warning in a.warnings])
