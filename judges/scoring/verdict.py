"""From a reply to a verdict: read where it is unambiguous, and never guessed."""

import re
from typing import Annotated, Any

from pydantic import PlainValidator, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from judges.backends.base import Reply
from judges.engine.call import Unreadable
from judges.scoring.objects import Conflict, find_objects, parse_object
from judges.spec.answers import Answer
from judges.spec.task import Task
from judges.spec.text import fold, well_formed
from judges.spec.verdict import Verdict, reasons_in, unnest

MAX_OBJECTS = 50
_STALL = 16  # blanks at the end of a reply that mean it was going nowhere
_REFUSAL = re.compile(r"\b(sorry|cannot|can.t|unable|won.t|refuse|not able)\b", re.IGNORECASE)
_CUT_OFF = "the reply was cut off by max_tokens"


def _bare(text: str) -> str:
    return re.sub(r"[\s\"'\\]+", "", text).lower()


class VerdictReader:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._names = {fold(name): name for name in task.dimensions}
        checks = {
            name: Annotated[Any, PlainValidator(lambda value, d=d: d.check(value))]
            for name, d in task.dimensions.items()
        }
        self._adapter: TypeAdapter[dict[str, Answer]] = TypeAdapter(TypedDict("Answers", checks))  # type: ignore[operator]

    def read(self, reply: Reply, shown: str = "") -> Verdict:
        """The verdict, or else `Unreadable`. `shown` is the item as the judge saw it, which a reply may quote."""
        if reply.finish == "filtered":
            raise Unreadable("filtered", "the provider's filter blocked the reply", "none")
        if reply.finish == "refusal":
            raise Unreadable("refusal", f"it is a refusal: {reply.text[:100]}")
        cut = reply.finish == "length"
        from_reasoning = not reply.text.strip() and not cut
        text = reply.reasoning if from_reasoning else reply.text
        found = find_objects(text)
        after = text[found.objects[-1][1] if found.objects else found.start :].strip().strip("`").strip()
        if cut and (found.unfinished or after or not found.objects):
            stalled = len(text) - len(text.rstrip()) >= _STALL
            raise Unreadable("max_tokens", _CUT_OFF, "no_schema" if stalled else "more_room")
        if not text.strip() or (from_reasoning and (after or not found.objects)):
            raise Unreadable("empty", "it is empty")
        if found.unfinished:
            raise Unreadable("invalid", "the JSON object is not closed")
        if len(found.objects) > MAX_OBJECTS:
            raise Unreadable("ambiguous", "it holds many JSON objects")
        spans = found.objects
        if len(spans) != 1 or text[: spans[0][0]].strip().strip("`") not in ("", "json") or after:
            quotable = _bare(shown)
            spans = [(start, end) for start, end in spans if _bare(text[start:end]) not in quotable]
        verdicts = [verdict for start, end in spans if (verdict := self._verdict(text[start:end]))]
        if not verdicts:
            if cut:
                raise Unreadable("max_tokens", _CUT_OFF, "more_room")
            if _REFUSAL.search(text[found.start :][:300]):
                raise Unreadable("refusal", f"it is a refusal: {text[found.start :].strip()[:100]}")
            raise Unreadable("invalid", f"it holds no JSON object of its own with {', '.join(self._task.dimensions)}")
        if any(verdict.answers != verdicts[0].answers for verdict in verdicts):
            raise Unreadable("ambiguous", "it holds more than one verdict")
        return verdicts[-1]

    def _verdict(self, source: str) -> Verdict | None:
        """None for an object that is about something else."""
        try:
            values = parse_object(source)
        except Conflict as error:
            raise Unreadable("ambiguous", str(error)) from None
        except ValueError:
            folded = re.sub("[ -]", "_", source.casefold())
            if any(name in folded for name in self._names):
                raise Unreadable("invalid", "the JSON is malformed") from None
            return None
        if not self._names.keys() & values.keys():
            wrapped = [v for v in values.values() if isinstance(v, dict) and self._names.keys() & v.keys()]
            if len(wrapped) > 1:
                raise Unreadable("ambiguous", "it holds more than one verdict")
            if not wrapped:
                return None
            values |= wrapped[0]
        values = {self._names.get(key, key): value for key, value in values.items()}
        try:
            answers = self._adapter.validate_python({name: unnest(value) for name, value in values.items()})
        except ValidationError as error:
            problems = [
                f"{e['loc'][0]} is missing" if e["type"] == "missing" else f"{e['loc'][0]}: {e['ctx']['error']}"
                for e in error.errors()
            ]
            raise Unreadable("invalid", well_formed("; ".join(problems))) from None
        return Verdict(answers, {name: well_formed(text) for name, text in reasons_in(self._task, values).items()})
