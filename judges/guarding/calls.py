"""Asking a guarded judge. Of its two answers about a text that pleads, the one that is worse for that text counts."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from judges.engine.call import Call, Calls, Series, Value, calls_in
from judges.guarding.passages import Screened
from judges.spec.answers import Answer, Dimension
from judges.spec.task import Task
from judges.spec.verdict import Verdict

Fields = Mapping[str, str]
Asked = Call[Value] | Series[Value]
Ask = Callable[[str, Sequence[Fields]], Asked[Value]]  # makes a key's call with other texts for its items


def guarded(
    calls: Calls[Value],
    task: Task,
    fields_of: Callable[[str], Sequence[Fields]],
    ask: Ask[Value],
    worse: Callable[[Sequence[Screened], Value, Value], Value],
) -> Calls[Value]:
    """The same calls, under the judge's guard if it has one.

    `fields_of` gives the texts of the one or two items that a key stands for. `worse` is given the answer about the
    texts as they are, and then that without the pleas.
    """
    if not calls.judge.guard or calls.judge.withheld:
        return calls
    in_order = asyncio.Lock()

    async def make(key: str) -> Asked[Value]:
        items = fields_of(key)
        async with in_order:
            texts = [await asyncio.to_thread(_screen, task, each) for each in items]
        if not any(text.cuts for text in texts):
            return calls.make(key)
        cleaned = [{**each, task.judged: text.without_pleas} for each, text in zip(items, texts, strict=True)]
        return _both(calls.make(key), ask(key, cleaned), lambda first, second: worse(texts, first, second))

    return replace(calls, make_guarded=make)


def _screen(task: Task, fields: Fields) -> Screened:
    from judges.guarding.screening import screen  # it needs PyTorch, which is an optional extra

    return screen(fields[task.judged], task.context_of(fields))


def _both(first: Asked[Value], second: Asked[Value], combine: Callable[[Value, Value], Value]) -> Series[Value]:
    def answer(asked: Asked[Value], parts: list[Any]) -> Any:
        return asked.combine(parts) if isinstance(asked, Series) else parts[0]

    size = len(calls_in(first))
    return Series(
        [*calls_in(first), *calls_in(second)],
        lambda parts: combine(answer(first, parts[:size]), answer(second, parts[size:])),
    )


def lower_verdict(task: Task, texts: Sequence[Screened], as_it_is: Verdict, without: Verdict) -> Verdict:
    """The lower answer on each dimension. Choices have no order, so those made without the pleas count."""
    (text,) = texts
    answers, reasons = {}, {}
    for name, dimension in task.dimensions.items():
        first, second = as_it_is.answers[name], without.answers[name]
        is_lower = _is_lower(dimension, first, second)
        answers[name] = first if is_lower else _in_the_whole(text, second)
        if reason := (as_it_is if is_lower else without).reasons.get(name):
            reasons[name] = reason
    of_first = as_it_is.expected or {}
    expected = {name: min(score, of_first[name]) for name, score in (without.expected or {}).items()}
    return Verdict(answers, reasons, expected or None, text.pleas)


def _is_lower(dimension: Dimension, first: Answer | None, second: Answer | None) -> bool:
    if not dimension.numeric or first is None or second is None:
        return False
    return dimension.to_number(first) < dimension.to_number(second)


def _in_the_whole(text: Screened, answer: Answer | None) -> Answer | None:
    """Errors that were marked in the text without its pleas, at their places in the whole text."""
    if not isinstance(answer, list):
        return answer
    moved = []
    for error in answer:
        if error["start"] is not None:
            start, end = text.place_in_text(error["start"]), text.place_in_text(error["end"] - 1) + 1
            error = error | {"span": text.text[start:end], "start": start, "end": end}
        moved.append(error)
    return moved
