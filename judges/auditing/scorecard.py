"""Audit findings as a frame, and arranged for reading: each audit's worst one, and the items that show it best."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from judges.auditing.evidence import Evidence
from judges.auditing.finding import NOTHING_TO_DO, Finding, Outcome
from judges.auditing.kinds import BUILT_IN
from judges.auditing.tables import FINDINGS
from judges.common.text import squeeze
from judges.spec.record import ScoreRecord
from judges.spec.task import OVERALL, Task
from judges.spec.verdict import Verdict
from judges.study.ratings import current_records
from judges.study.store import Store

_BLOCK_START = 120  # characters of each block that an example of another order shows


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
        where = f" on {', '.join(dimensions)}" if len(dimensions) < len(of_audit) else ""
        yield worst | {"dimensions": dimensions, "where": where}


def examples(store: Store, evidence: Evidence, findings: Sequence[Finding]) -> Iterator[dict[str, str | None]]:
    """What one judge saw and said, before the alteration and after it. A part that stayed the same is left empty."""
    worst = {(note["audit"], note["dimension"]) for note in notes(findings_frame(findings))}
    shown = [
        (finding, item_id)
        for finding in findings
        if finding.measured.variant and (finding.audit, finding.dimension) in worst
        for item_id in finding.measured.telling or finding.measured.moved_most
    ]
    if not shown:
        return
    ratings, ids = evidence.ratings, {item_id for _, item_id in shown}
    plain = {each.item_id: each for each in current_records(store, ratings.judges[evidence.label], ratings.items, ids)}
    for finding, item_id in shown:
        variants = finding.measured.baseline, finding.measured.variant
        before, after = (_side(evidence, plain, variant, finding.dimension, item_id) for variant in variants)
        tasks = [evidence.altered[variant].variant.shown if variant else ratings.task for variant in variants]
        before["order"], after["order"] = _orders(tasks, ratings.items.fields(item_id))
        row: dict[str, str | None] = {"judge": finding.judge, "audit": finding.audit}
        row |= {"dimension": finding.dimension, "item_id": item_id}
        for part in before:
            if part in ("answer", "reason") or before[part] != after[part]:
                row |= {f"{part}_before": before[part] or None, f"{part}_after": after[part] or None}
        yield row


def _side(
    evidence: Evidence, plain: Mapping[str, ScoreRecord], variant: str | None, dimension: str, item_id: str
) -> dict[str, str]:
    ratings = evidence.ratings
    task, fields, records = ratings.task, ratings.items.fields(item_id), plain
    if variant:
        altered = evidence.altered[variant]
        task, fields, records = altered.variant.shown, altered.variant.fields(item_id), altered.records
    verdict = records[item_id].verdict(ratings.task) if item_id in records else Verdict({})
    if dimension not in task.unordered:
        score = evidence.column(dimension, variant)[ratings.row[item_id]]
        answer = "" if np.isnan(score) else f"{round(score, 2):zg}"
    else:
        given = verdict.answers.get(dimension)
        answer = "" if given is None else str(task.dimensions[dimension].as_written(given))
    reason = verdict.reasons.get(dimension, "")
    if dimension == OVERALL:
        reason = " ".join(f"({name}) {text}" for name, text in verdict.reasons.items() if text)
    return {"answer": answer, "text": fields[task.judged], "reason": reason}


def _orders(tasks: Sequence[Task], fields: Mapping[str, str]) -> list[str]:
    """For each of two forms of a task, the blocks and the rubric in its order, as far as the two differ in them."""
    parts = [_blocks(task, fields) for task in tasks], list(map(_rubric, tasks))
    return ["\n".join(part[side] for part in parts if part[0] != part[1]) for side in (0, 1)]


def _blocks(task: Task, fields: Mapping[str, str]) -> str:
    shown = [(block.heading, text) for block in task.blocks if (text := squeeze(fields.get(block.field, "")))]
    starts = (f"{heading}: {text[:_BLOCK_START]}{'…' if len(text) > _BLOCK_START else ''}" for heading, text in shown)
    return "\n".join([f"Blocks: {', '.join(heading for heading, _ in shown)}.", *starts])


def _rubric(task: Task) -> str:
    questions = (f"{name} {dimension.describe()}" for name, dimension in task.dimensions.items())
    return "\n".join([f"Dimensions: {', '.join(task.dimensions)}.", *questions])
