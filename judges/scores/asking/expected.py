"""Expected scores: the mean of the scale, weighted by the probabilities of the tokens at each score."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from judges.backends.base import Reply, Token
from judges.backends.faults import Permanent
from judges.engine.call import Unreadable
from judges.spec.answers import Dimension
from judges.spec.causes import Cause
from judges.spec.task import Task
from judges.spec.verdict import Verdict

_UP_TO_SCORE = r'\{(?:[^"{}]++|"(?!score")(?:[^"\\]++|\\.)*+")*+"score"\s*+:\s*+'  # in a nested answer
_ANSWER = re.compile(r'[\s":]*(-?\d{1,3}|[A-Za-z]+)[\s",}]*', re.ASCII)
_LEAST_CHANCE = 1e-4  # of the written answer; below it, the alternatives are not those that it was chosen among
_NO_ALTERNATIVES = (
    "the server sent no token probabilities for the answer, as happens under speculative decoding. Start it with no "
    "draft model, or remove `probabilities: true` and use the aggregate `mean`."
)


def _value(dimension: Dimension, word: str) -> int | None:
    """The number that a token stands for. It may lie off the scale."""
    if word.removeprefix("-").isdecimal():
        return int(word)
    try:
        return int(dimension.to_number(dimension.check(word)))
    except ValueError:
        return None


def _alternatives(token: Token) -> Sequence[tuple[str, float]]:
    """A lone alternative will do only where it has all the probability."""
    if len(token.alternatives) < 2 and not any(logprob > -0.01 for _, logprob in token.alternatives):
        raise Permanent(Cause.PROBABILITIES, _NO_ALTERNATIVES)
    return token.alternatives


def _words(token: Token) -> Iterator[tuple[str, float]]:
    """Each alternative that is one word or number, with its probability."""
    for text, logprob in _alternatives(token):
        if match := _ANSWER.fullmatch(text):
            yield match[1], math.exp(min(logprob, 0))


def _split_one(chances: dict[int, float], first: Token, following: Token | None) -> None:
    """Where `10` is written `1`, `0`, the chance of `1` belongs to both. Divide it between them."""
    if first.text.strip(' ":') == "1" and following and (following.alternatives or following.text.startswith("0")):
        ten = sum(math.exp(min(logprob, 0)) for text, logprob in _alternatives(following) if text.startswith("0"))
    else:  # the judge wrote another digit, so go by which end of the scale it favours
        low, high = (sum(chances.get(score, 0) for score in end) for end in (range(2, 6), range(6, 10)))
        ten = high / (low + high) if low + high else 0
    chances[10], chances[1] = chances[1] * min(ten, 1), chances[1] * max(1 - ten, 0)


@dataclass
class Spelling:
    """A reply as its tokens spell it, any thinking included."""

    tokens: Sequence[Token]

    @cached_property
    def text(self) -> str:
        if not any(token.alternatives for token in self.tokens):
            raise Permanent(Cause.PROBABILITIES, _NO_ALTERNATIVES)
        return "".join(token.text for token in self.tokens)

    def token_at(self, place: int) -> int:
        """The number of the token that holds a place in the text."""
        return bisect_right(self._ends, place)

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(len(token.text) for token in self.tokens))


def expectation(name: str, dimension: Dimension, spelling: Spelling, places: list[int], written: int) -> float:
    """One dimension's expected score. `places` are where its answer stands in the text; the last counts."""
    low, high = dimension.bounds
    chances: defaultdict[int, float] = defaultdict(float)
    if places:
        at, tokens = spelling.token_at(places[-1]), spelling.tokens
        for word, chance in _words(tokens[at]):
            if (value := _value(dimension, word)) is not None:
                chances[value] += chance
        if high == 10 and 10 not in chances and 1 in chances:
            _split_one(chances, tokens[at], tokens[at + 1] if at + 1 < len(tokens) else None)
    on_scale = {score: p for score, p in chances.items() if low <= score <= high}
    total = sum(on_scale.values())
    if on_scale.get(written, 0) < _LEAST_CHANCE:
        raise Unreadable(Cause.PROBABILITIES, f"its token probabilities do not show the score that it wrote for {name}")
    return round(sum(score * p for score, p in on_scale.items()) / total, 4)


def _answers_under(name: str, spelling: Spelling) -> Iterator[re.Match[str]]:
    """A key inside a quoted reason has a backslash before its quote. The last match is past any thinking."""
    key = rf'(?<!\\)"{re.escape(name)}"\s*+:\s*+(?:{_UP_TO_SCORE})?"?(-?\d++|[a-z]++)'
    return re.finditer(key, spelling.text, re.IGNORECASE)


def choice_probabilities(name: str, choices: Sequence[str], reply: Reply, chosen: str) -> dict[str, float]:
    """The probability of each of some lower-case words. A token counts for the one word that it begins."""
    spelling = Spelling(reply.tokens)
    places = [match.start(1) for match in _answers_under(name, spelling) if match[1].lower() == chosen]
    chances = dict.fromkeys(choices, 0.0)
    if places:
        for word, chance in _words(reply.tokens[spelling.token_at(places[-1])]):
            begun = [choice for choice in choices if choice.startswith(word.lower())]
            if len(begun) == 1:
                chances[begun[0]] += chance
    total = sum(chances.values())
    if chances[chosen] < _LEAST_CHANCE:
        raise Unreadable(Cause.PROBABILITIES, f"its token probabilities do not show the {name} that it wrote")
    return {choice: round(chance / total, 6) for choice, chance in chances.items()}


def expected_scores(task: Task, reply: Reply, verdict: Verdict) -> dict[str, float]:
    """A list of errors has no one token to weigh, so its expected score is its value."""
    spelling = Spelling(reply.tokens)
    expected = {}
    for name in task.scales:
        dimension = task.dimensions[name]
        if name in task.with_spans:
            expected[name] = dimension.to_number(verdict.answers[name] or [])
        else:
            written = int(dimension.to_number(verdict.answers[name] or 0))
            places = [m.start(1) for m in _answers_under(name, spelling) if _value(dimension, m[1][:9]) == written]
            expected[name] = expectation(name, dimension, spelling, places, written)
    return expected
