"""Audit findings arranged for reading."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from judges.auditing.outcomes import GATED

_WORST_FIRST = ("fail", "uninformative", "inconclusive", "pass", "reported", "not_testable")


def _beside(row: dict[str, Any]) -> str:
    if row["rho_pooled"] is not None:
        within = "undefined" if row["rho_within"] is None else f"{row['rho_within']:z.2f}"
        return f"rho with length {row['rho_pooled']:z.2f} pooled, {within} within systems"
    if row["rerun_abs_change"] is not None and row["mean_abs_change"] is not None:
        return f"unsigned change {row['mean_abs_change']:.2f}; a re-run's {row['rerun_abs_change']:.2f}"
    if row["outcome"] == "reported" and row["exact_match"] is not None:
        return f"exact match {row['exact_match']:.0%}"
    return str(row["by_damage"] or "")


def scorecard_rows(findings: pl.DataFrame) -> pl.DataFrame:
    """One judge's findings, with their further figures as one phrase. An audit with no figure at all takes one row."""
    rows = findings.with_columns(
        beside=pl.Series([_beside(row) for row in findings.to_dicts()], dtype=pl.String),
        failed_calls=pl.col("failed_calls").replace(0, None),
        n=pl.col("n").replace(0, None),
    )
    empty = ((pl.col("outcome") == "not_testable") & (pl.col("beside") == "")).all().over("audit")
    return rows.filter(~empty | pl.col("audit").is_first_distinct())


def notes(findings: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """For each audit of one judge, its worst finding, and on which dimensions that outcome holds."""
    for _, group in findings.group_by("audit", maintain_order=True):
        worst = min(
            group.to_dicts(), key=lambda row: (_WORST_FIRST.index(row["outcome"]), -(row["sample_needed"] or 0))
        )
        same = group.filter(outcome=worst["outcome"])["dimension"].to_list()
        yield worst | {"where": f" on {', '.join(same)}" if len(same) < len(group) else ""}


def audit_summary(findings: pl.DataFrame, gate: bool) -> list[str]:
    """The sentences that close an audit. With `gate`, they say whether the gate passed."""
    blocked = findings.filter(pl.col("outcome").is_in(GATED))
    if len(blocked):
        opening = "Gate failed: " if gate else ""
        audits = pl.col("audit").unique(maintain_order=True)
        rows = blocked.group_by("judge", "outcome", maintain_order=True).agg(audits).rows()
        return [f"{opening}{judge} is '{outcome}' on {', '.join(names)}." for judge, outcome, names in rows]
    passed = len(findings.filter(outcome="pass"))
    if passed:
        opening = "Gate passed: " if gate else ""
        return [f"{opening}{passed} tests passed, and none failed."]
    return ["No test with a pass mark could be made."]
