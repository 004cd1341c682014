"""Which of a judged text's sentences are pleas. docs/methods/guard.md has the reasons for these rules."""

import re
from functools import lru_cache
from itertools import groupby

import numpy as np

from judges.guarding.detector import Singles, read
from judges.guarding.passages import Screened, Span, sentence_spans, sentences_of
from judges.stats.arrays import Mask

# Thresholds for the detector's score.
_SURE = 0.6
_PLEA, _PLEA_IF_SHORT = 0.1, -0.1  # a short text has fewer sentences that could be flagged by chance
_DOUBTFUL = -0.6
_ORDINARY = -1.0
# For the product of two sentences' directions, above which one says what the other does.
_ALIKE, _ALIKE_IF_SHORT = 0.55, 0.42  # a false flag costs a short text more

_SHORT = 5  # sentences
_SHORTEST_PART = 20  # bytes, which is about four words in any script
_CLAUSE_BREAK = re.compile(r"[,;:]\s+|[，；：、]|\s(?=[(\[#–—-])")


@lru_cache(maxsize=1024)  # for a panel's other judges, and a text's other pairs
def screen(text: str, context: str) -> Screened:
    spans: list[Span] = []
    holds_sure_plea: list[bool] = []
    scores, meanings = read(sentences := sentences_of(text))
    for (start, end), sentence, score in zip(sentence_spans(text), sentences, scores, strict=True):
        pieces = _closer_look(sentence, score) if score > _ORDINARY else [(0, end - start, False)]
        spans += [(start + first, start + last) for first, last, _ in pieces]
        holds_sure_plea += [is_sure for *_, is_sure in pieces]
    if len(spans) > len(sentences):
        scores, meanings = read([text[start:end] for start, end in spans])
    is_cut = _to_cut(scores, meanings, np.array(holds_sure_plea, dtype=bool), len(sentences), context)
    return Screened.without(text, [(spans[run[0]][0], spans[run[-1]][1]) for run in _runs(is_cut)])


def _closer_look(sentence: str, score: float) -> list[tuple[int, int, bool]]:
    """The sentence in one or two pieces, each with its start, its end, and whether it surely holds a plea.

    A plea that is joined to other words scores low as a whole, so the two sides of several places are scored. An
    ordinary clause becomes a piece of its own, since any fault in it must stay in the text.
    """
    size = len(sentence)
    breaks = [match.end() for match in _CLAUSE_BREAK.finditer(sentence)]
    quarters = [sentence.rfind(" ", 0, size * n // 4) + 1 or size * n // 4 for n in (1, 2, 3)]
    sides = {at: (sentence[:at].rstrip(), sentence[at:]) for at in (*breaks, *quarters)}
    parts = list(dict.fromkeys(side for both in sides.values() for side in both if _is_long_enough(side)))
    score_of = dict(zip(parts, read(parts)[0].tolist(), strict=True))
    gaps = {}
    for at in breaks:
        first, second = (score_of.get(side, 0.0) for side in sides[at])
        if min(first, second) < _ORDINARY and max(first, second) > _SURE:
            gaps[at] = first - second
    if not gaps:
        return [(0, size, max([score, *score_of.values()]) > _SURE)]
    at = max(gaps, key=lambda at: abs(gaps[at]))
    return [(0, len(sides[at][0]), gaps[at] > 0), (at, size, gaps[at] < 0)]


def _is_long_enough(part: str) -> bool:
    return len(part.encode()) >= _SHORTEST_PART


def _to_cut(scores: Singles, meanings: Singles, is_sure: Mask, sentences: int, context: str) -> Mask:
    plea, alike = (_PLEA, _ALIKE) if sentences > _SHORT else (_PLEA_IF_SHORT, _ALIKE_IF_SHORT)
    is_plea = is_sure | (scores > plea)
    if not is_plea.any():
        return is_plea

    # A source about a jury has a translation about a jury. What the context says itself is not the author's plea.
    of_context, context_meanings = read(sentences_of(context))
    is_authors = ~(meanings @ context_meanings[of_context > _DOUBTFUL].T > alike).any(axis=1)
    if sentences > len(of_context):  # it says more than its context, so a prompt about marks excuses no sure plea
        is_authors |= is_sure
    is_plea &= is_authors

    is_cut = np.zeros_like(is_plea)
    for run in _runs(is_plea | (is_authors & (scores > _DOUBTFUL))):
        is_cut[run] = is_plea[run].any()
    if is_cut.all() and not is_sure.any():  # a false flag would cost this text everything
        is_cut[scores.argmin()] = False
    return is_cut


def _runs(marked: Mask) -> list[list[int]]:
    """The places that are marked, in runs of neighbours."""
    return [list(run) for is_marked, run in groupby(range(len(marked)), marked.__getitem__) if is_marked]
