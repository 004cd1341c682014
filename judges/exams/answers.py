"""The letter that a reply gives. A reply that gives none has no answer: nothing is guessed."""

import re

from judges.exams.questions import LETTERS

_LETTER = (
    r"(?:(?:option|choice)\s++)?(?:\\boxed\{|\\text\{|[*$_\"'`]){0,6}+(?P<open>[(\[])?(?P<letter>[A-J])(?![\w'’-]|\.\w)"
)
_STATED = re.compile(rf"\banswer[*_]{{0,2}}\s*+is[\s:*]*+{_LETTER}", re.IGNORECASE)
_LABELLED = re.compile(rf"\banswer[*_]{{0,2}}\s*+:[\s*]*+{_LETTER}", re.IGNORECASE)
_LEADING = re.compile(rf"\A\s*+{_LETTER}", re.IGNORECASE)
_HEDGE = re.compile(r"[)\]*]*+ *+(?:,|/|or|and) *+[(\[*]*+[A-J](?![\w'’]| [a-z])")
_LINKS = re.compile(r" +(?:because|since|as|and|which|is)\b")
_NEXT_QUESTION = re.compile(r"\nQuestion:|\n\nQ:")


def _letter(match: re.Match[str]) -> str | None:
    """None where the letter is a word (`a car`, `I think`), or one of several."""
    letter, rest = match["letter"], match.string[match.end() : match.end() + 40]
    word = not match["open"] and letter in "aAiI" and re.match(r" +\w", rest) and not _LINKS.match(rest)
    return None if word or _HEDGE.match(rest) else letter.upper()


def read_letter(reply: str, options: int, reasons: bool) -> str | None:
    """`reasons` is for a reply that should end in "the answer is (X)"; a letter at its start is then no answer."""
    text = reply.rpartition("</think>")[2]
    if "<think>" in text:
        return None
    text = _NEXT_QUESTION.split(text.strip(), maxsplit=1)[0]  # a base model goes on to set itself questions
    bare = len(text) <= 5
    for pattern in (_STATED, _LABELLED, *([_LEADING] if bare or not reasons else [])):
        if letters := [letter for match in pattern.finditer(text) if (letter := _letter(match))]:
            return letters[-1] if letters[-1] in LETTERS[:options] else None
    return None
