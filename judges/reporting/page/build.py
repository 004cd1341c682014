"""Putting the page together."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from judges.analysis.agreement import ALPHA
from judges.analysis.task import Analysis
from judges.reporting.columns import columns_shown, shown
from judges.reporting.page.browser import browser_data
from judges.reporting.page.charts import CHARTS, draw, inline
from judges.reporting.results import describe
from judges.reporting.scorecard import notes, scorecard_rows
from judges.spec.options import naming_flags
from judges.study.folder import Study

ITEM_BYTES = 11_000_000
MAX_TABLE_ROWS = 300
_HERE = Path(__file__).parent
_STATISTICS = {
    ALPHA: "alpha",
    "weighted_kappa": "kappa",
    "gwet_ac2": "AC2",
    "exact_agreement": "exact",
    "within_one_agreement": "within one",
}


def page_files(
    study: Study, analyses: Sequence[Analysis], exams: Mapping[str, Mapping[str, pl.DataFrame]]
) -> dict[PurePosixPath, bytes | None]:
    """The page, and each of its charts as a file of its own."""
    files: dict[PurePosixPath, bytes | None] = {}
    tasks = []
    for number, analysis in enumerate(analyses):
        charts = draw(analysis)
        for kind in CHARTS:
            path = PurePosixPath("results", f"{analysis.answers.ratings.task.name}_{kind}.svg")
            files[path] = charts[kind].encode() if kind in charts else None
        with naming_flags():
            tasks.append(_task(study, analysis, charts, number, ITEM_BYTES // len(analyses)))
    templates = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["code"] = _with_code
    script = (_HERE / "report.js").read_text(encoding="utf-8")
    page = templates.get_template("report.html").render(
        study=study.root.resolve().name,
        tasks=tasks,
        exams=exams,
        rows=_table,
        style=Markup((_HERE / "report.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    files[PurePosixPath("report.html")] = page.encode(errors="replace")
    return files


def _with_code(text: str) -> Markup:
    """Escaped text, with what stands between backquotes set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _task(study: Study, analysis: Analysis, charts: Mapping[str, str], number: int, room: int) -> dict[str, Any]:
    """What task.html shows."""
    described = describe(analysis)
    frames = described.frames
    data, held = browser_data(study, analysis.answers, room)
    findings = frames["findings"].group_by("judge", maintain_order=True)
    return {
        "name": analysis.answers.ratings.task.name,
        "key": f"task{number}",
        "answers": analysis.answers,
        "compared": analysis.comparison is not None,
        "summary": described.summary,
        "warnings": described.warnings,
        "frames": frames,
        "charts": {kind: Markup(inline(svg, f"{kind}{number}")) for kind, svg in charts.items()},
        "agreement": _agreement(frames["agreement"]),
        "readings": _readings(frames.get("diagnosis")),
        "scorecards": [(judge, scorecard_rows(rows), list(notes(rows))) for (judge,), rows in findings],
        "data": Markup(data),
        "held": held,
    }


def _table(
    frame: pl.DataFrame | None, *columns: str, digits: int = 2, most: int = MAX_TABLE_ROWS, **equal: object
) -> dict[str, Any] | None:
    """The rows whose columns are `equal` to these values, for the macro `table`. None if there are none."""
    if frame is None or frame.is_empty():
        return None
    if equal:
        frame = frame.filter(**equal)
    if frame.is_empty():
        return None
    return {"columns": columns_shown(frame.head(most), columns, digits), "more": max(len(frame) - most, 0)}


def _agreement(agreement: pl.DataFrame) -> pl.DataFrame | None:
    """A row per dimension, and a column per statistic with its interval."""
    rows: dict[str, dict[str, str]] = {}
    for row in agreement.filter(pl.col("n") > 0).to_dicts():
        form = ".0%" if row["statistic"].endswith("agreement") else "z.2f"
        cell = row["reason"] if row["value"] is None else f"{row['value']:{form}}"
        if row["ci_low"] is not None:
            cell += f" ({row['ci_low']:{form}} to {row['ci_high']:{form}})"
        cells = rows.setdefault(row["dimension"], {"dimension": row["dimension"]})
        cells[_STATISTICS[row["statistic"]]] = cell
        if row["statistic"] == ALPHA:
            cells["alpha_within"] = shown(row["alpha_within"], 2)
    return pl.DataFrame(list(rows.values())) if rows else None


def _readings(diagnosis: pl.DataFrame | None) -> pl.DataFrame | None:
    """Each reading once, with the dimensions that it holds for."""
    if diagnosis is None or diagnosis.is_empty():
        return None
    joined = diagnosis.group_by("reading", maintain_order=True).agg(dimensions=pl.col("dimension").str.join(", "))
    return joined.select("dimensions", "reading")
