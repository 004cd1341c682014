"""The errors that users are meant to see, the logger for what they should know, and the wording of both."""

import difflib
import logging
import math
import re
from collections.abc import Iterable, Sequence

from judges.common.options import option

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Characters that could move the cursor or reorder a line are spelled out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """A sentence in which no name can start a line of its own."""
    return printable(text).replace("\n", r"\n")


def _as_one_line(record: logging.LogRecord) -> bool:
    record.msg, record.args = one_line(record.getMessage()), None
    return True


log = logging.getLogger("judges")
log.addFilter(_as_one_line)


class JudgesError(Exception):
    """Work had to stop. The message says why and what to do; finished records are kept.

    Each argument is a line of the message.
    """

    def __str__(self) -> str:
        return "\n".join(one_line(str(line)) for line in self.args)


class InputError(JudgesError):
    """A file or an option is wrong. Nothing was called or changed."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence naming the known word nearest to `word`, or else all of them."""
    options = list(known)
    nearest = difflib.get_close_matches(word.lower(), options, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(options)}."


def some(things: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    """The first few of a list, and how many more there are."""
    rest = f"{separator.removesuffix('and ')}and {len(things) - most:,} more" if len(things) > most else ""
    return separator.join(map(one_line, things[:most])) + rest


def listed(names: list[str], last: str = "and", most: int = 3) -> str:
    """`a`, `a and b`, `a, b and c`, or the first few and how many more there are."""
    if len(names) > most:
        return f"{', '.join(names[:most])} {last} {len(names) - most:,} more"
    if len(names) > 1:
        return f"{', '.join(names[:-1])} {last} {names[-1]}"
    return names[0]


def indented(things: Sequence[str]) -> list[str]:
    """The first few of a list, as indented lines of a message."""
    return [f"  {line}" for line in some(things, separator="\n").split("\n")]


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def one_of(name: str, value: str | None, allowed: Iterable[str]) -> None:
    """Check an option that takes one of a few words."""
    allowed = list(allowed)
    if value is not None and value not in allowed:
        raise InputError(f"{option(name, value)} is not known. {suggest(str(value), allowed)}")


def at_least(name: str, value: float | None, least: float) -> None:
    """Check an option that takes a number."""
    if value is not None and not least <= value < math.inf:
        raise InputError(f"{option(name, value)} cannot be used. Give {least} or more.")
