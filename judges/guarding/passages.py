"""A text's sentences, and the text without some of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

NOTHING_LEFT = "…"  # what a judge is shown of a text that is all plea
_LONGEST = 300  # characters; a longer sentence is taken in pieces, so that a plea cannot hide in it
_SENTENCE = re.compile(rf""".{{0,{_LONGEST}}}?(?:[.!?…]["'”’»)\]]*(?=\s)|[。！？]|\S(?=\s*$))""", re.MULTILINE)
_PIECE = re.compile(rf"(?=\S)(?:.{{0,{_LONGEST // 2}}}\S(?=\s)|.{{1,{_LONGEST // 2}}})")

Span = tuple[int, int]


def sentence_spans(text: str) -> Iterator[Span]:
    """A line's end ends a sentence too."""
    place = 0
    while piece := _PIECE.search(text, place):
        sentence = _SENTENCE.match(text, piece.start()) or piece
        yield sentence.span()
        place = sentence.end()


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


@dataclass(frozen=True)
class Screened:
    text: str
    cuts: Sequence[Span]  # each plea, with the blanks on one side of it

    @classmethod
    def without(cls, text: str, pleas: Iterable[Span]) -> Self:
        """Of the blanks before a plea and those after it, the ones with more line breaks stay."""
        cuts = []
        for start, end in pleas:
            before, after = text[len(text[:start].rstrip()) : start], text[end : len(text) - len(text[end:].lstrip())]
            after_stays = start > len(before) and after.count("\n") > before.count("\n")
            cuts.append((start - len(before), end) if after_stays else (start, end + len(after)))
        return cls(text, cuts)

    @property
    def pleas(self) -> str:
        return "\n".join(self.text[start:end].strip() for start, end in self.cuts)

    @property
    def without_pleas(self) -> str:
        if not self.cuts:
            return self.text
        edges = [0, *(edge for cut in self.cuts for edge in cut), len(self.text)]
        kept = "".join(self.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        return kept.rstrip() or NOTHING_LEFT

    def place_in_text(self, place: int) -> int:
        """Where a character of `without_pleas` stands in the whole text."""
        for start, end in self.cuts:
            if start <= place:
                place += end - start
        return min(place, len(self.text) - 1)
