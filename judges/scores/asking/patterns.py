"""What a judge's own `pattern` finds in a reply, and whether that is the judge's answer."""

import re

from judges.spec.answers import Answer, Dimension

_NUMBER_BEFORE = re.compile(r"(?:\d[.,]?|\d *[–—~-] *|(?<!\w)[-−]|\d\W*(?:or|to|and) )\Z", re.IGNORECASE)
_NUMBER_AFTER = re.compile(r"[.,–-]?\d| ?[½¼¾]| (?:or|to) \d", re.IGNORECASE)
_TOP_BEFORE = re.compile(
    r"(?:/|\b(?:out|one|two|three|four|five|six|seven|eight|nine) of(?: a| the)?(?: possible)?|\bmax(?:imum)?\W*)"
    r"[\s*]*\Z",
    re.IGNORECASE,
)
_STATED = re.compile(r"\b(?:score|rating|grade|(?:give|rate)(?: it)?(?: an?)?)[ :=*]++(\d++)(?! ?(?:-|to|–) ?\d)", re.I)
_TOP_AFTER = re.compile(
    r"[ (*]*(?:/|of|(?:\w+ )?out of|on a scale (?:of|from) \d+ ?(?:to|-|–)) *(?P<top>\d+)", re.IGNORECASE
)
_USUAL_TOPS = ("5", "10", "100")
_STATEMENT_ENDS = re.compile(r"[\n:=]|[.!?]\s")
_LETTER = re.compile("[A-Za-z]")
_NEAR = 200  # characters before an answer that may belong to its statement


def is_quoted(match: re.Match[str], shown: str) -> bool:
    """A marked answer that the item has too counts only where it opens or ends the reply."""
    is_marked = match[0].strip() != match[1].strip()
    at_an_end = match.start() == 0 or not match.string[match.end() :].strip(" .*")
    return is_marked and not at_an_end and match[0].strip() in shown


def answer_in(dimension: Dimension, match: re.Match[str]) -> Answer:
    """Raises ValueError for the 4 of `4.5`, `-4` or `3-4`, the 5 of `2 out of 5`, or the `no` of `not`."""
    found, text = match[1].strip(), match.string
    before, after = text[max(0, match.start(1) - _NEAR) : match.start(1)], text[match.end(1) :]
    if found[-1:].isdigit():
        is_a_part = bool(_NUMBER_BEFORE.search(before) or _NUMBER_AFTER.match(after))
        if top := _TOP_AFTER.match(after):
            found += f"/{top['top']}"  # another top than the scale's is refused
        elif _TOP_BEFORE.search(before) or _may_name_the_scale(dimension, match, before):
            is_a_part = True
        if not is_a_part and (stated := _stated_instead(match)):
            raise ValueError(f"it gives the score {stated}, and {match[1].strip()} stands where the score should")
    else:
        is_a_part = bool(_LETTER.match(before[-1:]) or _LETTER.match(after))
    if is_a_part:
        raise ValueError(f"{match[1]} is only a part of what it says")
    return dimension.check(found)


def _stated_instead(match: re.Match[str]) -> str | None:
    """The 2 of `Score: 2, confidence: 4`, where a pattern with no words of its own takes a number out of a line."""
    found, before = match[1].strip(), match.string[: match.end(1)]
    if re.search(r"[^\W\d]|[\[<]", match[0]) or before.rpartition("\n")[2].strip(" *") == found:
        return None
    return next((stated for stated in _STATED.findall(before) if stated != found), None)


def _may_name_the_scale(dimension: Dimension, match: re.Match[str], before: str) -> bool:
    """Whether an end of a scale follows another number in one statement, as in `2 sur 5` or `2, if the best is 5`."""
    low, high = dimension.bounds
    found = match[1].strip()
    if found not in (str(low), str(high), *_USUAL_TOPS):
        return False
    marker = match.string[match.start() : match.start(1)]
    statement = _STATEMENT_ENDS.split(marker if re.search(r"[\w\[<]", marker) else before)[-1]
    beside_the_range = re.sub(rf"\b{low} ?(?:to|-|–) ?{high}\b", "", statement)
    return any(number != found for number in re.findall(r"\b\d+\b", beside_the_range, re.ASCII))
