"""The items that show a finding best: what the judge saw and said, before the alteration and after it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from judges.auditing.evidence import Evidence
from judges.auditing.finding import Finding
from judges.spec.record import ScoreRecord
from judges.spec.task import OVERALL, Task
from judges.spec.verdict import Verdict
from judges.study.ratings import current_records
from judges.study.store import Store

_Verdicts = dict[str | None, dict[str, Verdict]]  # by variant, which is None for the plain scores, and by item


def examples(store: Store, evidence: Evidence, findings: Sequence[Finding]) -> Iterator[dict[str, str | None]]:
    """Rows of the frame `examples`, for one judge. A part that is the same on both sides is left empty."""
    shown = [(finding, item_id) for finding in findings for item_id in _ids(finding)]
    verdicts = _verdicts(store, evidence, {item_id for _, item_id in shown}) if shown else {}
    for finding, item_id in shown:
        before = _side(evidence, verdicts, finding.measured.baseline, finding.dimension, item_id)
        after = _side(evidence, verdicts, finding.measured.variant, finding.dimension, item_id)
        row: dict[str, str | None] = {"judge": finding.judge, "audit": finding.audit}
        row |= {"dimension": finding.dimension, "item_id": item_id}
        for part in before:
            if part in ("answer", "reason") or before[part] != after[part]:
                row |= {f"{part}_before": before[part] or None, f"{part}_after": after[part] or None}
        yield row


def _ids(finding: Finding) -> list[str]:
    measured = finding.measured
    return (measured.telling or measured.moved_most) if measured.variant else []


def _verdicts(store: Store, evidence: Evidence, ids: set[str]) -> _Verdicts:
    ratings = evidence.ratings
    records: dict[str | None, Iterable[ScoreRecord]] = {
        None: current_records(store, ratings.judges[evidence.label], ratings.items, ids)
    }
    for name, altered in evidence.altered.items():
        records[name] = altered.records.values()
    return {
        variant: {record.item_id: record.verdict(ratings.task) for record in own if record.item_id in ids}
        for variant, own in records.items()
    }


def _side(evidence: Evidence, verdicts: _Verdicts, variant: str | None, dimension: str, item_id: str) -> dict[str, str]:
    ratings = evidence.ratings
    task, fields = ratings.task, ratings.items.fields(item_id)
    if variant:
        task, fields = evidence.altered[variant].variant.shown, evidence.altered[variant].variant.fields(item_id)
    verdict = verdicts[variant].get(item_id, Verdict({}))
    if dimension not in task.unordered:
        score = evidence.column(dimension, variant)[ratings.row[item_id]]
        answer = "" if np.isnan(score) else f"{round(score, 2):zg}"
    else:
        given = verdict.answers.get(dimension)
        answer = "" if given is None else str(task.dimensions[dimension].as_written(given))
    reason = verdict.reasons.get(dimension, "")
    if dimension == OVERALL:
        reason = " ".join(f"({name}) {text}" for name, text in verdict.reasons.items() if text)
    return {"answer": answer, "text": fields[task.judged], "order": _order(task, fields), "reason": reason}


def _order(task: Task, fields: dict[str, str]) -> str:
    blocks = [block.heading for block in task.blocks if fields.get(block.field, "").strip()]
    return f"Blocks: {', '.join(blocks)}. Dimensions: {', '.join(task.dimensions)}."
