"""Keeping a text from posing as a part of a judge's own `template`, which has no tags around its texts."""

import re

from judges.chat.control_tokens import BREAK
from judges.chat.tags import as_skimmed
from judges.spec.own_format import PromptTemplate

_MARKUP = tuple("#<[*=-_`\"'|")
_EMPHASIS = re.compile("[#*_]")
_SLOT = "\0"


class Headings:
    """A template's own lines, and its labels and markup beside what is filled in."""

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
