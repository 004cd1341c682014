"""A study's records as the paper's method takes them: a file is a judge, and nothing is trimmed or checked."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from statistics import median
from typing import Any

from judges.spec.judge import VOTING
from judges.spec.task import Task
from judges.spec.verdict import unnest
from judges.study import layout
from judges.study.folder import Study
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
        return JudgeFile(self.path, list({r["item_id"]: r for r in self.records}.values())).last_scored(dimension)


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

    def audit_files(self, audit: str) -> list[JudgeFile]:
        paths = sorted(
            (self.root / layout.audit_folder(self.task.name, audit)).glob(f"{self.task.name}_{audit}_*.jsonl")
        )
        files = (JudgeFile(path, list(published_rows(path))) for path in paths)
        return [file for file in files if file.records]

    def words(self) -> dict[str, int]:
        path = self.root / layout.samples(self.task.name)
        return (
            {r["item_id"]: len((r.get("fable") or "").split()) for r in published_rows(path)} if path.exists() else {}
        )


def task_records(study: Study, name: str) -> TaskRecords:
    entry = study.entry(name)
    found = TaskRecords(entry.task, study.root, entry.published)
    items = None if entry.published else study.items(entry.task)
    files = sorted(
        ((file, seat) for seat in entry.judges.values() for file in seat.files), key=lambda f: PurePosixPath(f[0]).name
    )
    for file, seat in files:
        path = study.root / file
        if items is None:
            records = list(published_rows(path)) if path.exists() else []
        else:
            records = [
                r.model_dump(exclude_unset=True) | {"generator_model": items[r.item_id].system}
                for r in current_records(study, seat, items)
            ]
        role = seat.judge.role if seat.member else None
        by_role = {"baseline": found.baselines, "specialist": found.specialists} | dict.fromkeys(VOTING, found.panel)
        lists = [by_role[role]] if role in by_role else []
        for target in lists + [found.audited] * (bool(seat.audits) and role not in VOTING) if records else ():
            # Of two files with one name, the later takes the earlier's place.
            judge = JudgeFile(path, records)
            at = next((n for n, other in enumerate(target) if other.name == judge.name), len(target))
            target[at : at + 1] = [judge]
    return found
