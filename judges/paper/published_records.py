"""A study's records as the paper's method takes them: a file is a judge, and nothing is trimmed or checked."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from statistics import median
from typing import Any

from judges.items.items import Items
from judges.spec.judge import VOTING
from judges.spec.verdict import unnest
from judges.study import layout
from judges.study.manifest import Member
from judges.study.published import published_rows
from judges.study.ratings import current_records
from judges.study.store import Store

RawRecord = dict[str, Any]  # a line of a file, unchecked
ByItem = dict[str, float]  # scores, by item id


def score(record: RawRecord, dimension: str, key: str = "scores") -> float | None:
    value = unnest((record.get(key) or {}).get(dimension))
    return float(value) if isinstance(value, int | float) else None


def audit_paths(root: Path, task: str, audit: str) -> Iterator[tuple[Path, str]]:
    """Each record file of an audit, and the name that the same judge's file of plain records would have."""
    for path in sorted((root / layout.audit_folder(task, audit)).glob(f"{task}_{audit}_*.jsonl")):
        yield path, path.name.replace(f"_{audit}_", "_", 1)


@dataclass(frozen=True)
class JudgeFile:
    path: Path
    records: list[RawRecord]

    @property
    def name(self) -> str:
        return str(self.records[0].get("judge_model", self.path.stem))

    def every(self, dimension: str) -> list[tuple[RawRecord, float]]:
        return [(r, value) for r in self.records if (value := score(r, dimension)) is not None]

    def last_scored(self, dimension: str) -> ByItem:
        """Where an id repeats, the last record that has the score."""
        return {record["item_id"]: value for record, value in self.every(dimension)}

    def last(self, dimension: str) -> ByItem:
        """Where an id repeats, the last record, even if that is an error."""
        last_records = {record["item_id"]: record for record in self.records}
        return JudgeFile(self.path, list(last_records.values())).last_scored(dimension)


class TaskRecords:
    def __init__(self, store: Store, name: str) -> None:
        entry = store.entry(name)
        self.task = entry.task
        self.root = store.root
        items = None if entry.published else store.items(entry.task)
        files = [(PurePosixPath(file), member) for member in entry.judges.values() for file in member.files]
        groups: defaultdict[str | None, dict[str, JudgeFile]] = defaultdict(dict)
        for file, member in sorted(files, key=lambda pair: pair[0].name):
            judge = JudgeFile(store.root / file, _records(store, file, member, items))
            role = member.judge.role if member.member else None
            if judge.records:  # of two files with one name, the later takes the earlier's place
                groups["panel" if role in VOTING else role][judge.name] = judge
                if member.audits and role not in VOTING:
                    groups["audited"][judge.name] = judge
        self.panel = list(groups["panel"].values())
        self.baselines = list(groups["baseline"].values())
        self.specialists = list(groups["specialist"].values())
        self.examined = [*self.panel, *groups["audited"].values()]  # with those that are only audited

    def medians(self, dimension: str) -> ByItem:
        """Pooled over every record of an id, with no quorum."""
        pooled: dict[str, list[float]] = {}
        for judge in self.panel:
            for record, value in judge.every(dimension):
                pooled.setdefault(record["item_id"], []).append(value)
        return {item_id: median(values) for item_id, values in pooled.items()}


def _records(store: Store, file: PurePosixPath, member: Member, items: Items | None) -> list[RawRecord]:
    """A published file as it is, or else the records that are current, with their items' present systems."""
    if items is None:
        return list(published_rows(store.root / file)) if (store.root / file).exists() else []
    current = current_records(store, member, items)
    return [each.model_dump(exclude_unset=True) | {"generator_model": items[each.item_id].system} for each in current]
