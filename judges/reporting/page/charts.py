"""The report's charts, as SVG. Names stand above their marks, so a chart stays readable on a phone."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from judges.reporting.analysis import Analysis
from judges.spec.text import printable, squeeze
from judges.stats.arrays import present

MAX_ROWS = 25
INK, MUTED, RULE, ACCENT = "#1b2430", "#5d6877", "#dde2e9", "#1f63b5"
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
    with warnings.catch_warnings(action="ignore"):  # glyphs that matplotlib's font lacks are the viewer's to draw
        figure.savefig(
            out, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return out.getvalue()


def intervals(rows: Sequence[dict[str, Any]], value: str, label: str) -> str:
    """A dot and its interval for each system."""
    rows = rows[:MAX_ROWS]
    with matplotlib.rc_context(_STYLE):
        figure, axes = _axes(len(rows), 0.4, label)
        for n, row in enumerate(rows):
            axes.axhline(-n, color=RULE, linewidth=0.8)
            if row["ci_low"] is not None:
                axes.plot(
                    [row["ci_low"], row["ci_high"]], [-n, -n], color=ACCENT, linewidth=2.5, solid_capstyle="round"
                )
            axes.plot(row[value], -n, "o", color=ACCENT, markersize=7)
            _name(axes, 0.14 - n, row["system"], f"{row[value]:.2f}")
        axes.set_ylim(0.6 - len(rows), 0.7)
        return _svg(figure)


def scale_use(analysis: Analysis) -> str | None:
    """How often each judge gives each point of the scale, over all dimensions."""
    ratings, (low, high) = analysis.ratings, analysis.ratings.task.scale
    scales = [name in ratings.task.scales for name in ratings.task.dimensions]
    given = {label: ratings.scores[label][:, scales].ravel() for label in ratings.entry.members()}
    rows = [(label, scores[present(scores)]) for label, scores in given.items() if present(scores).any()][:MAX_ROWS]
    if not rows:
        return None
    points = np.arange(low, high + 1)
    shares = [
        np.bincount(np.floor(scores - low + 0.5).astype(int), minlength=len(points)) / len(scores) for _, scores in rows
    ]
    with matplotlib.rc_context(_STYLE):
        figure, axes = _axes(len(rows), 0.62, "score given, all dimensions")
        for n, ((label, _), share) in enumerate(zip(rows, shares, strict=True)):
            axes.axhline(-n, color=RULE, linewidth=0.8)
            axes.bar(points, 0.52 * share / np.max(shares), bottom=-n, width=0.7, color=ACCENT)
            _name(axes, 0.6 - n, label, ratings.entry.judges[label].judge.role)
        axes.set(
            xlim=(low - 0.5, high + 0.5), ylim=(0.95 - len(rows), 0.9), xticks=points[:: max(1, len(points) // 10)]
        )
        return _svg(figure)


def draw(analysis: Analysis) -> dict[str, str]:
    """Each chart that the analysis has data for, by name."""
    frames, charts = analysis.frames, {}
    label = "mean score on {} to {}, with 95% interval".format(*analysis.ratings.task.scale)
    if "ranking" in frames and (ranked := frames["ranking"].drop_nulls("score").to_dicts()):
        charts["ranking"] = intervals(ranked, "score", label)
    if len(frames.get("corrected", ())) and (rows := frames["corrected"].filter(dimension="overall").to_dicts()):
        charts["corrected"] = intervals(rows, "estimate", f"people's {label}")
    if used := scale_use(analysis):
        charts["scale_use"] = used
    return charts


def inline(svg: str, prefix: str) -> str:
    """A chart for the page: it takes the page's colours, and its ids clash with no other chart's."""

    def retag(match: re.Match[str]) -> str:
        tag = re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{prefix}-", match[0])
        return re.sub("|".join(_THEMED), lambda colour: _THEMED[colour[0]], tag)

    body = re.sub(r"<defs>\s*<style.*?</style>\s*</defs>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    return re.sub(r"<[^>]*>", retag, body)
