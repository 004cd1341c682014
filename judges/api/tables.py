"""`judges tables`."""

from typing import Literal

import polars as pl

from judges.analysis.frames import as_frame
from judges.analysis.paper.check import check_frames, read_published
from judges.analysis.paper.records import task_records
from judges.analysis.paper.tables import RANKINGS, TABLES, headline
from judges.api.inputs import downloaded, open_study
from judges.api.result import DONE, GATE_FAILED, Result
from judges.reading.frames import PathLike
from judges.reporting.paper import FOLDER, cautions, headline_sentence, paper_files, skipped_sentences
from judges.spec.errors import InputError, one_of
from judges.spec.options import command, option
from judges.spec.task import SHORT_NAMES


def tables(
    *, study: PathLike | None = None, check: bool = False, format: Literal["csv", "md", "tex"] = "csv"
) -> Result:
    """Write the paper's six tables to `results/paper_tables/`, and return them under their published names.

    With `check`, write nothing and compare them with the study's `paper_tables/`: the frames `check` and
    `differences` tell how that went, and `status` is 3 unless every published table is confirmed.
    """
    one_of("format", format, ("csv", "md", "tex"))
    folder = open_study(downloaded(study))
    paths = {name: folder.root / "paper_tables" / f"{name}.csv" for name in TABLES}
    published = {name: read_published(path) for name, path in paths.items() if path.exists()}
    tasks = {name: task_records(folder, name) for name in SHORT_NAMES if name in folder.manifest.tasks}
    if check and not published:
        raise InputError(
            f"{folder.root} has no paper_tables/ to check against. Name the downloaded study with {option('study')}."
        )
    if not tasks and not published:
        raise InputError(
            f"{folder.root} holds no records of tf1, tf2 or tf3. Name a study with {option('study')}, "
            f"or run {command('run', 'tf1')}."
        )
    computed = {name: frame for name, table in TABLES.items() if len(frame := as_frame(table.rows(tasks)))}
    made_here = any(not member.imported for name in tasks for member in folder.entry(name).judges.values())
    warnings = list(cautions(tasks, computed, made_here))
    summary = skipped_sentences(computed)
    frames = dict(computed)

    if RANKINGS in computed:
        figures = headline(computed[RANKINGS].to_dicts())
        source = "the records"
    else:
        figures = headline(published.get(RANKINGS, []))
        source = "the published table 3, not from records"
    if figures:
        figures["source"] = source
        frames["headline"] = pl.DataFrame([figures])
        summary.append(headline_sentence(figures))

    status = DONE
    if check:
        frames.update(check_frames(published, computed))
        confirmed = int(frames["check"]["confirmed"].sum())
        summary.append(f"{confirmed} of {len(published)} published tables are confirmed.")
        if confirmed < len(published):
            status = GATE_FAILED
    elif computed:
        folder.write_files(paper_files(tasks, computed, format))
        summary.append(f"Wrote {len(computed)} tables to {folder.root / FOLDER}.")
    return Result(folder.root, frames, summary, warnings, status)
