"""Audit findings as a frame, and arranged for reading."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from judges.auditing.finding import NOTHING_TO_DO, Finding, Outcome
from judges.auditing.kinds import BUILT_IN
from judges.auditing.tables import FINDINGS


def findings_frame(findings: Iterable[Finding]) -> pl.DataFrame:
    return FINDINGS.frame(finding.row() for finding in findings)


def _beside(row: dict[str, Any]) -> str:
    """A finding's further figures, as one phrase."""
    phrases = [*dict.fromkeys(phrase for audit in BUILT_IN for phrase in audit.phrases)]
    if row["outcome"] == Outcome.REPORTED:
        phrases.append("exact match {exact_match:.0%}")
    phrases.append("{flipped:.0%} flip; in a re-run, {rerun_flipped:.0%}")
    if row["no_room"]:
        phrases.append("{no_room:,} had no room to move")
    figures = {name: figure for name, figure in row.items() if figure is not None}
    filled = []
    for phrase in phrases:
        with suppress(KeyError):
            filled.append(phrase.format_map(figures))
    return "; ".join(filled)


def scorecard_rows(findings: pl.DataFrame) -> pl.DataFrame:
    """One judge's findings, with their further figures as one phrase. An audit with no figure at all takes one row."""
    rows = findings.with_columns(
        beside=pl.Series([_beside(row) for row in findings.to_dicts()], dtype=pl.String),
        failed_calls=pl.col("failed_calls").replace(0, None),
        n=pl.col("n").replace(0, None),
    )
    empty = (pl.col("outcome") == Outcome.NOT_TESTABLE.value) & (pl.col("beside") == "")
    return rows.filter(~empty.all().over("audit") | pl.col("audit").is_first_distinct())


def _urgency(row: dict[str, Any]) -> tuple[int, int, bool]:
    something_to_do = not row["advice"].startswith(NOTHING_TO_DO)
    return Outcome(row["outcome"]).severity, row["sample_needed"] or 0, something_to_do


def notes(findings: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """For each audit of one judge, its worst finding. `where` names the dimensions, if that outcome is not on all."""
    for _, of_audit in findings.group_by("audit", maintain_order=True):
        worst = max(of_audit.to_dicts(), key=_urgency)
        dimensions = of_audit.filter(outcome=worst["outcome"])["dimension"].to_list()
        worst["dimensions"] = dimensions
        worst["where"] = f" on {', '.join(dimensions)}" if len(dimensions) < len(of_audit) else ""
        yield worst
