"""Writing a list of marked errors. The model says how many there are, and its spans can only be the text's own words.

Left to itself, a small model garbles the words that it copies. Told so, it then reports no error at all.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

from judges.backends.base import Schema
from judges.backends.faults import Fault
from judges.backends.local.chat import Chat
from judges.backends.local.network import Query, Steps, shared_start
from judges.spec.causes import Cause
from judges.spec.spans import cuts_a_word

_MAX_MARK_TOKENS = 8
_LIKELIEST = 20  # tokens, among which the closing quote is looked for


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class ErrorList:
    chat: Chat
    pick: Callable[[torch.Tensor], int]  # a place in some log probabilities, at the judge's temperature
    room: int
    text: str

    def write(self, before: str, schema: Schema) -> Steps[str]:
        """The list ends when the model closes it, or begins to repeat itself."""
        entries: list[str] = []
        goes_on = yield from self._writes_first("{", before.rstrip())
        while goes_on and len(entries) < schema["maxItems"]:
            opened = before + "[" + "".join(f"{entry}, " for entry in entries)
            entry = yield from self._entry(opened, schema["items"])
            if entry in entries:
                break
            entries.append(entry)
            goes_on = yield from self._writes_first(",", opened + entry.rstrip('"}'))
        return f"[{', '.join(entries)}]"

    def _entry(self, before: str, schema: Schema) -> Steps[str]:
        entry = "{"
        for number, (key, of) in enumerate(schema["properties"].items()):
            entry += f"{', ' if number else ''}{as_json(key)}: "
            if "enum" in of:
                entry += yield from self._one_of(before + entry, [as_json(option) for option in of["enum"]])
            else:
                entry += as_json((yield from self._span(before + entry, of["maxLength"])))
        return entry + "}"

    def _next(self, tokens: list[int]) -> Steps[torch.Tensor]:
        if len(tokens) >= self.room:
            raise Fault(Cause.CONTEXT, "the list of errors does not fit the model's context. Shorten the text.")
        rows = yield Query(tokens)
        return rows[0]

    def _writes_first(self, mark: str, before: str) -> Steps[bool]:
        """Whether the model would write this mark before a `]`. It writes freely, since such marks share tokens."""
        tokens = self.chat.encode(before)
        for _ in range(_MAX_MARK_TOKENS):
            tokens = [*tokens, self.pick((yield from self._next(tokens)))]
            if marks := [character for character in self.chat.decode(tokens[-1:]) if character in (mark, "]")]:
                return marks[0] == mark
        raise Fault(Cause.INVALID, "the model does not write a list of errors")

    def _one_of(self, before: str, options: list[str]) -> Steps[str]:
        """It is taken token by token, which needs far fewer passes than the probability of each option."""
        left = {option: self.chat.encode(f"{before}{option},") for option in options}
        while len(left) > 1:
            fork = shared_start(*left.values())
            logprobs = yield from self._next(next(iter(left.values()))[:fork])
            branches = sorted({tokens[fork] for tokens in left.values()})
            taken = branches[self.pick(logprobs[branches])]
            left = {option: tokens for option, tokens in left.items() if tokens[fork] == taken}
        return next(iter(left))

    def _span(self, before: str, longest: int) -> Steps[str]:
        """At each token the model goes on with words that the text has there, or closes the quotation."""
        text = self.text
        starts = [start for start in range(len(text)) if not text[start].isspace() and not cuts_a_word(text, start)]
        left = {start: self.chat.encode(as_json(text[start : start + longest])[1:-1]) for start in starts}
        opening = self.chat.encode(before + '"')
        made: list[int] = []
        span = ""
        while branches := sorted({tokens[len(made)] for tokens in left.values() if len(tokens) > len(made)}):
            logprobs = yield from self._next(opening + made)
            may_close = not made or self._whole_words(made, left) is not None
            closing = self._closing(logprobs, at_once=not made) if may_close else -math.inf
            taken = self.pick(torch.cat([logprobs[branches], torch.tensor([closing])]))
            if taken == len(branches):
                break
            made.append(branches[taken])
            left = {start: tokens for start, tokens in left.items() if tokens[: len(made)] == made}
            span = self._whole_words(made, left) or span
        return span

    def _whole_words(self, made: list[int], left: dict[int, list[int]]) -> str | None:
        """The words that these tokens spell, unless they end inside a word or a character."""
        try:
            span = str(json.loads(f'"{self.chat.decode(made)}"')).strip()
        except ValueError:
            return None
        is_whole = any(self.text.startswith(span, at) and not cuts_a_word(self.text, at + len(span)) for at in left)
        return span if is_whole else None

    def _closing(self, logprobs: torch.Tensor, at_once: bool) -> float:
        """The log probability of a closing quote, which often shares a token with the mark before it."""
        tokens = logprobs.topk(_LIKELIEST).indices.tolist()
        texts = [self.chat.decode([token]) for token in tokens]
        closing = [
            t for t, text in zip(tokens, texts, strict=True) if text.startswith('"') or ('"' in text and not at_once)
        ]
        return float(torch.logsumexp(logprobs[closing], dim=0))
