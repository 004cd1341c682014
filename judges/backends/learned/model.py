"""A learned judge at work: requests go in, and after some passes of its reader their scores come out."""

from collections import defaultdict
from concurrent.futures import Future
from functools import cache, partial

import orjson

from judges.backends.base import Reply, Request
from judges.backends.faults import Fault
from judges.backends.learned.backend import from_messages
from judges.backends.learned.heads import Predictions, Predictor, Weights
from judges.backends.learned.reader import Features, Texts
from judges.backends.learned.readers import open_reader
from judges.backends.stepping import SteppedModel, settle
from judges.spec.causes import Cause
from judges.spec.learned import Card
from judges.spec.task import OVERALL


class LearnedModel(SteppedModel):
    def __init__(self, card: Card, weights: bytes) -> None:
        self._card = card
        self._weights = Weights.from_bytes(weights)
        self._predictor = cache(partial(Predictor, self._weights.heads))
        self._reader = open_reader(card.reader, card.task)
        self._new: list[Texts] = []  # not learnt from, and not yet checked
        self._open: dict[Texts, tuple[int | None, Future[Reply]]] = {}  # each with its fold, if it was learnt from

    def begin(self, request: Request, reply: Future[Reply]) -> None:
        fields, fold = from_messages(request.messages)
        texts = Texts(self._weights.familiarity.as_learnt(self._card.task, fields), afresh=request.uncached)
        self._open[texts] = (fold, reply)
        if fold is None:
            self._new.append(texts)

    def step(self) -> None:
        if self._new:
            self._look_at_new_texts()
        self._open = {texts: (fold, reply) for texts, (fold, reply) in self._open.items() if not reply.cancelled()}
        if not self._open:
            return
        reading = self._reader.read(list(self._open))
        for texts, fault in reading.faults.items():
            self._end(texts, fault)
        if not reading.texts:
            return
        scaled, rows_of_fold = self._weights.scaling.of(reading.features), defaultdict(list)
        for row, texts in enumerate(reading.texts):
            rows_of_fold[self._open[texts][0]].append(row)
        for fold, rows in rows_of_fold.items():
            for row, reply in zip(rows, self._replies(scaled.of_rows(rows), fold), strict=True):
                self._end(reading.texts[row], reply)

    def _look_at_new_texts(self) -> None:
        """One that is far from the learnt texts is refused. A near copy of one of them goes to that one's fold."""
        new, self._new, task = self._new, [], self._card.task
        doubts = self._weights.familiarity.doubts(task, [texts.fields for texts in new])
        folds = self._weights.texts.folds_of([texts.fields[task.judged] for texts in new])
        for texts, doubt, fold in zip(new, doubts, folds, strict=True):
            self._open[texts] = (fold, self._open[texts][1])
            if doubt:
                self._end(
                    texts, Fault(Cause.UNFAMILIAR, f"{doubt}. To have such items scored, label some and learn again.")
                )

    def _replies(self, scaled: Features, fold: int | None) -> list[Reply]:
        task, outputs = self._card.task, self._predictor(fold).outputs(scaled)
        found = Predictions.of(task, self._card.learnt, outputs, self._weights.heads.offsets)
        answers = {name: of.tolist() for name, of in found.answers.items() if name != OVERALL}
        expected = {name: of.tolist() for name, of in found.expected.items() if name != OVERALL}
        replies = []
        for row in range(len(outputs)):
            said = {
                "scores": {name: task.dimensions[name].from_number(of[row]) for name, of in answers.items()},
                "expected": {name: of[row] for name, of in expected.items()},
                "without_fold": fold,
            }
            replies.append(Reply(orjson.dumps(said).decode(), "", "stop", 0, 0, weights=self._card.revision))
        return replies

    def _end(self, texts: Texts, outcome: Reply | Fault) -> None:
        settle(self._open.pop(texts)[1], outcome)
