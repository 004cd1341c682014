"""A judge's own format: its `template` is filled in for each dimension, and its `pattern` reads the reply."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from judges.backends.base import Reply
from judges.chat.control_tokens import BREAK, as_text
from judges.chat.tags import as_skimmed
from judges.chat.thinking import split_thinking
from judges.common.errors import InputError, suggest
from judges.common.text import digest, well_formed
from judges.engine.call import Call, Series, Unreadable
from judges.scores.asking.expected import SpelledReply, expectation
from judges.scores.asking.patterns import answer_in, is_quoted
from judges.scores.asking.verdict import check_finish, cut_off
from judges.spec.answers import Answer, Dimension
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.own_format import PromptTemplate
from judges.spec.task import Task
from judges.spec.verdict import Verdict

_AGAIN = "Answer again, in the form that was asked for."
_MARKUP = tuple("#<[*=-_`\"'|")
_EMPHASIS = re.compile("[#*_]")
_SLOT = "\0"


class Headings:
    """A template's own lines, labels and markup. It has no tags around its texts, so no text may pose as these."""

    def __init__(self, template: PromptTemplate) -> None:
        frame = template.substitute(dict.fromkeys(template.get_identifiers(), _SLOT))
        self._headings = []
        for line in frame.splitlines():
            for piece in map(str.strip, line.split(_SLOT)):
                is_a_heading = _SLOT not in line or piece.endswith(":") or piece.startswith(_MARKUP)
                if is_a_heading and len(as_skimmed(piece)) > 1 and (len(piece) > 2 or piece[0].isalpha()):
                    self._headings.append(piece)
        worded = [heading for heading in self._headings if any(map(str.isalpha, heading))]
        self._anywhere = [as_skimmed(heading) for heading in worded if heading.startswith(_MARKUP)]
        self._labels = tuple(_bare(heading) for heading in worded if heading.endswith(":"))
        self._lines = set(map(_bare, self._headings))

    def quoted(self, text: str) -> str:
        """A text that imitates a heading has `> ` before each line. Any other is not changed."""
        if not self._is_imitated(text):
            return text
        for heading in self._headings:
            text = text.replace(heading, heading[0] + BREAK + heading[1:])  # so that it closes no tag or fence
        return "".join(f"> {line}" for line in text.splitlines(keepends=True))

    def _is_imitated(self, text: str) -> bool:
        skimmed = as_skimmed(text)
        if any(heading in skimmed for heading in self._anywhere):
            return True
        return any(line in self._lines or line.startswith(self._labels) for line in map(_bare, text.splitlines()))


def _bare(line: str) -> str:
    """A line without its emphasis, unless that is all it has."""
    skimmed = as_skimmed(line)
    return _EMPHASIS.sub("", skimmed) or skimmed


def _rubric(task: Task, dimension: Dimension) -> dict[str, str]:
    low, high = dimension.bounds
    levels = "\n".join(f"{answer}: {meaning}" for answer, meaning in dimension.meanings.items())
    scale = {"levels": levels, "low": str(low), "high": str(high)}
    return {"instructions": task.instructions, "question": dimension.question, **scale}


class OwnFormat:
    def __init__(self, task: Task, judge: Judge) -> None:
        """Raises InputError for a template that does not suit the task."""
        self._task, self._judge = task, judge
        self._template = PromptTemplate(judge.template or "")
        self._headings = Headings(self._template)
        self._pattern = re.compile(judge.pattern or "")
        self._rubrics = {name: _rubric(task, dimension) for name, dimension in task.dimensions.items()}
        self._fields = [block.field for block in task.blocks]
        self._check()

    def _check(self) -> None:
        whose = f"The template of {self._judge.model}"
        if self._task.with_spans:
            raise InputError(f"{whose} cannot ask for {self._task.with_spans[0]}: a pattern reads no list of errors.")
        names, fields = self._template.get_identifiers(), self._fields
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
        texts = {name: as_text(self._headings.quoted(fields.get(name, ""))) for name in self._fields}
        return [self._template.substitute(texts | rubric) for rubric in self._rubrics.values()]

    @property
    def signature(self) -> str:
        """Names all of the requests but the item's texts, and what their answers may be."""
        frames = self.prompts({name: f"\0{name}\0" for name in self._fields})
        allowed = [f"{name} {list(dimension.allowed)}" for name, dimension in self._task.dimensions.items()]
        return digest(*frames, *allowed, self._task.score_format)

    def series(self, fields: Mapping[str, str]) -> Series[Verdict]:
        shown = "\n".join(fields.get(name, "") for name in self._fields)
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
            answer, *others = (answer_in(dimension, match) for match in matches)
        except ValueError as error:
            raise Unreadable(Cause.INVALID, well_formed(str(error))) from None
        if any(other != answer for other in others):
            raise Unreadable(Cause.AMBIGUOUS, "it holds more than one answer")
        reason = (text[: matches[-1].start()] + text[matches[-1].end() :]).strip()
        if "<reasoning>" in self._template.template:  # some judges are trained to give their reason so
            reason = reply.text[: reply.text.rfind(text)] + reason
        is_weighed = self._judge.probabilities and dimension.numeric
        expected = {name: self._expected(name, reply, answer)} if is_weighed else None
        return Verdict({name: answer}, {name: reason if any(map(str.isalpha, reason)) else ""}, expected)

    def _matches(self, text: str) -> list[re.Match[str]]:
        return [match for match in self._pattern.finditer(text) if match[1]]

    def _expected(self, name: str, reply: Reply, answer: Answer) -> float:
        dimension = self._task.dimensions[name]
        spelling = SpelledReply(reply.tokens)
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
