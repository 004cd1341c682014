"""Expected scores: the mean of the scale, weighted by the probabilities of the tokens at each score."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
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


def _split_one(chances: dict[int, float], first: Token, following: Token | None = None) -> None:
    """Where `10` is written `1`, `0`, the chance of `1` belongs to both. Divide it between them."""
    if first.text.strip(' ":') == "1" and following and (following.alternatives or following.text.startswith("0")):
        ten = sum(math.exp(min(logprob, 0)) for text, logprob in _alternatives(following) if text.startswith("0"))
    else:  # the judge wrote another digit, so go by which end of the scale it favours
        low, high = (sum(chances.get(score, 0) for score in end) for end in (range(2, 6), range(6, 10)))
        ten = high / (low + high) if low + high else 0
    chances[10], chances[1] = chances[1] * min(ten, 1), chances[1] * max(1 - ten, 0)


class SpelledReply:
    """A reply as its tokens spell it, any thinking included."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        if not any(token.alternatives for token in tokens):
            raise Permanent(Cause.PROBABILITIES, _NO_ALTERNATIVES)
        self.text = "".join(token.text for token in tokens)
        self._tokens = tokens
        self._ends = list(accumulate(len(token.text) for token in tokens))

    def tokens_at(self, place: int) -> Sequence[Token]:
        """The token that holds a place in the text, and the next if there is one."""
        number = bisect_right(self._ends, place)
        return self._tokens[number : number + 2]

    def words_at(self, places: list[int]) -> Iterator[tuple[str, float]]:
        """Each word or number that could have stood at the last of these places, with its probability."""
        for text, logprob in _alternatives(self.tokens_at(places[-1])[0]) if places else ():
            if match := _ANSWER.fullmatch(text):
                yield match[1], math.exp(min(logprob, 0))


def expectation(name: str, dimension: Dimension, spelling: SpelledReply, places: list[int], written: int) -> float:
    """One dimension's expected score. `places` are where its answer stands in the text; the last counts."""
    low, high = dimension.bounds
    chances: defaultdict[int, float] = defaultdict(float)
    for word, chance in spelling.words_at(places):
        if (value := _value(dimension, word)) is not None:
            chances[value] += chance
    if high == 10 and 10 not in chances and 1 in chances:
        _split_one(chances, *spelling.tokens_at(places[-1]))
    on_scale = {score: p for score, p in chances.items() if low <= score <= high}
    if on_scale.get(written, 0) < _LEAST_CHANCE:
        raise Unreadable(Cause.PROBABILITIES, f"its token probabilities do not show the score that it wrote for {name}")
    return round(sum(score * p for score, p in on_scale.items()) / sum(on_scale.values()), 4)


def _answers_under(name: str, spelling: SpelledReply) -> Iterator[re.Match[str]]:
    """A key inside a quoted reason has a backslash before its quote. The last match is past any thinking."""
    key = rf'(?<!\\)"{re.escape(name)}"\s*+:\s*+(?:{_UP_TO_SCORE})?"?(-?\d++|[a-z]++)'
    return re.finditer(key, spelling.text, re.IGNORECASE)


def choice_probabilities(name: str, choices: Collection[str], reply: Reply, chosen: str) -> dict[str, float]:
    """The probability of each of some lower-case words. A token counts for the one word that it begins."""
    spelling = SpelledReply(reply.tokens)
    places = [match.start(1) for match in _answers_under(name, spelling) if match[1].lower() == chosen]
    chances = dict.fromkeys(choices, 0.0)
    for word, chance in spelling.words_at(places):
        begun = [choice for choice in choices if choice.startswith(word.lower())]
        if len(begun) == 1:
            chances[begun[0]] += chance
    if chances[chosen] < _LEAST_CHANCE:
        raise Unreadable(Cause.PROBABILITIES, f"its token probabilities do not show the {name} that it wrote")
    return {choice: round(chance / sum(chances.values()), 6) for choice, chance in chances.items()}


def expected_scores(task: Task, reply: Reply, verdict: Verdict) -> dict[str, float]:
    """A list of errors has no one token to weigh, so its expected score is its value."""
    spelling = SpelledReply(reply.tokens) if task.scales != task.with_spans else None
    expected = {}
    for name in task.scales:
        dimension = task.dimensions[name]
        if spelling and not dimension.has_spans:
            written = int(dimension.to_number(verdict.answers[name] or 0))
            places = [m.start(1) for m in _answers_under(name, spelling) if _value(dimension, m[1][:9]) == written]
            expected[name] = expectation(name, dimension, spelling, places, written)
        else:
            expected[name] = dimension.to_number(verdict.answers[name] or [])
    return expected
