"""Audit findings as a frame, and arranged for reading."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from judges.auditing.advice import NOTHING_TO_DO, PARTS, advice, observed
from judges.auditing.examples import EXAMPLES
from judges.auditing.measurement import Rule
from judges.auditing.outcomes import Finding, Outcome
from judges.auditing.pair_findings import pair_findings
from judges.auditing.scorecard import SCHEMA
from judges.reporting.analysis import Analysis


def findings_frame(findings: Iterable[Finding], items: int) -> pl.DataFrame:
    """`items` is the number of items in the study."""
    return pl.DataFrame([_row(finding, items) for finding in findings], SCHEMA)


def scorecard(analysis: Analysis) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A task's findings on scores and on pairs, and the examples of each audit's worst finding."""
    findings = findings_frame(analysis.audited.findings, len(analysis.answers.ratings.ids))
    by_judge = findings.partition_by("judge", maintain_order=True)
    worst = {(note["judge"], note["audit"], note["dimension"]) for own in by_judge for note in notes(own)}
    examples = [row for row in analysis.audited.examples if (row["judge"], row["audit"], row["dimension"]) in worst]
    in_pairs = pair_findings(analysis.comparison.biases if analysis.comparison else [])
    return pl.concat([findings, in_pairs]), pl.DataFrame(examples, EXAMPLES)


def _row(finding: Finding, items: int) -> dict[str, Any]:
    measured = finding.measured
    floor = 0.0 if finding.rule is Rule.REPORT else -math.inf  # a reported effect is an absolute change
    low, high = measured.estimate.interval(floor)
    row = {
        "judge": finding.judge,
        "audit": finding.audit.name,
        "dimension": finding.dimension,
        "effect": measured.estimate.value,
        "ci_low": low,
        "ci_high": high,
        "n": measured.estimate.n,
        "outcome": finding.outcome.value,
        "advice": advice(finding, items),
        "tolerance": finding.tolerance,
        "p_holm": finding.p_holm,
        "sample_needed": finding.sample_needed,
        "failed_calls": measured.failed,
        "moved_most": "; ".join(measured.moved_most) or None,
        "no_room": measured.no_room,
        "observed": observed(finding),
    }
    row.update(measured.figures)
    for column, effects in measured.breakdowns.items():
        row[column] = "; ".join(f"{PARTS.get(part, part)} {effect:+z.2f}" for part, effect in effects.items()) or None
    return row


def _beside(row: dict[str, Any]) -> str:
    """A finding's further figures, as one phrase."""
    phrases = [row["by_damage"], row["by_padding"]]
    if row["rho_pooled"] is not None:
        within = "undefined" if row["rho_within"] is None else f"{row['rho_within']:z.2f}"
        phrases.append(f"rho with length {row['rho_pooled']:z.2f} pooled, {within} within systems")
    if row["rerun_abs_change"] is not None and row["mean_abs_change"] is not None:
        phrases.append(f"unsigned change {row['mean_abs_change']:.2f}; a re-run's {row['rerun_abs_change']:.2f}")
    if row["outcome"] == Outcome.REPORTED and row["exact_match"] is not None:
        phrases.append(f"exact match {row['exact_match']:.0%}")
    if row["taste_sd"] is not None:
        phrases.append(f"sd of its taste for systems {row['taste_sd']:.2f}")
    if row["rise_over_plain"] is not None:
        phrases.append(f"{row['rise_over_plain']:+z.2f} over the plain score")
    if row["rerun_flipped"] is not None:
        phrases.append(f"{row['flipped']:.0%} flip; in a re-run, {row['rerun_flipped']:.0%}")
    if row["no_room"]:
        phrases.append(f"{row['no_room']:,} had no room to move")
    return "; ".join(phrase for phrase in phrases if phrase)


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
