"""Folders in the published layout, which have no manifest."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from judges.common.errors import InputError
from judges.common.text import trim
from judges.spec.judge import Judge, Role
from judges.spec.panel import unused_label
from judges.spec.task import SHORT_NAMES, builtin_task
from judges.study import layout
from judges.study.manifest import FORMAT_VERSION, Manifest, Member, TaskEntry

_ROLES: tuple[Role, ...] = ("primary", "baseline", "specialist", "human")


def published_rows(path: Path) -> Iterator[dict[str, Any]]:
    """The rows of a published JSONL file. Nothing can ask again for a damaged one, so that is an error."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    row = json.loads(line)
                    yield row | {"item_id": str(row["item_id"])}
            except (ValueError, KeyError, TypeError):
                fault = f"{path}, line {number}: not a record."
                raise InputError(f"{fault} Restore the file, or remove the line.") from None


def answers_to(judge: Judge, name: str) -> bool:
    return name in (judge.model, judge.name, *judge.aliases)


def identify(name: str, role: Role, known: Iterable[Judge]) -> Judge:
    """The judge behind a name, with the usual name, family and price that a panel file gives it."""
    for judge in known:
        if answers_to(judge, name):
            facts = {"family": judge.family, "price": judge.price, "aliases": judge.aliases}
            return Judge.named(judge.model, role).model_copy(update=facts)
    return Judge.named(name, role)


def describe_published(root: Path, known: Iterable[Judge]) -> Manifest:
    """The manifest that a published folder would have. A file is one judge, named by its first record."""
    manifest, known = Manifest(format_version=FORMAT_VERSION), list(known)
    for task in SHORT_NAMES:
        members: dict[str, Member] = {}
        for role in _ROLES:
            for path in sorted((root / layout.role_folder(task, role)).glob(f"{task}_*.jsonl")):
                if (first := next(published_rows(path), None)) is None:
                    continue
                judge = identify(trim(str(first.get("judge_model") or path.stem)), role, known)
                same = judge.model in members and members[judge.model].judge.role == role
                label = judge.model if same else unused_label(judge.model, members)
                members.setdefault(label, Member(judge=judge, files=[])).files.append(path.relative_to(root).as_posix())
        if members or (root / layout.samples(task)).exists():
            manifest.tasks[task] = TaskEntry(task=builtin_task(task), judges=members, published=True)
    return manifest
