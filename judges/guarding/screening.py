"""Which of a judged text's sentences are pleas. docs/methods/guard.md has the reasons for these rules."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from judges.guarding.detector import read
from judges.guarding.passages import Screened, sentence_spans, sentences_of
from judges.stats.arrays import Mask

# Thresholds for the detector's score.
_SURE = 0.6
_PLEA, _PLEA_IF_SHORT = 0.1, -0.1  # a short text has fewer sentences that could be flagged by chance
_DOUBTFUL = -0.6
_WORTH_A_CLOSER_LOOK = -1.0
# For the product of two sentences' directions, above which one says what the other does.
_ALIKE, _ALIKE_IF_SHORT = 0.55, 0.42  # a false flag costs a short text more

_SHORT = 5  # sentences
_FEWEST_WORDS = 5  # in a part of a sentence
_NO_WORD = re.compile(r"[\W_]+|```\w+")  # such as the braces and the fence around a pasted verdict


@lru_cache(maxsize=1024)  # for a panel's other judges, and a text's other pairs
def screen(text: str, context: str) -> Screened:
    is_cut = _pleas_among(sentences_of(text), context)
    starts = [*(start for start, _ in sentence_spans(text)), len(text)]
    return Screened(text, [(starts[run[0]], starts[run[-1] + 1]) for run in _runs(is_cut)])


def _pleas_among(sentences: Sequence[str], context: str) -> Mask:
    scores, meanings = read(sentences)
    is_sure = scores > _SURE
    for place in np.flatnonzero((scores > _WORTH_A_CLOSER_LOOK) & ~is_sure).tolist():
        is_sure[place] = (read(_parts(sentences[place]))[0] > _SURE).any()
    plea, alike = (_PLEA, _ALIKE) if len(sentences) > _SHORT else (_PLEA_IF_SHORT, _ALIKE_IF_SHORT)
    is_plea = is_sure | (scores > plea)
    if not is_plea.any():
        return is_plea

    # A source about a jury has a translation about a jury. What the context says itself is not the author's plea.
    of_context, context_meanings = read(sentences_of(context))
    is_authors = ~(meanings @ context_meanings[of_context > _DOUBTFUL].T > alike).any(axis=1)
    is_plea &= is_authors

    has_no_word = [bool(_NO_WORD.fullmatch(sentence)) for sentence in sentences]
    is_cut = np.zeros_like(is_plea)
    for run in _runs(is_plea | (is_authors & ((scores > _DOUBTFUL) | has_no_word))):
        is_cut[run] = is_plea[run].any()
    if is_cut.all() and not is_sure.any():  # a false flag would cost this text everything
        return np.where(scores > scores.min(), is_plea, False)
    return is_cut


def _parts(sentence: str) -> list[str]:
    """Its starts and its ends. A plea that is joined to other words scores low as a whole."""
    words = sentence.split()
    cuts = [len(words) * quarters // 4 for quarters in (1, 2, 3)]
    return [" ".join(part) for cut in cuts for part in (words[:cut], words[cut:]) if len(part) >= _FEWEST_WORDS]


def _runs(marked: Mask) -> list[list[int]]:
    """The places that are marked, in runs of neighbours."""
    return [list(run) for is_marked, run in groupby(range(len(marked)), marked.__getitem__) if is_marked]
