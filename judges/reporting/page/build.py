"""Putting the page together."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from judges.reporting.agreement import readings
from judges.reporting.analysis import Analysis
from judges.reporting.columns import columns_shown
from judges.reporting.page.browser import browser_data
from judges.reporting.page.charts import draw, inline
from judges.reporting.scorecard import notes, scorecard_rows
from judges.study.disk import replace_file
from judges.study.folder import Study

ITEM_BYTES = 11_000_000
MAX_TABLE_ROWS = 300
_HERE = Path(__file__).parent


def _table(
    frame: pl.DataFrame | None, *columns: str, digits: int = 2, most: int = MAX_TABLE_ROWS, **equal: object
) -> dict[str, Any] | None:
    if frame is None or frame.is_empty() or (frame := frame.filter(**equal) if equal else frame).is_empty():
        return None
    return {"columns": columns_shown(frame.head(most), columns, digits), "more": max(len(frame) - most, 0)}


def _agreement(analysis: Analysis) -> pl.DataFrame | None:
    """A row per dimension, and a column per statistic with its interval."""
    names = {
        "krippendorff_alpha": "alpha",
        "weighted_kappa": "kappa",
        "gwet_ac2": "AC2",
        "exact_agreement": "exact",
        "within_one_agreement": "within one",
    }
    rows: dict[str, dict[str, str]] = {}
    for row in analysis.frames["agreement"].to_dicts() if len(analysis.comparable) > 1 else ():
        if not row["n"]:
            continue
        form = ".0%" if row["statistic"].endswith("agreement") else "z.2f"
        cell = row["reason"] if row["value"] is None else f"{row['value']:{form}}"
        cell += f" ({row['ci_low']:{form}} to {row['ci_high']:{form}})" if row["ci_low"] is not None else ""
        rows.setdefault(row["dimension"], {"dimension": row["dimension"]})[names[row["statistic"]]] = cell
    return pl.DataFrame(list(rows.values())) if rows else None


def _task(study: Study, analysis: Analysis, number: int, room: int) -> dict[str, Any]:
    name, charts = analysis.ratings.task.name, draw(analysis)
    for kind in ("ranking", "scale_use", "corrected"):
        path = study.root / "results" / f"{name}_{kind}.svg"
        replace_file(path, charts[kind].encode()) if kind in charts else path.unlink(missing_ok=True)
    data, held = browser_data(study, analysis, room)
    findings = analysis.frames["findings"].group_by("judge", maintain_order=True)
    return {
        "name": name,
        "key": f"task{number}",
        "analysis": analysis,
        "frames": analysis.frames,
        "charts": {kind: Markup(inline(svg, f"{kind}{number}")) for kind, svg in charts.items()},
        "agreement": _agreement(analysis),
        "readings": readings(analysis.frames["diagnosis"]) if len(analysis.frames.get("diagnosis", ())) else None,
        "scorecards": [(judge, scorecard_rows(rows), list(notes(rows))) for (judge,), rows in findings],
        "data": Markup(data),
        "held": held,
    }


def write_page(study: Study, analyses: Sequence[Analysis], exams: Mapping[str, Mapping[str, pl.DataFrame]]) -> None:
    templates = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["code"] = lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))
    script = (_HERE / "report.js").read_text(encoding="utf-8")
    page = templates.get_template("report.html").render(
        study=study.root.resolve().name,
        tasks=[_task(study, analysis, n, ITEM_BYTES // len(analyses)) for n, analysis in enumerate(analyses)],
        exams=exams,
        rows=_table,
        style=Markup((_HERE / "report.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    replace_file(study.root / "report.html", page.encode(errors="replace"))
