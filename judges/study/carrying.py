"""Imported scores through a change of the items or the rubric. Nobody can ask for them again, so each comes back.

A record whose item has left, or has other texts, waits in a file under `superseded/`. An answer whose dimension has
left, or has another scale, waits in its record under `set_aside`.
"""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

import orjson

from judges.common.errors import count, log
from judges.common.text import digest, squeeze
from judges.items.items import Items, texts_digest
from judges.spec.task import Task
from judges.spec.verdict import Verdict, reasons_in, stored_scores, unnest
from judges.study.disk import read_objects
from judges.study.manifest import Member
from judges.study.records import fingerprint
from judges.study.transaction import Transaction

SET_ASIDE = "set_aside"
RawRecord = dict[str, Any]  # as it is stored, since a published record may have keys of its own that must be kept


class ItemChange:
    """What an update does to a task's items."""

    def __init__(self, old_task: Task, old: Items | None, new: Items) -> None:
        self._old_task, self._old, self._new = old_task, old or new, new
        same_blocks = [block.field for block in old_task.blocks] == [block.field for block in new.task.blocks]
        self.ids: set[str] = set()  # of the items that leave, or that a judge would see otherwise
        for item in old.values() if old and not (old is new and same_blocks) else ():
            if item.id not in new or not same_blocks or (item.whole and new[item.id].digest != item.digest):
                self.ids.add(item.id)

    def carry_over(self, files: Transaction, label: str, member: Member, waiting: PurePosixPath) -> None:
        """Give a judge's records the new dimensions, let those of changed items wait, and bring back those that can."""
        before, after = (task.as_rated(member.scale, member.whole_item) for task in (self._old_task, self._new.task))
        reshape = _DimensionChange(before, after)
        if not (self.ids or reshape.is_needed or files.current(waiting).exists()):
            return
        paths = list(map(PurePosixPath, member.files))
        stored = {path: list(read_objects(files.current(path))) for path in (*paths, waiting)}
        kept: dict[PurePosixPath, list[RawRecord]] = {path: [] for path in stored}
        absent = list(map(reshape, stored[waiting]))
        for path in paths:
            for record in map(reshape, stored[path]):
                if _id(record) in self.ids:
                    record = self._marked(record)
                has_left = _id(record) in self.ids and not self._is_about_new(record)
                (absent if has_left else kept[path]).append(record)

        rated = {_id(record) for path in paths for record in kept[path] if self._is_about_new(record)}
        for record in reversed(absent):  # of two ratings of one text, the later one counts
            if _id(record) not in rated and self._is_about_new(record):
                rated.add(_id(record))
                kept[paths[0]].append(record)
            else:
                kept[waiting].append(record)
        kept[waiting].reverse()
        for path, records in kept.items():
            if reshape.is_needed or records != stored[path]:
                files.write(path, (orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records))
        if (moved := len(kept[waiting]) - len(stored[waiting])) > 0:
            message = "%s: %s of items that have left or changed wait in %s, and count again if those come back."
            log.info(message, label, count(moved, "record"), files.root / waiting)

    def _marked(self, record: RawRecord) -> RawRecord:
        """A changed item's record, with the fingerprint of the texts that it holds for. With no text it has none."""
        item_id = _id(record)
        fields = self._old.fields(item_id)
        has_texts = all(fields.get(block.field) for block in self._old_task.blocks if not block.optional)
        old_mark = fingerprint(None, texts_digest(self._old_task, fields)) if has_texts else None
        if record.get("fingerprint") not in (None, old_mark):
            return record
        if old_mark and item_id in self._new and self._differs_in_optional_blocks_only(item_id):
            return record | {"fingerprint": fingerprint(None, self._new[item_id].digest)}
        return record | {"fingerprint": old_mark}

    def _is_about_new(self, record: RawRecord) -> bool:
        item = self._new.get(_id(record))
        return item is not None and record.get("fingerprint") in (None, fingerprint(None, item.digest))

    def _differs_in_optional_blocks_only(self, item_id: str) -> bool:
        """Adding or removing an optional block, such as a reference, outdates no rating."""
        before = _shown(self._old_task, self._old.fields(item_id))
        after = _shown(self._new.task, self._new.fields(item_id))
        for block in (*self._old_task.blocks, *self._new.task.blocks):
            texts = {before.get(block.field, ""), after.get(block.field, "")}
            if len(texts) > 1 and not (block.optional and "" in texts):
                return False
        return True


def _id(record: RawRecord) -> str:
    return str(record.get("item_id"))


def _shown(task: Task, fields: Mapping[str, str]) -> dict[str, str]:
    return {block.field: squeeze(fields.get(block.field, "")) for block in task.blocks}


class _DimensionChange:
    """Gives a record the dimensions of a new task."""

    def __init__(self, old: Task, new: Task) -> None:
        self._old, self._new = old, new
        self._before, self._after = _forms(old), _forms(new)
        self.is_needed = list(self._before.items()) != list(self._after.items()) or old.score_format != new.score_format

    def __call__(self, record: RawRecord) -> RawRecord:
        old, scores = self._old, record.get("scores")
        if not self.is_needed or not isinstance(scores, dict):
            return record
        reasons, expected = reasons_in(old, scores), record.get("expected_scores") or {}
        given = dict(record.get(SET_ASIDE) or {})
        for name, form in self._before.items():
            if (answer := unnest(scores.get(name))) is not None:
                given[form] = {"score": answer, "reason": reasons.get(name, ""), "expected": expected.get(name)}
        taken = {name: given.pop(form, {}) for name, form in self._after.items()}
        verdict = Verdict(
            {name: of.get("score") for name, of in taken.items()},
            {name: of.get("reason", "") for name, of in taken.items()},
        )
        others = {key: value for key, value in scores.items() if key not in old.dimensions and key != "explanation"}
        expected = {name: of["expected"] for name, of in taken.items() if of.get("expected") is not None}
        reshaped = record | {"scores": others | stored_scores(self._new, verdict), "expected_scores": expected or None}
        reshaped.pop(SET_ASIDE, None)
        return reshaped | {SET_ASIDE: given} if given else reshaped


def _forms(task: Task) -> dict[str, str]:
    """For each dimension, a name that changes whenever its answers would mean something else."""
    return {name: f"{name} {digest(*sorted(map(str, of.allowed)))[:8]}" for name, of in task.dimensions.items()}


def with_earlier_answers(task: Task, record: RawRecord, earlier: RawRecord, dimensions: Iterable[str]) -> RawRecord:
    """A new record of an item, with what the judge's earlier one says on dimensions that the new import lacks."""
    if earlier.get("fingerprint") not in (None, record["fingerprint"]):
        return record
    answers = {name: unnest(record["scores"].get(name)) for name in task.dimensions}
    reasons, earlier_reasons = reasons_in(task, record["scores"]), reasons_in(task, earlier["scores"])
    for name in dimensions:
        answers[name] = unnest(earlier["scores"].get(name))
        reasons[name] = earlier_reasons.get(name, "")
    aside = {SET_ASIDE: earlier[SET_ASIDE]} if SET_ASIDE in earlier else {}
    return record | {"scores": stored_scores(task, Verdict(answers, reasons))} | aside
