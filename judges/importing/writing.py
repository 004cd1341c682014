"""Scores that were made elsewhere, as the lines of a record file."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from pathlib import PurePosixPath

import orjson

from judges.importing.scores import Scored
from judges.items.items import Items
from judges.items.pairs import Pair, from_key, pair_digest, unordered
from judges.spec.errors import count, log
from judges.spec.judge import Judge
from judges.spec.options import option
from judges.spec.record import PairRecord, Record, ScoreRecord, now
from judges.spec.task import Task
from judges.spec.verdict import stored_scores
from judges.study import layout
from judges.study.carrying import Keys, with_earlier_answers
from judges.study.disk import read_lines, read_objects
from judges.study.manifest import Member
from judges.study.records import fingerprint
from judges.study.superseding import set_aside
from judges.study.task_update import TaskUpdate


def add_scores(
    update: TaskUpdate,
    items: Items,
    judge: Judge,
    scores: Mapping[str, Scored],
    scale: str | None = None,
    whole_item: bool = False,
) -> None:
    """Add scores that were made elsewhere. The judge's earlier ones for the same items move aside."""
    label = judge.model
    task = items.task.as_rated(scale, whole_item)
    path = layout.records(items.task.name, judge.role, update.manifest.stem(label))
    member = update.entry.judges.get(label)
    earlier = [PurePosixPath(file) for file in member.files] if member else []
    records: dict[str, Keys] = {}
    for file in earlier:
        records |= {str(row["item_id"]): row for row in read_objects(update.files.current(file)) if row.get("scores")}
    replaced = records.keys() & scores.keys()
    given = {name for each in scores.values() for name, value in each.verdict.answers.items() if value is not None}
    _tell_replaced(label, "scores", len(replaced))
    for file in dict.fromkeys([path, *earlier]):
        if file == path and path in earlier:
            set_aside(update.files, file, lambda record: record.item_id not in replaced)
        else:
            set_aside(update.files, file)
    for item_id, scored in scores.items():
        record = imported_record(items, task, label, item_id, scored)
        if item_id in replaced:
            record = with_earlier_answers(task, record, records[item_id], task.dimensions.keys() - given)
        records[item_id] = record
    update.files.write(path, imported_lines(task, list(records.values())))
    update.entry.judges[label] = Member(judge=judge, files=[str(path)], scale=scale, whole_item=whole_item)


def add_preferences(update: TaskUpdate, items: Items, judge: Judge, records: Sequence[PairRecord]) -> None:
    """Add verdicts that were given elsewhere. The judge's earlier ones on the same pairs move aside."""
    label = judge.model
    path = layout.pair_records(items.task.name, update.manifest.stem(label))
    keys = {record.item_id for record in records}
    moved = set_aside(
        update.files, path, lambda record: record.item_id not in keys or _is_of_other_texts(record, items)
    )
    _tell_replaced(label, "verdicts", moved)
    lines = (imported_preference(items, label, record).line() for record in records)
    update.files.write(path, chain(read_lines(update.files.current(path)), lines))
    update.pairs.judges[label] = Member(judge=judge, files=[str(path)])


def withdraw_votes(update: TaskUpdate, items: Items, person: str, pairs: Collection[Pair]) -> None:
    """Move aside a person's votes on these pairs, in either order, and the further ones given under that name."""

    def stays(record: Record) -> bool:
        return unordered(from_key(record.item_id)) not in pairs or _is_of_other_texts(record, items)

    for label, member in update.pairs.members("human").items():
        if label == person or re.fullmatch(rf"{re.escape(person)}#\d+", label):
            path = PurePosixPath(member.files[0])
            _tell_replaced(label, "verdicts", set_aside(update.files, path, stays))


def _tell_replaced(label: str, what: str, records: int) -> None:
    if records:
        log.warning(
            "%s: these %s replace %s, now in superseded/. For another rater's, give another %s.",
            label,
            what,
            count(records, "earlier record"),
            option("name"),
        )


def _is_of_other_texts(record: Record, items: Items) -> bool:
    """Such a verdict on a pair does not count now. It stays where it is, and counts if its texts come back."""
    return record.fingerprint not in (None, fingerprint(None, pair_digest(items, from_key(record.item_id))))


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
