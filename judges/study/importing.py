"""Storing scores that were made elsewhere."""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from judges.reading.scores import Scored
from judges.spec.errors import count, log
from judges.spec.items import Items
from judges.spec.judge import Judge
from judges.spec.task import Task
from judges.spec.verdict import stored_scores
from judges.study.disk import read_objects, replace_file
from judges.study.folder import Study
from judges.study.manifest import Member
from judges.study.records import fingerprint, now


def store_scores(study: Study, items: Items, label: str, judge: Judge, scores: Mapping[str, Scored]) -> None:
    """Add a judge's scores. Earlier ones for the same items move aside, and the others stay."""
    task = items.task
    entry = study.entry(task.name)
    path = study.seat_path(task.name, label, judge)
    earlier = entry.judges[label].files if label in entry.judges else []
    records = {r["item_id"]: r for file in earlier for r in read_objects(study.root / file) if r.get("scores")}
    if replaced := records.keys() & scores.keys():
        log.warning(
            "%s: %s are replaced, and move to superseded/. For another judge or rater, pass another --name.",
            label,
            count(len(replaced), "earlier record"),
        )
    for item_id, scored in scores.items():
        records[item_id] = {
            "item_id": item_id,
            "judge_model": label,
            "task": task.name,
            "scores": stored_scores(task, scored.verdict),
            **scored.usage,
            "timestamp": now(),
            "error": None,
            "generator_model": items[item_id].system,
            "expected_scores": scored.verdict.expected,
            "fingerprint": fingerprint(None, items[item_id].digest) if items[item_id].whole else None,
        }
    study.file(path).set_aside(lambda record: path in earlier and record.get("item_id") not in replaced)
    replace_file(study.root / path, _lines(task, list(records.values())))
    for file in set(earlier) - {path}:
        study.file(file).set_aside(lambda _: False)
    entry.judges[label] = Member(judge=judge, files=[path])


def _lines(task: Task, records: list[dict[str, Any]]) -> Iterator[bytes]:
    """Readers take a column's type from the first rows: the fullest go first, and one fraction makes all floats."""
    cells = [
        (record["scores"][name], "score") if isinstance(record["scores"].get(name), dict) else (record["scores"], name)
        for record in records
        for name in task.scales
    ]
    if any(isinstance(holder.get(key), float) for holder, key in cells):
        for holder, key in cells:
            holder[key] = None if holder.get(key) is None else float(holder[key])
    lines = (orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
    yield from sorted(lines, key=lambda line: line.count(b":null"))
