"""`judges tables`."""

from collections.abc import Iterable, Mapping
from typing import Literal

import polars as pl

from judges.api.inputs import downloaded, open_study
from judges.api.result import DONE, GATE_FAILED, Result
from judges.items.frames import PathLike
from judges.output.frames import Row, as_frame
from judges.paper.check import check_frames, read_published
from judges.paper.files import FOLDER, cautions, headline_sentence, own_warnings, paper_files, skipped_sentences
from judges.paper.own_tables import own_tables
from judges.paper.records import task_records
from judges.paper.tables import PUBLISHED_BASELINE, RANKINGS, TABLES, TF1, headline
from judges.scores.voters import answers_in
from judges.spec.errors import InputError, one_of
from judges.spec.options import command, option
from judges.spec.task import SHORT_NAMES
from judges.study.folder import Study
from judges.study.ratings import load_ratings

Published = Mapping[str, list[dict[str, str]]]  # the rows of each table


def tables(
    *, study: PathLike | None = None, check: bool = False, format: Literal["csv", "md", "tex"] = "csv"
) -> Result:
    """Write the paper's six tables to `results/paper_tables/`, and return them under their published names.

    With `check`, write nothing, compute them by the published method, and compare them with the study's
    `paper_tables/`: the frames `check` and `differences` tell how that went, and `status` is 3 unless every published
    table is confirmed.
    """
    one_of("format", format, ("csv", "md", "tex"))
    folder = open_study(downloaded(study))
    paths = {name: folder.root / "paper_tables" / f"{name}.csv" for name in TABLES}
    published = {name: read_published(path) for name, path in paths.items() if path.exists()}
    names = [name for name in SHORT_NAMES if name in folder.manifest.tasks]
    if check and not published:
        raise InputError(
            f"{folder.root} has no paper_tables/ to check against. Name the downloaded study with {option('study')}."
        )
    if not names and not published:
        raise InputError(
            f"{folder.root} holds no records of tf1, tf2 or tf3. Name a study with {option('study')}, "
            f"or run {command('run', 'tf1')}."
        )
    return _check(folder, names, published) if check else _write(folder, names, published, format)


def _write(folder: Study, names: list[str], published: Published, format: str) -> Result:
    tasks = {name: answers_in(folder, load_ratings(folder, name), "median") for name in names}
    computed = own_tables(folder, tasks)
    baselines = tasks[TF1].ratings.entry.members("baseline") if TF1 in tasks else ()
    headlines = _headlines(computed, published, baselines)
    summary = [*skipped_sentences(computed), *map(headline_sentence, headlines)]
    if computed:
        folder.write_files(paper_files(folder, tasks, computed, format))
        summary.append(f"Wrote {len(computed)} tables to {folder.root / FOLDER}.")
    return Result(folder.root, computed | {"headline": as_frame(headlines)}, summary, own_warnings(tasks))


def _check(folder: Study, names: list[str], published: Published) -> Result:
    tasks = {name: task_records(folder, name) for name in names}
    computed = {name: frame for name, table in TABLES.items() if len(frame := as_frame(table.rows(tasks)))}
    headlines = _headlines(computed, published, [PUBLISHED_BASELINE])
    frames = computed | {"headline": as_frame(headlines)} | check_frames(published, computed)
    confirmed = int(frames["check"]["confirmed"].sum())
    summary = [*skipped_sentences(computed), *map(headline_sentence, headlines)]
    summary.append(f"{confirmed} of {len(published)} published tables are confirmed.")
    if computed:
        summary.append(f"The published method has known faults. {command('tables')} writes the tables without them.")
    status = DONE if confirmed == len(published) else GATE_FAILED
    return Result(folder.root, frames, summary, cautions(tasks), status)


def _headlines(computed: Mapping[str, pl.DataFrame], published: Published, baselines: Iterable[str]) -> list[Row]:
    """The panel's ranking against each baseline's. With no records, it is read from the published table."""
    ranks, source = published.get(RANKINGS, []), "the published table 3, not from records"
    if RANKINGS in computed:
        ranks, source = computed[RANKINGS].to_dicts(), "the records"
    else:
        baselines = [PUBLISHED_BASELINE]
    found = {baseline: headline(ranks, baseline) for baseline in baselines}
    return [figures | {"source": source, "baseline": baseline} for baseline, figures in found.items() if figures]
