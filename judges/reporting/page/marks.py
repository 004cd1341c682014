"""The spans that are underlined in a text: marked errors and pleas."""

from dataclasses import dataclass

from judges.spec.answers.base import Marked
from judges.spec.answers.errors import Errors

GRAVEST, LESSER, SLIGHT = range(3)  # scripts/text.js has a look for each


@dataclass(frozen=True)
class Mark:
    start: int  # in characters
    end: int
    what: str
    look: int = LESSER


def error_mark(dimension: Errors, error: Marked, raters: int) -> Mark:
    """The look of a merged error follows from how many of the task's weights lie above that of its severity."""
    weights = dimension.errors.severities
    graver = {weight for weight in weights.values() if weight > weights[error["severity"]]}
    what = f"{error['severity']} {error['category']}, marked by {error['votes']} of {raters}"
    return Mark(error["start"], error["end"], what, min(len(graver), SLIGHT))


def plea_marks(text: str, pleas: str) -> list[Mark]:
    starts = {line: text.find(line) for line in pleas.splitlines() if any(map(str.isalpha, line))}
    return [Mark(at, at + len(line), "the guard takes it for a plea") for line, at in starts.items() if at >= 0]
