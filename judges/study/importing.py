"""Scores that were made elsewhere, as the lines of a record file."""

from typing import Any

import orjson

from judges.importing.scores import Scored
from judges.items.items import Items
from judges.items.pairs import pair_digest
from judges.spec.record import PairRecord, ScoreRecord, now
from judges.spec.task import Task
from judges.spec.verdict import stored_scores
from judges.study.records import fingerprint

Keys = dict[str, Any]  # a record as it is stored, since a published one may have keys of its own that must be kept


def imported_record(items: Items, task: Task, label: str, item_id: str, scored: Scored) -> Keys:
    item = items[item_id]
    record = ScoreRecord(
        item_id=item_id,
        judge_model=label,
        task=items.task.name,
        scores=stored_scores(task, scored.verdict),
        generator_model=item.system,
        expected_scores=dict(scored.verdict.expected or {}) or None,
        timestamp=now(),
        fingerprint=fingerprint(None, item.digest) if item.whole else None,
    )
    return dict(orjson.loads(record.model_copy(update=scored.usage).line()))


def imported_preference(items: Items, label: str, record: PairRecord) -> PairRecord:
    shown = (record.first, record.second)
    has_texts = all(items[item_id].whole for item_id in shown)
    mark = fingerprint(None, pair_digest(items, shown)) if has_texts else None
    about = {"judge_model": label, "task": items.task.name, "timestamp": now(), "fingerprint": mark}
    return record.model_copy(update=about)


def imported_lines(task: Task, records: list[Keys]) -> list[bytes]:
    """Readers take a column's type from the first rows: the fullest go first, and one fraction makes all floats."""
    cells = []
    for record in records:
        for name in task.scales:
            nested = isinstance(record["scores"].get(name), dict)
            cells.append((record["scores"][name], "score") if nested else (record["scores"], name))
    if any(isinstance(holder.get(key), float) for holder, key in cells):
        for holder, key in cells:
            if isinstance(holder.get(key), int):
                holder[key] = float(holder[key])
    lines = (orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
    return sorted(lines, key=lambda line: line.count(b":null"))
