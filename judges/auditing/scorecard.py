"""An audit's records read back as findings, and the findings that a study keeps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from judges.auditing.alterations import Variant, as_seen_by
from judges.auditing.evidence import Altered, Evidence, StudyEvidence
from judges.auditing.examples import EXAMPLES
from judges.auditing.kinds.base import Audit
from judges.auditing.outcomes import Finding, find
from judges.auditing.plan import Plan
from judges.spec.record import ScoreRecord
from judges.spec.text import unguard_cell
from judges.study import layout
from judges.study.disk import read_objects
from judges.study.folder import Study
from judges.study.ratings import Ratings
from judges.study.score_file import numbers

SCHEMA: dict[str, type] = {
    "judge": str,
    "audit": str,
    "dimension": str,
    "effect": float,
    "ci_low": float,
    "ci_high": float,
    "n": int,
    "outcome": str,
    "advice": str,
    "tolerance": float,
    "p_holm": float,
    "sample_needed": int,
    "failed_calls": int,
    "exact_match": float,
    "mean_abs_change": float,
    "rerun_abs_change": float,
    "rho_pooled": float,
    "rho_within": float,
    "by_damage": str,
    "moved_most": str,
    "no_room": int,
    "by_padding": str,
    "unshared_length_effect": float,
    "taste_sd": float,
    "rise_over_plain": float,
    "flipped": float,
    "rerun_flipped": float,
    "share_shift": float,
    "observed": str,
}


def audit_findings(
    study: Study, ratings: Ratings, labels: Iterable[str], audits: Sequence[Audit], plan: Plan | None, expected: bool
) -> Iterator[tuple[Evidence, list[Finding]]]:
    """The findings of each of these judges. An imported judge gets only the parts that need no call."""
    shared = StudyEvidence(ratings, expected)
    for label in labels:
        altered = {}
        if plan and not ratings.entry.judges[label].imported:
            altered = {variant.name: _read(study, shared, label, variant) for variant in plan.variants}
        evidence = Evidence(shared, label, altered)
        yield evidence, find(evidence, audits)


def _read(study: Study, shared: StudyEvidence, label: str, variant: Variant) -> Altered:
    ratings = shared.ratings
    path = study.root / layout.audit_records(ratings.task.name, variant.name, study.stem(label))
    variant = as_seen_by(ratings.entry.judges[label].judge, variant, ratings.items.task)
    asked = set(variant.ids)
    answers = np.full(ratings.scores[label].shape, np.nan)
    expected = answers.copy()
    for record in map(ScoreRecord.model_validate, read_objects(path)):
        if record.item_id in asked:
            answers[ratings.row[record.item_id]] = numbers(ratings.task, record.scores)
            expected[ratings.row[record.item_id]] = numbers(ratings.task, record.expected_scores)
    return Altered(variant, expected if shared.expected else answers, answers)


def stored_findings(study: Study, task: str) -> pl.DataFrame:
    """The stored findings that still describe the judges and items as they are."""
    return _still_current(study, task, layout.findings(task), SCHEMA)


def stored_examples(study: Study, task: str) -> pl.DataFrame:
    return _still_current(study, task, layout.examples(task), EXAMPLES)


def _still_current(study: Study, task: str, file: PurePosixPath, schema: Mapping[str, type]) -> pl.DataFrame:
    path = study.root / file
    if not path.exists():
        return pl.DataFrame([], schema)
    judges = study.entry(task).judges
    current = []
    # An earlier release wrote fewer columns, which are read as empty.
    for stored in pl.read_csv(path, infer_schema=False, glob=False).to_dicts():
        row = {column: unguard_cell(cell) for column, cell in stored.items() if cell is not None}
        if row["judge"] in judges and row["audit"] in judges[row["judge"]].audits:
            current.append(row)
    return pl.DataFrame(current, dict.fromkeys(schema, str)).cast(pl.Schema(schema))
