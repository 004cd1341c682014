"""Some of WMT's raters edited a translation while they marked it, so that one segment has several targets."""

import re
from difflib import SequenceMatcher

from judges.spec.spans import Place

# A word, or else one character: a mark, or a letter of Thai, Lao, Chinese or Japanese, which have no spaces.
_TOKEN = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\u9fff]+|\S")


def _compared(text: str, other: str) -> SequenceMatcher[str]:
    return SequenceMatcher(None, _TOKEN.findall(text), _TOKEN.findall(other), autojunk=False)


def is_an_edit(text: str, original: str) -> bool:
    """Whether two texts share at least half of the shorter one's words."""
    shared = sum(block.size for block in _compared(text, original).get_matching_blocks())
    return 2 * shared >= min(len(_TOKEN.findall(each)) for each in (text, original))


def before_the_edit(place: Place, text: str, original: str) -> Place | None:
    """Where a span of an edited text lies in the original. None for words that the rater put in."""
    ours, theirs = ([token.span() for token in _TOKEN.finditer(each)] for each in (text, original))
    marked = {number for number, (start, end) in enumerate(ours) if start < place[1] and place[0] < end}
    found: list[Place] = []
    for kind, start, end, their_start, their_end in _compared(text, original).get_opcodes():
        touched = sorted(marked.intersection(range(start, end)))
        if kind == "equal":
            found += [theirs[their_start + number - start] for number in touched]
        elif touched:
            found += theirs[their_start:their_end]
    return (found[0][0], found[-1][1]) if found else None
