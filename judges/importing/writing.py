"""What a table was found to hold, and how it becomes records of a study."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

import orjson

from judges.importing.pair_table import Compared
from judges.importing.scores import Scored
from judges.importing.spool import Spool
from judges.items.items import Items
from judges.items.pairs import Pair, from_key, in_both_orders, pair_digest, pair_key, unordered
from judges.pairs.preferences import current_verdicts
from judges.spec.errors import count, log
from judges.spec.options import option
from judges.spec.record import PairRecord, Record, ScoreRecord, now
from judges.spec.task import Task
from judges.spec.verdict import Verdict, stored_scores
from judges.study import layout
from judges.study.carrying import Keys, with_earlier_answers
from judges.study.disk import read_lines, read_objects
from judges.study.folder import Study
from judges.study.manifest import Member
from judges.study.ratings import current_records
from judges.study.records import fingerprint
from judges.study.superseding import set_aside
from judges.study.task_update import TaskUpdate


class Found(ABC):
    """The answers of a table, matched to the items."""

    by_rater: Mapping[str, Mapping[Any, Any]]  # under each name in the table, an entry for each record to be made

    @abstractmethod
    def answers(self, rater: str) -> Mapping[Any, object]:
        """Each single answer of a rater, by what it is about."""

    @abstractmethod
    def stored_answers(self, study: Study, member: Member) -> Mapping[Any, object]:
        """The same of a member of the study."""

    @abstractmethod
    def write(self, update: TaskUpdate, members: Mapping[str, Member]) -> None:
        """Make each rater this member, with their records. Their earlier ones on the same texts move aside."""


class FoundScores(Found):
    def __init__(self, task: Task, items: Items, scores: Spool[Scored]) -> None:
        """`task` is the task as it was rated. `by_rater` has the number in `scores` of each item's scores."""
        self._task = task
        self._items = items
        self.scores = scores
        self.by_rater: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def of(self, rater: str) -> Iterator[tuple[str, Scored]]:
        return ((item_id, self.scores[number]) for item_id, number in self.by_rater[rater].items())

    def answers(self, rater: str) -> Mapping[Any, object]:
        return _one_by_one((item_id, scored.answers) for item_id, scored in self.of(rater))

    def stored_answers(self, study: Study, member: Member) -> Mapping[Any, object]:
        records = current_records(study, member, self._items)
        return _one_by_one((record.item_id, record.verdict(self._task).answers) for record in records)

    @property
    def all_have_expected(self) -> bool:
        return all(scored.expected for rater in self.by_rater for _, scored in self.of(rater))

    def write(self, update: TaskUpdate, members: Mapping[str, Member]) -> None:
        for rater, member in members.items():
            self._write(update, rater, member)
            if member.judge.role == "human":
                update.entry.note_rated(self.by_rater[rater], of_pairs=False)

    def _write(self, update: TaskUpdate, rater: str, member: Member) -> None:
        """All of a judge's records go into one file. It may have had several, or one for another role."""
        files, label, new = update.files, member.judge.model, self.by_rater[rater]
        path = layout.records(self._task.name, member.judge.role, update.manifest.stem(label))
        earlier = update.entry.judges.get(label)
        earlier_paths = list(map(PurePosixPath, earlier.files)) if earlier else []
        records = Spool[Keys]()
        numbers = {
            str(record["item_id"]): records.append(record)
            for each in earlier_paths
            for record in read_objects(files.current(each))
            if record.get("scores")
        }
        staying, replaced = numbers.keys() - new.keys(), numbers.keys() & new.keys()
        _tell_replaced(label, "scores", len(replaced))
        set_aside(files, path, lambda record: path in earlier_paths and record.item_id in staying)
        for other in set(earlier_paths) - {path}:
            set_aside(files, other)

        given = {name for _, scored in self.of(rater) for name in scored.answered} if replaced else set()
        for item_id, scored in self.of(rater):
            record = self._record(label, item_id, scored)
            if item_id in replaced:
                lacking = self._task.dimensions.keys() - given
                record = with_earlier_answers(self._task, record, records[numbers[item_id]], lacking)
            numbers[item_id] = records.append(record)
        files.write(path, self._lines(records, numbers.values()))
        update.entry.judges[label] = member.model_copy(update={"files": [str(path)]})

    def _record(self, label: str, item_id: str, scored: Scored) -> Keys:
        item = self._items[item_id]
        record = ScoreRecord(
            item_id=item_id,
            judge_model=label,
            task=self._task.name,
            scores=stored_scores(self._task, Verdict(scored.answers, scored.reasons)),
            generator_model=item.system,
            expected_scores=dict(scored.expected or {}) or None,
            timestamp=now(),
            fingerprint=fingerprint(None, item.digest) if item.whole else None,
            **scored.usage,
        )
        return dict(orjson.loads(record.line()))

    def _lines(self, records: Spool[Keys], numbers: Iterable[int]) -> Iterator[bytes]:
        """Readers take a column's type from the first rows: the fullest go first, and one fraction makes all floats."""
        nulls, has_fraction = {}, False
        for number in numbers:
            record = records[number]
            nulls[number] = orjson.dumps(record).count(b":null")
            has_fraction = has_fraction or any(isinstance(of.get(key), float) for of, key in self._cells(record))
        for number in sorted(nulls, key=nulls.__getitem__):
            record = records[number]
            for of, key in self._cells(record) if has_fraction else ():
                if isinstance(of.get(key), int):
                    of[key] = float(of[key])
            yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)

    def _cells(self, record: Keys) -> Iterator[tuple[Keys, str]]:
        """Where a record has each of its numbers: a dictionary, and the key in it."""
        scores = record["scores"]
        for name in self._task.scales:
            yield (scores[name], "score") if isinstance(scores.get(name), dict) else (scores, name)


class FoundVerdicts(Found):
    def __init__(self, items: Items, by_rater: Mapping[str, Mapping[Pair, Compared]]) -> None:
        self._items = items
        self.by_rater = by_rater

    def answers(self, rater: str) -> Mapping[Any, object]:
        return {shown: each.verdict for shown, each in self.by_rater[rater].items()}

    def stored_answers(self, study: Study, member: Member) -> Mapping[Any, object]:
        return {(each.first, each.second): each.verdict for each in current_verdicts(study, member, self._items)}

    def write(self, update: TaskUpdate, members: Mapping[str, Member]) -> None:
        for rater, member in members.items():  # a person's new vote replaces those in either order, and under NAME#2
            keys = set(in_both_orders(list(self.by_rater[rater])))
            for label, person in update.pairs.members("human").items():
                if re.fullmatch(rf"{re.escape(member.judge.model)}(#\d+)?", label):
                    self._set_aside(update, label, PurePosixPath(person.files[0]), keys)
        for rater, member in members.items():
            label, verdicts = member.judge.model, self.by_rater[rater]
            path = layout.pair_records(self._items.task.name, update.manifest.stem(label))
            self._set_aside(update, label, path, set(map(pair_key, verdicts)))
            lines = (self._record(label, each).line() for each in verdicts.values())
            update.files.write(path, chain(read_lines(update.files.current(path)), lines))
            update.pairs.judges[label] = member.model_copy(update={"files": [str(path)]})
            if member.judge.role == "human":
                update.entry.note_rated((pair_key(unordered(shown)) for shown in verdicts), of_pairs=True)

    def _set_aside(self, update: TaskUpdate, label: str, path: PurePosixPath, keys: Container[str]) -> None:
        """A verdict on other texts of a pair does not count now. It stays, and counts if those come back."""

        def stays(record: Record) -> bool:
            return record.item_id not in keys or record.fingerprint not in (None, self._mark(from_key(record.item_id)))

        _tell_replaced(label, "verdicts", set_aside(update.files, path, stays))

    def _mark(self, shown: Pair) -> str:
        return fingerprint(None, pair_digest(self._items, shown))

    def _record(self, label: str, compared: Compared) -> PairRecord:
        shown = compared.shown
        return PairRecord(
            item_id=pair_key(shown),
            judge_model=label,
            task=self._items.task.name,
            first=shown[0],
            second=shown[1],
            verdict=compared.verdict,
            reason=compared.reason,
            timestamp=now(),
            fingerprint=self._mark(shown) if all(self._items[item_id].whole for item_id in shown) else None,
        )


def _one_by_one(answers: Iterable[tuple[str, Mapping[str, object]]]) -> dict[tuple[str, str], object]:
    return {(item_id, name): answer for item_id, own in answers for name, answer in own.items() if answer is not None}


def _tell_replaced(label: str, what: str, records: int) -> None:
    if records:
        log.warning(
            "%s: these %s replace %s, now in superseded/. For another rater's, give another %s.",
            label,
            what,
            count(records, "earlier record"),
            option("name"),
        )
