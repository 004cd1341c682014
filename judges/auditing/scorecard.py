"""The findings as a frame, and as the file that the study keeps."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from judges.auditing.alterations import Variant
from judges.auditing.audit import Audit
from judges.auditing.evidence import Altered, Evidence
from judges.auditing.outcomes import Finding
from judges.auditing.plan import Plan
from judges.spec.record import ScoreRecord
from judges.spec.text import unguard_cell
from judges.stats.arrays import Floats
from judges.study import layout
from judges.study.disk import read_objects
from judges.study.folder import Study
from judges.study.ratings import Ratings, numbers

SCHEMA: dict[str, type] = {
    **{"judge": str, "audit": str, "dimension": str, "effect": float, "ci_low": float, "ci_high": float, "n": int},
    **{"outcome": str, "advice": str, "tolerance": float, "p_holm": float, "sample_needed": int, "failed_calls": int},
    **dict.fromkeys(("exact_match", "mean_abs_change", "rerun_abs_change", "rho_pooled", "rho_within"), float),
    **{"by_damage": str, "moved_most": str},
}


def as_frame(findings: Iterable[Finding]) -> pl.DataFrame:
    rows = [
        {"judge": f.judge, "audit": f.audit.name, "dimension": f.dimension, "outcome": f.outcome, "advice": f.advice}
        | f.estimate.columns("effect", floor=0 if f.rule == "report" else -np.inf)
        | {"tolerance": f.tolerance, "failed_calls": f.failed}
        | f.beside
        for f in findings
    ]
    return pl.DataFrame(rows, SCHEMA)


def scorecard(
    study: Study, ratings: Ratings, labels: Iterable[str], audits: Sequence[Audit], plan: Plan | None, expected: bool
) -> pl.DataFrame:
    """The findings of these judges. An imported judge gets only the parts that need no call."""
    evidence = Evidence(ratings, expected)
    findings = []
    for label in labels:
        altered = {}
        if plan and not ratings.entry.judges[label].imported:
            for variant in plan.variants:
                scores = _variant_scores(study, ratings, label, variant, expected)
                altered[variant.name] = Altered(scores, variant.ids, variant.kinds)
        findings += evidence.findings(label, audits, altered)
    return as_frame(findings)


def _variant_scores(study: Study, ratings: Ratings, label: str, variant: Variant, expected: bool) -> Floats:
    path = study.root / layout.audit_records(ratings.task.name, variant.name, study.stem(label))
    asked = set(variant.ids)
    scores = np.full(ratings.scores[label].shape, np.nan)
    for record in map(ScoreRecord.model_validate, read_objects(path)):
        if record.item_id in asked:
            answers = record.expected_scores if expected else record.scores
            scores[ratings.row[record.item_id]] = numbers(ratings.task, answers)
    return scores


def stored_findings(study: Study, task: str) -> pl.DataFrame:
    """The stored findings that still describe the judges and items as they are."""
    path, seats = study.root / layout.findings(task), study.entry(task).judges
    rows = pl.read_csv(path, schema_overrides=pl.Schema(SCHEMA), glob=False).to_dicts() if path.exists() else []
    rows = [
        {key: unguard_cell(value) if isinstance(value, str) else value for key, value in row.items()} for row in rows
    ]
    return pl.DataFrame(
        [row for row in rows if row["judge"] in seats and row["audit"] in seats[row["judge"]].audits], SCHEMA
    )
