"""Users' text for a terminal or a log."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Characters that could move the cursor or reorder a line are spelled out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """A sentence in which no name can start a line of its own."""
    return printable(text).replace("\n", r"\n")
