"""A study's records as the paper's method takes them: a file is a judge, and nothing is trimmed or checked."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from statistics import median
from typing import Any

from judges.items.items import Items
from judges.spec.judge import VOTING
from judges.spec.task import Task
from judges.spec.verdict import unnest
from judges.study import layout
from judges.study.folder import Study
from judges.study.manifest import Member
from judges.study.published import published_rows
from judges.study.ratings import current_records

Record = dict[str, Any]
Scores = dict[str, float]  # by item id


def score(record: Record, dimension: str, key: str = "scores") -> float | None:
    value = unnest((record.get(key) or {}).get(dimension))
    return float(value) if isinstance(value, int | float) else None


@dataclass(frozen=True)
class JudgeFile:
    path: Path
    records: list[Record]

    @property
    def name(self) -> str:
        return str(self.records[0].get("judge_model", self.path.stem))

    def every(self, dimension: str) -> list[tuple[Record, float]]:
        return [(r, value) for r in self.records if (value := score(r, dimension)) is not None]

    def last_scored(self, dimension: str) -> Scores:
        """Where an id repeats, the last record that has the score."""
        return {record["item_id"]: value for record, value in self.every(dimension)}

    def last(self, dimension: str) -> Scores:
        """Where an id repeats, the last record, even if that is an error."""
        last_records = {record["item_id"]: record for record in self.records}
        return JudgeFile(self.path, list(last_records.values())).last_scored(dimension)


@dataclass
class TaskRecords:
    task: Task
    root: Path
    published: bool
    panel: list[JudgeFile] = field(default_factory=list)
    baselines: list[JudgeFile] = field(default_factory=list)
    specialists: list[JudgeFile] = field(default_factory=list)
    audited: list[JudgeFile] = field(default_factory=list)  # not on the panel, but audited here

    def medians(self, dimension: str) -> Scores:
        """Pooled over every record of an id, with no quorum."""
        pooled: dict[str, list[float]] = {}
        for judge in self.panel:
            for record, value in judge.every(dimension):
                pooled.setdefault(record["item_id"], []).append(value)
        return {item_id: median(values) for item_id, values in pooled.items()}

    def repeated_ids(self) -> set[str]:
        counts = (Counter(record["item_id"] for record in judge.records) for judge in self.panel + self.baselines)
        return {item_id for times in counts for item_id, n in times.items() if n > 1}

    def members_lack_items(self) -> bool:
        return len({len(judge.last_scored(self.task.scales[0])) for judge in self.panel}) > 1

    def audit_files(self, audit: str) -> list[JudgeFile]:
        folder = self.root / layout.audit_folder(self.task.name, audit)
        paths = sorted(folder.glob(f"{self.task.name}_{audit}_*.jsonl"))
        files = [JudgeFile(path, list(published_rows(path))) for path in paths]
        return [file for file in files if file.records]

    def words(self) -> dict[str, int]:
        """The length of each fable."""
        path = self.root / layout.samples(self.task.name)
        if not path.exists():
            return {}
        return {sample["item_id"]: len((sample.get("fable") or "").split()) for sample in published_rows(path)}


def task_records(study: Study, name: str) -> TaskRecords:
    entry = study.entry(name)
    found = TaskRecords(entry.task, study.root, entry.published)
    items = None if entry.published else study.items(entry.task)
    files = [(PurePosixPath(file), member) for member in entry.judges.values() for file in member.files]
    for file, member in sorted(files, key=lambda pair: pair[0].name):
        judge = JudgeFile(study.root / file, _records(study, file, member, items))
        if not judge.records:
            continue
        role = member.judge.role if member.member else None
        if role in VOTING:
            _add(found.panel, judge)
        elif role == "baseline":
            _add(found.baselines, judge)
        elif role == "specialist":
            _add(found.specialists, judge)
        if member.audits and role not in VOTING:
            _add(found.audited, judge)
    return found


def _records(study: Study, file: PurePosixPath, member: Member, items: Items | None) -> list[Record]:
    """A published file as it is, or else the records that are current, with their items' present systems."""
    if items is None:
        path = study.root / file
        return list(published_rows(path)) if path.exists() else []
    return [
        {**record.model_dump(exclude_unset=True), "generator_model": items[record.item_id].system}
        for record in current_records(study, member, items)
    ]


def _add(judges: list[JudgeFile], judge: JudgeFile) -> None:
    """Of two files with one name, the later takes the earlier's place."""
    names = [other.name for other in judges]
    if judge.name in names:
        judges[names.index(judge.name)] = judge
    else:
        judges.append(judge)
