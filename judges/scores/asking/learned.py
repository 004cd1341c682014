"""Asking a learned judge, which is sent an item's texts and no prompt."""

from collections.abc import Callable, Mapping

import orjson

from judges.backends.base import Reply
from judges.backends.learned.backend import as_messages
from judges.engine.call import Call, Calls, Series, Value
from judges.spec.judge import Judge
from judges.spec.learned import item_key
from judges.spec.task import Task
from judges.spec.verdict import Verdict

STAND_IN = "It has not learnt this dimension, so its score for the whole item stands in."


class LearnedAsking:
    def __init__(self, task: Task, label: str, judge: Judge) -> None:
        self._task, self._label, self._judge = task, label, judge
        self._card = None if judge.withheld else judge.card
        if self._card:
            self._card.check_task(task, judge.folder)
        self._unanswered = dict.fromkeys(task.dimensions)

    def call(self, fields: Mapping[str, str], unaltered: Mapping[str, str]) -> Call[Verdict]:
        """An item that the judge learnt from goes to the head that never saw it, and so does an audit's copy of it."""
        fold = self._card.folds.get(item_key(self._task, unaltered)) if self._card else None
        texts = {block.field: fields.get(block.field, "") for block in self._task.blocks}
        return Call(as_messages(texts, fold), self._read)

    def calls(self, make: Callable[[str], Call[Value] | Series[Value]], uncached: bool = False) -> Calls[Value]:
        return Calls(self._label, self._judge, make, [], None, longest=0, reply_tokens=0, uncached=uncached)

    def _read(self, reply: Reply) -> Verdict:
        said = orjson.loads(reply.text)
        reasons = {name: STAND_IN for name in self._judge.unlearnt or () if name in said["scores"]}
        return Verdict(self._unanswered | said["scores"], reasons, said["expected"])
