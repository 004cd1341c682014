"""A judge's own format: its `template` is filled in for each dimension, and its `pattern` reads the reply."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from judges.backends.base import Reply
from judges.chat.control_tokens import as_text
from judges.chat.thinking import split_thinking
from judges.common.errors import InputError, suggest
from judges.common.text import digest, well_formed
from judges.engine.call import Call, Series, Unreadable
from judges.scores.asking.expected import Spelling, expectation
from judges.scores.asking.headings import Headings
from judges.scores.asking.patterns import answer_in, is_quoted
from judges.scores.asking.verdict import check_finish, cut_off
from judges.spec.answers import Answer, Dimension
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.own_format import PromptTemplate
from judges.spec.task import Task
from judges.spec.verdict import Verdict

_AGAIN = "Answer again, in the form that was asked for."


def _rubric(task: Task, dimension: Dimension) -> dict[str, str]:
    low, high = dimension.bounds
    levels = "\n".join(f"{answer}: {meaning}" for answer, meaning in dimension.meanings.items())
    return {
        "instructions": task.instructions,
        "question": dimension.question,
        "levels": levels,
        "low": str(low),
        "high": str(high),
    }


class OwnFormat:
    def __init__(self, task: Task, judge: Judge) -> None:
        """Raises InputError for a template that does not suit the task."""
        self._task = task
        self._judge = judge
        self._template = PromptTemplate(judge.template or "")
        self._headings = Headings(self._template)
        self._pattern = re.compile(judge.pattern or "")
        self._rubrics = {name: _rubric(task, dimension) for name, dimension in task.dimensions.items()}
        self._check()

    def _check(self) -> None:
        whose = f"The template of {self._judge.model}"
        if self._task.with_spans:
            raise InputError(f"{whose} cannot ask for {self._task.with_spans[0]}: a pattern reads no list of errors.")
        names = self._template.get_identifiers()
        fields = [block.field for block in self._task.blocks]
        rubric = next(iter(self._rubrics.values()))
        for name in names:
            if name not in fields and name not in rubric:
                known = [field if field.isidentifier() else f"{{{field}}}" for field in (*fields, *rubric)]
                raise InputError(
                    f"{whose} has ${name}, and the task {self._task.name} has no such field. {suggest(name, known)}"
                )
            if name in fields and name in rubric:
                raise InputError(
                    f"{whose} has ${name}, which is both a field of {self._task.name} and a part of its rubric. "
                    "Rename the field, and give the old name under `aliases`."
                )
        if self._task.judged not in names:
            raise InputError(f"{whose} never shows the judged text. Put ${{{self._task.judged}}} in it.")
        if len(set(self.prompts({}))) < len(self._rubrics):
            raise InputError(f"{whose} would ask the same about several dimensions. Put $question in it.")

    def prompts(self, fields: Mapping[str, str]) -> list[str]:
        """One for each dimension. A `$` in a text is not filled in."""
        texts = {
            block.field: as_text(self._headings.quoted(fields.get(block.field, ""))) for block in self._task.blocks
        }
        return [self._template.substitute(texts | rubric) for rubric in self._rubrics.values()]

    @property
    def signature(self) -> str:
        """Names all of the requests but the item's texts, and what their answers may be."""
        frames = self.prompts({block.field: f"\0{block.field}\0" for block in self._task.blocks})
        allowed = [f"{name} {list(dimension.allowed)}" for name, dimension in self._task.dimensions.items()]
        return digest(*frames, *allowed, self._task.score_format)

    def longest(self, item_bytes: int) -> int:
        return max(len(prompt.encode()) for prompt in self.prompts({})) + item_bytes

    def series(self, fields: Mapping[str, str]) -> Series[Verdict]:
        shown = "\n".join(fields.get(block.field, "") for block in self._task.blocks)
        calls = [
            Call([{"role": "user", "content": prompt}], partial(self._read, name, shown), _AGAIN)
            for name, prompt in zip(self._task.dimensions, self.prompts(fields), strict=True)
        ]
        return Series(calls, _joined)

    def _read(self, name: str, shown: str, reply: Reply) -> Verdict:
        """The verdict on one dimension."""
        check_finish(reply)
        dimension = self._task.dimensions[name]
        _, text = _answer_of(reply.text)
        matches = [match for match in self._matches(text) if not is_quoted(match, shown)]
        answers_first = matches and matches[0].start() == 0 and len(text) > matches[0].end() + 1
        if reply.finish == "length" and not answers_first:
            raise cut_off()
        if not text:
            raise Unreadable(Cause.EMPTY, "it is empty")
        if not matches:
            raise Unreadable(Cause.INVALID, "it has no answer in the form that was asked for")
        try:
            answers = [answer_in(dimension, match) for match in matches]
        except ValueError as error:
            raise Unreadable(Cause.INVALID, well_formed(str(error))) from None
        if any(answer != answers[0] for answer in answers):
            raise Unreadable(Cause.AMBIGUOUS, "it holds more than one answer")
        answer = answers[0]
        reason = (text[: matches[-1].start()] + text[matches[-1].end() :]).strip()
        if "<reasoning>" in self._template.template:  # some judges are trained to give their reason so
            reason = reply.text[: reply.text.rfind(text)] + reason
        expected = None
        if self._judge.probabilities and dimension.numeric:
            expected = {name: self._expected(name, reply, answer)}
        return Verdict({name: answer}, {name: reason if any(map(str.isalpha, reason)) else ""}, expected)

    def _matches(self, text: str) -> list[re.Match[str]]:
        return [match for match in self._pattern.finditer(text) if match[1]]

    def _expected(self, name: str, reply: Reply, answer: Answer) -> float:
        dimension = self._task.dimensions[name]
        spelling = Spelling(reply.tokens)
        start, text = _answer_of(spelling.text)
        places = []
        for match in self._matches(text):
            with suppress(ValueError):
                if answer_in(dimension, match) == answer:
                    places.append(start + match.start(1))
        return expectation(name, dimension, spelling, places, int(dimension.to_number(answer)))


def _joined(verdicts: list[Verdict]) -> Verdict:
    return Verdict(
        {name: answer for each in verdicts for name, answer in each.answers.items()},
        {name: reason for each in verdicts for name, reason in each.reasons.items()},
        {name: score for each in verdicts for name, score in (each.expected or {}).items()} or None,
    )


def _answer_of(reply: str) -> tuple[int, str]:
    """Where a reply's words start after any thinking, and those words."""
    split = split_thinking(reply)
    text = reply[split.start : split.end].lstrip()
    return split.end - len(text), text.rstrip()
