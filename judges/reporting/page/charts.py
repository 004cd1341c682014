"""The report's charts, as SVG. Names stand above their marks, so a chart stays readable on a phone."""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from judges.common.errors import printable
from judges.common.text import squeeze
from judges.reporting.analysis import Analysis
from judges.scores.agreement import score_shares
from judges.spec.task import OVERALL
from judges.study.ratings import Ratings

MAX_ROWS = 25
INK = "#1b2430"
MUTED = "#5d6877"
RULE = "#dde2e9"
ACCENT = "#1f63b5"
_THEMED = {INK: "var(--ink)", MUTED: "var(--muted)", RULE: "var(--rule)", ACCENT: "var(--accent)"}
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "judges",
    "text.parse_math": False,
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "xtick.color": MUTED,
}
_DRAWING = threading.Lock()


@contextmanager
def _styled() -> Iterator[None]:
    """matplotlib's settings and the warning filters are global, so threads take turns to change and restore them.

    The warnings are about glyphs that matplotlib's font lacks, which are the viewer's to draw.
    """
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        yield


def _axes(rows: int, height: float, label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.8, 0.6 + height * rows), layout="constrained")
    axes = figure.subplots()
    axes.set(yticks=[], xlabel=label)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure, axes


def _name(axes: Axes, y: float, left: str, right: str) -> None:
    text = printable(squeeze(left))
    place = axes.get_yaxis_transform()
    axes.text(0, y, text if len(text) <= 44 else f"{text[:20]}…{text[-23:]}", transform=place, va="bottom")
    axes.text(1, y, right, transform=place, va="bottom", ha="right", color=MUTED)


def _svg(figure: Figure) -> str:
    out = io.StringIO()
    figure.savefig(out, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return out.getvalue()


def intervals(rows: Sequence[dict[str, Any]], value: str, label: str) -> str:
    """A dot and its interval for each system."""
    rows = rows[:MAX_ROWS]
    with _styled():
        figure, axes = _axes(len(rows), 0.4, label)
        for n, row in enumerate(rows):
            axes.axhline(-n, color=RULE, linewidth=0.8)
            if row["ci_low"] is not None:
                axes.plot(
                    [row["ci_low"], row["ci_high"]], [-n, -n], color=ACCENT, linewidth=2.5, solid_capstyle="round"
                )
            axes.plot(row[value], -n, "o", color=ACCENT, markersize=7)
            figure_shown = f"{row[value]:.2f}"
            if "rank" in row and row["rank"] is None:
                figure_shown += ", not ranked"
            _name(axes, 0.14 - n, row["system"], figure_shown)
        axes.set_ylim(0.6 - len(rows), 0.7)
        return _svg(figure)


def scale_use(ratings: Ratings) -> str | None:
    """How often each judge gives each point of the scale, over all dimensions."""
    rows = list(score_shares(ratings).items())[:MAX_ROWS]
    if not rows:
        return None
    low, high = ratings.task.scale
    points = np.arange(low, high + 1)
    tallest = max(shares.max() for _, shares in rows)
    with _styled():
        figure, axes = _axes(len(rows), 0.62, "score given, all dimensions")
        for n, (label, shares) in enumerate(rows):
            axes.axhline(-n, color=RULE, linewidth=0.8)
            axes.bar(points, 0.52 * shares / tallest, bottom=-n, width=0.7, color=ACCENT)
            _name(axes, 0.6 - n, label, ratings.judges[label].judge.role)
        axes.set(
            xlim=(low - 0.5, high + 0.5), ylim=(0.95 - len(rows), 0.9), xticks=points[:: max(1, len(points) // 10)]
        )
        return _svg(figure)


def draw(analysis: Analysis) -> dict[str, str]:
    """Each chart that the analysis has data for, by name."""
    ratings = analysis.answers
    frames = analysis.frames
    low, high = ratings.task.scale
    label = f"mean score on {low} to {high}, with 95% interval"
    charts = {}
    if "ranking" in frames and (ranked := frames["ranking"].drop_nulls("score").to_dicts()):
        charts["ranking"] = intervals(ranked, "score", label)
    if len(frames.get("corrected", ())) and (rows := frames["corrected"].filter(dimension=OVERALL).to_dicts()):
        charts["corrected"] = intervals(rows, "estimate", f"people's {label}")
    if len(frames.get("strengths", ())) and (rows := frames["strengths"].drop_nulls("strength").to_dicts()):
        charts["strengths"] = intervals(rows, "strength", "strength in pairs (log odds), with 95% interval")
    if used := scale_use(ratings):
        charts["scale_use"] = used
    return charts


def inline(svg: str, prefix: str) -> str:
    """A chart for the page: it takes the page's colours, and its ids clash with no other chart's."""

    def retag(match: re.Match[str]) -> str:
        tag = re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{prefix}-", match[0])
        return re.sub("|".join(_THEMED), lambda colour: _THEMED[colour[0]], tag)

    body = re.sub(r"<defs>\s*<style.*?</style>\s*</defs>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    return re.sub(r"<[^>]*>", retag, body)
