"""The items that show a finding best: what the judge saw and said, before the alteration and after it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from judges.auditing.evidence import Evidence
from judges.auditing.finding import Finding
from judges.auditing.scorecard import findings_frame, notes
from judges.spec.record import ScoreRecord
from judges.spec.task import OVERALL, Task
from judges.spec.verdict import Verdict
from judges.study.ratings import current_records
from judges.study.store import Store


def examples(store: Store, evidence: Evidence, findings: Sequence[Finding]) -> Iterator[dict[str, str | None]]:
    """Those of each audit's worst finding, for one judge. A part that is the same on both sides is left empty."""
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
        before = _side(evidence, plain, finding.measured.baseline, finding.dimension, item_id)
        after = _side(evidence, plain, finding.measured.variant, finding.dimension, item_id)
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
    return {"answer": answer, "text": fields[task.judged], "order": _order(task, fields), "reason": reason}


def _order(task: Task, fields: dict[str, str]) -> str:
    blocks = [block.heading for block in task.blocks if fields.get(block.field, "").strip()]
    return f"Blocks: {', '.join(blocks)}. Dimensions: {', '.join(task.dimensions)}."
