"""`judges tables`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import polars as pl

from judges.api.inputs import downloaded, open_study
from judges.api.result import DONE, GATE_FAILED, Result
from judges.reading.frames import PathLike
from judges.reporting.files import write_table
from judges.reporting.paper import summaries
from judges.reporting.paper.cautions import cautions
from judges.reporting.paper.check import differences, read_published
from judges.reporting.paper.records import TaskRecords, task_records
from judges.reporting.paper.tables import TABLES, TF1, as_frame, headline
from judges.spec.errors import InputError, one_of
from judges.spec.task import SHORT_NAMES
from judges.study import layout
from judges.study.disk import write_json

_RANKS = "table3_system_rankings"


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
            f"{folder.root} has no paper_tables/ to check against. Name the downloaded study with --study."
        )
    if not tasks and not published:
        raise InputError(
            f"{folder.root} holds no records of tf1, tf2 or tf3. Name a study with --study, or run `judges run tf1`."
        )
    frames = {name: frame for name, table in TABLES.items() if len(frame := as_frame(table.rows(tasks)))}
    ours = any(not seat.imported for name in tasks for seat in folder.entry(name).judges.values())
    warnings = list(cautions(tasks, frames, ours))
    summary = [
        f"{name} is skipped: it needs the records of {table.needs}."
        for name, table in TABLES.items()
        if name not in frames
    ]
    extra, status = {}, DONE
    if figures := headline(frames[_RANKS].to_dicts() if _RANKS in frames else published.get(_RANKS, [])):
        source = "the records" if _RANKS in frames else "the published table 3, not from records"
        extra["headline"] = pl.DataFrame([figures | {"source": source}])
        summary.append(
            "Panel against baseline ranking: rho = {rho:.3f} (p = {p_value:.2g}), tau = {tau:.3f}, over {systems}"
            " systems".format(**figures)
            + f", from {source}."
        )
    if check:
        extra |= _compare(published, frames)
        confirmed = int(extra["check"]["confirmed"].sum())
        summary.append(f"{confirmed} of {len(published)} published tables are confirmed.")
        status = DONE if confirmed == len(published) else GATE_FAILED
    elif frames:
        with folder.writing():
            target = folder.root / "results" / "paper_tables"
            for name in TABLES:
                write_table(target / f"{name}.{format}", frames.get(name), digits=4)
            for found in tasks.values():
                _write_summaries(found, target)
        summary.append(f"Wrote {len(frames)} tables to {target}.")
    return Result(folder.root, frames | extra, summary, warnings, status)


def _compare(
    published: Mapping[str, list[dict[str, str]]], frames: Mapping[str, pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    rows, found = [], list[dict[str, Any]]()
    for name, theirs in published.items():
        own = (
            [{"table": name} | d for d in differences(theirs, frames[name], TABLES[name].keys)]
            if name in frames
            else []
        )
        verdict = "not confirmed: its records are missing" if name not in frames else "differs" if own else "confirmed"
        rows.append(
            {
                "table": name,
                "confirmed": verdict == "confirmed",
                "cells": sum(map(len, theirs)),
                "differences": len(own),
                "result": verdict,
            }
        )
        found += own
    return {
        "check": pl.DataFrame(rows),
        "differences": pl.DataFrame(found, dict.fromkeys(("table", "row", "column", "published", "recomputed"), str)),
    }


def _write_summaries(found: TaskRecords, target: Path) -> None:
    """Each goes beside the tables, and to its place in the layout unless a published file is there."""
    name = found.task.name

    def places(folder: object, file: str) -> list[Path]:
        home = found.root / str(folder) / file
        return [target / file] + [home] * (not found.published or not home.exists())

    if agreement := summaries.agreement(found):
        for path in places(layout.role_folder(name, "primary"), f"{name}_agreement.json"):
            write_json(path, agreement)
    audits = {audit: summaries.changes(found, audit) for audit in ("position", "stability")}
    if name == TF1:
        audits |= {"length": list(summaries.length(found)), "family": list(summaries.family(found))}
    for audit, rows in audits.items():
        for path in places(layout.audit_folder(name, audit), f"{name}_{audit}_summary.csv"):
            write_table(path, as_frame(rows))
