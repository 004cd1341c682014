"""How often the panel's choices and preferences are those of people or of a baseline, in a sentence."""

from collections.abc import Mapping

import polars as pl

from judges.scores.members import PANEL
from judges.spec.errors import count, some


def accuracy_sentence(frames: Mapping[str, pl.DataFrame]) -> str:
    """It is about the people where there are any, and else about the first baseline."""
    rows, whose = frames["accuracy"], "people"
    if rows.is_empty() and len(rows := frames["baseline_accuracy"]):
        whose = rows["baseline"][0]
        rows = rows.filter(baseline=whose)
    if rows.is_empty() or PANEL not in rows["judge"]:
        return ""
    figures = []
    for row in rows.filter(judge=PANEL).to_dicts():
        interval = "" if row["ci_low"] is None else f"; 95% interval {row['ci_low']:.2f} to {row['ci_high']:.2f}"
        figures.append(f"{row['accuracy']:.2f} on {row['dimension']} ({count(row['n'], 'answer')}{interval})")
    return f"Against {whose}, the panel's accuracy is {some(figures, 3)}."
