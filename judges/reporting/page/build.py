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

from judges.exams.sentences import best_in_exam, exam_sentences
from judges.output.columns import shown
from judges.output.latex import ranking_table
from judges.reporting.analysis import Analysis
from judges.reporting.page.audits import scorecards
from judges.reporting.page.charts import draw, inline
from judges.reporting.page.items import item_listing, with_splits
from judges.reporting.page.links import Links, file_link
from judges.reporting.page.pairs import pair_listing
from judges.reporting.page.questions import doubtful
from judges.reporting.page.tables import Tables
from judges.reporting.results import describe
from judges.scores.agreement import ALPHA
from judges.spec.options import naming_flags
from judges.study import layout
from judges.study.folder import Study

ITEM_BYTES = 11_000_000  # for the items, pairs and questions of all tasks and exams
_HERE = Path(__file__).parent
_SCRIPTS = ("address", "text", "entry", "list", "tables", "page")
_MEAN = "The system's mean answer, which like its score allows for any prompts that it lacks, to: {}"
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
    room = ITEM_BYTES // (len(analyses) + len(exams))
    articles = []
    with naming_flags():
        for analysis in analyses:
            charts = draw(analysis)
            for kind in layout.CHARTS:
                path = PurePosixPath("results", f"{analysis.answers.ratings.task.name}_{kind}.svg")
                files[path] = charts[kind].encode() if kind in charts else None
            articles.append(_task(study, analysis, charts, room))
        articles += [_exam(study, name, frames, room) for name, frames in exams.items()]
    files[layout.PAGE] = _page(study.root.resolve().name, articles).encode(errors="replace")
    return files


def _page(study: str, articles: Sequence[dict[str, Any]]) -> str:
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
    templates.filters["code"] = _with_code
    sources = [(_HERE / "scripts" / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS]
    script = "\n".join(['"use strict";', *sources])
    shared = {"study": study, "several": len(articles) > 1}
    return templates.get_template("report.html").render(
        shared,
        articles=articles,
        rendered=[
            Markup(templates.get_template(each["template"]).render(shared | each, sections={})) for each in articles
        ],
        style=Markup((_HERE / "templates" / "report.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _with_code(text: str) -> Markup:
    """Escaped text, with what stands between backquotes set as code. One inside a word is part of a user's name."""
    return Markup(re.sub(r"(?<!\w)`([^`]+)`(?!\w)", r"<code>\1</code>", str(escape(text))))


def _task(study: Study, analysis: Analysis, charts: Mapping[str, str], room: int) -> dict[str, Any]:
    """What task.html shows."""
    ratings, comparison = analysis.answers.ratings, analysis.comparison
    task = ratings.task
    described = describe(analysis)
    frames = described.frames
    cards = scorecards(frames["findings"], described.examples)
    linked = [item_id for card in cards for note in card.notes for item_id in note["ids"]]
    is_scored = bool(ratings.entry.judges) or not comparison
    room //= is_scored + bool(comparison) + ("suspects" in frames)
    suspects = frames.get("suspects", pl.DataFrame())
    means = {name: _MEAN.format(task.dimensions[name].question) for name in task.scales}
    return {
        "template": "task.html",
        "name": task.name,
        "title": task.name,
        "headline": " ".join(described.headline[:1]),
        "links": Links(task.name, with_splits(analysis.answers)),
        "rows": Tables(task.name, means),
        "answers": analysis.answers,
        "said": described.summary,
        "warnings": described.warnings,
        "frames": frames,
        "charts": {
            kind: {"svg": Markup(inline(svg, f"{task.name}-{kind}")), "file": file_link(svg, "image/svg+xml")}
            for kind, svg in charts.items()
        },
        "ranking_latex": analysis.ranking
        and ranking_table(frames["ranking"], frames["pairs"], task.scales, described.signature),
        "agreement": _agreement(frames["agreement"]),
        "readings": _readings(frames.get("diagnosis")),
        "scorecards": cards,
        "items": item_listing(study, analysis.answers, linked, room) if is_scored else None,
        "pairs": comparison and pair_listing(study, comparison.preferences, room),
        "doubtful": doubtful(study, task.name, list(study.manifest.exams), suspects, room),
    }


def _exam(study: Study, benchmark: str, frames: Mapping[str, pl.DataFrame], room: int) -> dict[str, Any]:
    """What exam.html shows. No task's name has a colon."""
    name = f"exam:{benchmark}"
    summary, warnings = exam_sentences(frames)
    best = best_in_exam(frames["exam"])
    return {
        "template": "exam.html",
        "name": name,
        "title": f"Exam: {benchmark}",
        "benchmark": benchmark,
        "headline": best,
        "links": Links(name),
        "rows": Tables(name, {}),
        "summary": summary,
        "warnings": dict.fromkeys(warnings, "accuracy"),
        "frames": frames,
        "doubtful": doubtful(study, benchmark, [benchmark], frames["suspects"], room),
    }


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
