"""From a reply to a verdict: read where it is unambiguous, and never guessed."""

import json
import re
from typing import Any

import orjson

from judges.backends.base import Reply
from judges.chat.control_tokens import as_written
from judges.chat.thinking import split_thinking
from judges.common.text import fold, well_formed
from judges.engine.call import Remedy, Unreadable
from judges.spec.answers import Answer
from judges.spec.causes import Cause
from judges.spec.task import Task
from judges.spec.verdict import Verdict, reasons_in, unnest

MAX_OBJECTS = 50
_STALL = 16  # blanks at the end of a reply that mean it was going nowhere
_REFUSAL = re.compile(r"\b(sorry|cannot|can.t|unable|won.t|refuse|not able)\b", re.IGNORECASE)
# None of these backtracks, so the time to read a reply grows only with its length.
_STRINGS = r""""(?:[^"\\]++|\\.)*+(?:"|\\?\Z)|(?<![\w'])'(?:[^'\\]++|\\.)*+(?:'|\\?\Z)"""
_OUTSIDE = re.compile(r"""\{\s*+(?=["']|\Z|\w++\s*+:)""")
_INSIDE = re.compile(rf"{_STRINGS}|[{{}}]", re.DOTALL)
_LOOSE = re.compile(rf"{_STRINGS}|,(?=\s*+[}}\]])|(?<!\w)[^\W\d]\w*+(?=\s*+:)|(?<![\w.])\d++\s*+/\s*+\d++", re.DOTALL)


def cut_off(remedy: Remedy = Remedy.MORE_ROOM) -> Unreadable:
    return Unreadable(Cause.MAX_TOKENS, "the reply was cut off by max_tokens", remedy)


def check_finish(reply: Reply) -> None:
    if reply.finish == "filtered":
        raise Unreadable(Cause.FILTERED, "the provider's filter blocked the reply", Remedy.NONE)
    if reply.finish == "refusal":
        raise Unreadable(Cause.REFUSAL, f"it is a refusal: {reply.text[:100]}")


def _is_bare_object(text: str) -> bool:
    try:
        return text.startswith("{") and bool(orjson.loads(text))
    except orjson.JSONDecodeError:
        return False


def _outer_objects(text: str) -> tuple[list[str], str | None]:
    """The whole objects in a text, and the words after the last. Those are None if the text ends inside an object."""
    objects = []
    position = opened = depth = 0
    while match := (_INSIDE if depth else _OUTSIDE).search(text, position):
        position, first = match.end(), match[0][0]
        if first == "{":
            opened = opened if depth else match.start()
            depth += 1
        elif first == "}":
            depth -= 1
            if not depth:
                objects.append(text[opened:position])
    return objects, None if depth else text[position:]


def _bare(text: str) -> str:
    return re.sub(r"[\s\"'\\]+", "", text).lower()


def _own_objects(text: str, shown: str, cut: bool, from_reasoning: bool) -> list[str]:
    """The objects after any thinking. Where a reply says more than one object, its quotes of the item are left out."""
    if _is_bare_object(text):  # as most replies are; the search below takes ten times as long
        return [text]
    split = split_thinking(text)
    objects, rest = _outer_objects(text[split.start : split.end])
    unfinished = split.unfinished or rest is None
    ends_in_an_object = objects and rest is not None and not rest.strip().strip("`").strip()
    if cut and (unfinished or not ends_in_an_object):
        stalled = len(text) - len(text.rstrip()) >= _STALL
        raise cut_off(Remedy.NO_SCHEMA if stalled else Remedy.MORE_ROOM)
    if not text.strip() or (from_reasoning and not ends_in_an_object):
        raise Unreadable(Cause.EMPTY, "it is empty")
    if unfinished:
        raise Unreadable(Cause.INVALID, "the JSON object is not closed")
    if len(objects) > MAX_OBJECTS:
        raise Unreadable(Cause.AMBIGUOUS, "it holds many JSON objects")
    if len(objects) == 1 and ends_in_an_object:
        before = text[: split.end].rpartition(objects[0])[0]
        if before.strip().strip("`") in ("", "json"):  # it is alone, but for a code fence
            return objects
    quotable = _bare(as_written(shown))
    return [source for source in objects if _bare(source) not in quotable]


def _folded(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(fold(key), value) is not value and repr(found[fold(key)]) != repr(value):
            raise Unreadable(Cause.AMBIGUOUS, f"'{key[:40]}' is given twice")
    return found


def _tightened(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] == "'":
        return json.dumps(token[1:-1].replace("\\'", "'"))
    if token == ",":
        return ""
    return token if token[0] == '"' else json.dumps(token)


_DECODER = json.JSONDecoder(object_pairs_hook=_folded, strict=False)


def _parse_object(source: str) -> dict[str, Any]:
    """An object with folded keys. Trailing commas, single quotes, bare keys and a bare 7/10 are allowed."""
    try:
        return dict(_DECODER.decode(source))
    except json.JSONDecodeError:
        return dict(_DECODER.decode(_LOOSE.sub(_tightened, source)))


class VerdictReader:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._names = {fold(name): name for name in task.dimensions}
        self._has_unfolded_names = list(self._names) != list(task.dimensions)  # such as `Moral Clarity`

    def read(self, reply: Reply, shown: str = "", judged: str = "") -> Verdict:
        """The verdict, or else `Unreadable`. `shown` is the item as the judge saw it, which a reply may quote.

        `judged` is its judged text, where marked errors must lie.
        """
        check_finish(reply)
        cut = reply.finish == "length"
        from_reasoning = not reply.text.strip() and not cut
        text = as_written(reply.reasoning if from_reasoning else reply.text)
        sources = _own_objects(text, shown, cut, from_reasoning)
        verdicts = [verdict for source in sources if (verdict := self._verdict(source, judged))]
        if not verdicts:
            raise cut_off() if cut else self._no_verdict(text[split_thinking(text).start :].strip())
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
            values = _parse_object(source)
        except (ValueError, RecursionError):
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
        if self._has_unfolded_names:
            values = {self._names.get(key, key): value for key, value in values.items()}
        reasons = reasons_in(self._task, values)
        if "\\u" in source or not source.isascii():  # no other reply can hold half a surrogate pair
            reasons = {name: well_formed(text) for name, text in reasons.items()}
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
