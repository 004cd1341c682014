"""From a reply to a verdict: read where it is unambiguous, and never guessed."""

import re
from typing import Any

from judges.backends.base import Reply
from judges.chat.control_tokens import as_written
from judges.common.text import fold, well_formed
from judges.engine.call import Remedy, Unreadable
from judges.scores.asking.objects import Conflict, ScannedReply, parse_object, scan
from judges.spec.answers import Answer
from judges.spec.causes import Cause
from judges.spec.task import Task
from judges.spec.verdict import Verdict, reasons_in, unnest

MAX_OBJECTS = 50
_STALL = 16  # blanks at the end of a reply that mean it was going nowhere
_REFUSAL = re.compile(r"\b(sorry|cannot|can.t|unable|won.t|refuse|not able)\b", re.IGNORECASE)


def cut_off(remedy: Remedy = Remedy.MORE_ROOM) -> Unreadable:
    return Unreadable(Cause.MAX_TOKENS, "the reply was cut off by max_tokens", remedy)


def _bare(text: str) -> str:
    return re.sub(r"[\s\"'\\]+", "", text).lower()


def _own_objects(reply: ScannedReply, shown: str) -> list[str]:
    """The reply's objects. Where it says more than one object, those that it quotes from the item are left out."""
    if reply.is_one_object:
        return reply.objects
    quotable = _bare(as_written(shown))
    return [source for source in reply.objects if _bare(source) not in quotable]


def _check_whole(reply: ScannedReply, cut: bool, from_reasoning: bool) -> None:
    if cut and (reply.unfinished or not reply.ends_in_an_object):
        stalled = len(reply.text) - len(reply.text.rstrip()) >= _STALL
        raise cut_off(Remedy.NO_SCHEMA if stalled else Remedy.MORE_ROOM)
    if not reply.text.strip() or (from_reasoning and not reply.ends_in_an_object):
        raise Unreadable(Cause.EMPTY, "it is empty")
    if reply.unfinished:
        raise Unreadable(Cause.INVALID, "the JSON object is not closed")
    if len(reply.objects) > MAX_OBJECTS:
        raise Unreadable(Cause.AMBIGUOUS, "it holds many JSON objects")


def check_finish(reply: Reply) -> None:
    if reply.finish == "filtered":
        raise Unreadable(Cause.FILTERED, "the provider's filter blocked the reply", Remedy.NONE)
    if reply.finish == "refusal":
        raise Unreadable(Cause.REFUSAL, f"it is a refusal: {reply.text[:100]}")


class VerdictReader:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._names = {fold(name): name for name in task.dimensions}

    def read(self, reply: Reply, shown: str = "", judged: str = "") -> Verdict:
        """The verdict, or else `Unreadable`. `shown` is the item as the judge saw it, which a reply may quote.

        `judged` is its judged text, where marked errors must lie.
        """
        check_finish(reply)
        cut = reply.finish == "length"
        from_reasoning = not reply.text.strip() and not cut
        scanned = scan(as_written(reply.reasoning if from_reasoning else reply.text))
        _check_whole(scanned, cut, from_reasoning)
        verdicts = [verdict for source in _own_objects(scanned, shown) if (verdict := self._verdict(source, judged))]
        if not verdicts:
            raise cut_off() if cut else self._no_verdict(scanned.text[scanned.start :].strip())
        if len(verdicts) > 1 and any(verdict.answers != verdicts[0].answers for verdict in verdicts):
            raise Unreadable(Cause.AMBIGUOUS, "it holds more than one verdict")
        return verdicts[-1]

    def _no_verdict(self, text: str) -> Unreadable:
        if _REFUSAL.search(text[:300]):
            return Unreadable(Cause.REFUSAL, f"it is a refusal: {text[:100]}")
        return Unreadable(Cause.INVALID, f"it holds no JSON object of its own with {', '.join(self._task.dimensions)}")

    def _verdict(self, source: str, judged: str) -> Verdict | None:
        """None for an object that is about something else."""
        try:
            values = parse_object(source)
        except Conflict as error:
            raise Unreadable(Cause.AMBIGUOUS, str(error)) from None
        except ValueError:
            folded = re.sub("[ -]", "_", source.casefold())
            if any(name in folded for name in self._names):
                raise Unreadable(Cause.INVALID, "the JSON is malformed") from None
            return None
        if self._names.keys().isdisjoint(values):
            wrapped = [v for v in values.values() if isinstance(v, dict) and self._names.keys() & v.keys()]
            if len(wrapped) > 1:
                raise Unreadable(Cause.AMBIGUOUS, "it holds more than one verdict")
            if not wrapped:
                return None
            values |= wrapped[0]
        values = {self._names.get(key, key): value for key, value in values.items()}
        reasons = {name: well_formed(text) for name, text in reasons_in(self._task, values).items()}
        return Verdict(self._answers(values, judged), reasons)

    def _answers(self, values: dict[str, Any], judged: str) -> dict[str, Answer]:
        """Every problem is named, so that the judge can mend them all in one more reply."""
        answers, problems = {}, []
        for name, dimension in self._task.dimensions.items():
            if name not in values:
                problems.append(f"{name} is missing")
                continue
            try:
                answers[name] = dimension.placed(dimension.check(unnest(values[name])), judged)
            except ValueError as error:
                problems.append(f"{name}: {error}")
        if problems:
            raise Unreadable(Cause.INVALID, well_formed("; ".join(problems)))
        return answers
