"""Analysing a task or an exam, and writing what comes of it to `results/`."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from judges.analysis.exams.suspects import suspects
from judges.auditing.outcomes import GATED
from judges.auditing.scorecard import stored_findings
from judges.exams.labels import LABEL_CHECK
from judges.exams.questions import stored_questions
from judges.reporting.agreement import add_agreement, add_scale_use
from judges.reporting.analysis import Analysis
from judges.reporting.files import table_bytes, write_table
from judges.reporting.people import add_people
from judges.reporting.ranking import add_items, add_ranking
from judges.reporting.usage import add_usage
from judges.reporting.worth import add_baselines, add_members
from judges.spec.errors import some
from judges.spec.panel import Aggregate, family_warnings
from judges.study import layout
from judges.study.folder import Study
from judges.study.ratings import Ratings

_TASK_FILES = (
    *("ranking", "pairs", "neighbours", "items", "agreement", "agreement_pairs", "diagnosis", "scale_use", "baselines"),
    *("independence", "leave_one_out", "people", "people_agreement", "corrected", "usage", "suspects", "detection"),
)
_SMALL = re.compile(r"(?<![\d.])(\d{2,3}m|[01](\.\d)?b)\b", re.IGNORECASE)


def analyse(study: Study, ratings: Ratings, how: Aggregate) -> Analysis:
    entry, task = ratings.entry, ratings.task
    panel = ratings.panel(how) if entry.voters else np.full((len(ratings.ids), len(task.dimensions)), np.nan)
    analysis = Analysis(ratings, how, panel, warnings=list(ratings.warnings))
    add_items(analysis)
    if task.scales and entry.voters:
        add_ranking(analysis)
    elif not entry.voters:
        analysis.summary["best"] = (
            "This task has no panel, so there is no ranking. `judges run` or `judges import` adds one."
        )
    add_agreement(analysis)
    if task.scales:
        for add in (add_scale_use, add_people, add_baselines, add_members):
            add(analysis)
    add_usage(analysis, study)
    if task.name == LABEL_CHECK:
        classes = dict(analysis.frames["items"].select("item_id", next(iter(task.dimensions))).rows())
        analysis.frames |= suspects(study, study.manifest.exams, stored_questions(study, LABEL_CHECK), classes)
    _add_findings(analysis, stored_findings(study, task.name))
    _add_panel_warnings(analysis)
    return analysis


def _add_findings(analysis: Analysis, findings: pl.DataFrame) -> None:
    analysis.frames["findings"] = findings
    ours = findings.filter(
        pl.col("judge").is_in(analysis.ratings.entry.voters), pl.col("outcome").is_in([*GATED, "pass"])
    )
    failed = (
        ours.filter(outcome="fail")
        .group_by("judge", maintain_order=True)
        .agg(pl.col("audit").unique(maintain_order=True))
    )
    if len(failed):
        said = (
            "Audits failed: "
            + some([f"{judge} ({', '.join(audits)})" for judge, audits in failed.rows()], 3, "; ")
            + "."
        )
    elif len(ours):
        said = (
            f"No audit failed: {len(ours.filter(outcome='pass'))} of {len(ours)} tests passed, for"
            f" {ours['judge'].n_unique()} of the panel's {len(analysis.ratings.entry.voters)}."
        )
    else:
        said = "No bias audit of the panel has a result yet."
    analysis.summary["audit"] = said


def _add_panel_warnings(analysis: Analysis) -> None:
    ratings = analysis.ratings
    seats = {label: seat for label, seat in ratings.entry.members().items() if seat.judge.role != "human"}
    analysis.warnings += family_warnings({label: seat.judge for label, seat in seats.items()}, ratings.families)
    served: dict[str, dict[str, str]] = {}
    for label, seat in seats.items():
        for name in seat.served:
            served.setdefault(name, {})[seat.judge.model] = label
        if len(set(seat.served) - set(seat.judge.aliases) - {seat.judge.model}) > 1:
            analysis.warnings.append(
                f"{label} was served under several names ({some(seat.served)}). If its weights changed, change its"
                " `revision`."
            )
    for name, labels in served.items():
        if len(labels) > 1:
            analysis.warnings.append(
                f"{some(list(labels.values()), 5, ' and ')} are one model: the server answered each as {name}. Give"
                " each its own server."
            )
    if ratings.entry.voters and all(_SMALL.search(label) for label in ratings.entry.voters):
        analysis.warnings.append(
            "Models this small are for trying the tool: they tell good text from spoiled text, and cannot rank real"
            " systems. For real work, run `judges init`, list larger models in panel.yaml, and try them with `judges"
            " check`."
        )


def result_files(analysis: Analysis) -> dict[PurePosixPath, bytes | None]:
    name = analysis.ratings.task.name
    return {
        PurePosixPath("results", f"{name}_{kind}{suffix}"): table_bytes(analysis.frames.get(kind), suffix)
        for kind in _TASK_FILES
        for suffix in ((".csv", ".md", ".tex") if kind == "ranking" else (".csv",))
    } | {layout.findings(name): table_bytes(analysis.frames["findings"] if len(analysis.frames["findings"]) else None)}


def write_exam_results(study: Study, benchmark: str, frames: Mapping[str, pl.DataFrame]) -> None:
    for kind, frame in frames.items():
        write_table(study.root / "results" / f"{benchmark}_{kind}.csv", frame)
