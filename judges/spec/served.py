"""What really answered for a judge, and when two of those are one model."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from judges.common.errors import InputError
from judges.common.options import option
from judges.spec.judge import VOTING, Judge

SHOWN_DIGITS = 12  # of a digest, as `ollama list` shows them
OLLAMA = "ollama:"  # before the digest of one of its tags


@dataclass(frozen=True, slots=True)
class Served:
    """A part is None where nothing told it."""

    name: str | None = None
    weights: str | None = None

    @property
    def short_weights(self) -> str | None:
        return self.weights and self.weights.rpartition(":")[2][:SHOWN_DIGITS]

    def __str__(self) -> str:
        if not self.weights:
            return self.name or "an unnamed model"
        return f"{self.name or 'the model'} with the weights {self.short_weights}"

    def differences(self, other: "Served", *judges: Judge) -> list[str]:
        """The names and digests by which the two are known to differ. A judge's `aliases` can vouch for both."""
        if self == other or not (self.name or self.weights):
            return []
        vouched = {name for judge in judges for name in (judge.model, *judge.aliases)}
        differing = []
        for mine, theirs in ((self.name, other.name), (self.short_weights, other.short_weights)):
            if mine and theirs and not _is_one_name(mine, theirs) and not {mine, theirs} <= vouched:
                differing += [mine, theirs]
        return differing

    def completed_by(self, other: "Served") -> "Served":
        return Served(self.name or other.name, self.weights or other.weights)


def _is_one_name(one: str, other: str) -> bool:
    """A router's providers spell a name in their own letter case, and some put its maker or themselves before it."""
    shorter, longer = sorted((one.lower(), other.lower()), key=len)
    return shorter == longer or longer.endswith(f"/{shorter}")


def _is_listed_twice_on_purpose(one: Judge, other: Judge) -> bool:
    """Under one `model`, and not so that it would only cast the same vote again."""
    asked = {(judge.signature, judge.scores_only, judge.template) for judge in (one, other)}
    repeats = len(asked) == 1 and not one.temperature and one.role in VOTING and other.role in VOTING
    return one.model == other.model and not repeats


def check_distinct(judges: Iterable[tuple[str, Judge, Served]]) -> None:
    """Refuse two judges that are answered by one model, unless their entries show that this is meant."""
    for (first, one, served), (second, other, other_served) in combinations(judges, 2):
        if served.weights and other_served.weights:
            is_one, vouching = served.weights == other_served.weights, ""
        elif served.name and other_served.name:
            is_vouched = served.name in one.aliases and other_served.name in other.aliases
            is_one = _is_one_name(served.name, other_served.name) and not is_vouched
            names = " and ".join(dict.fromkeys((served.name, other_served.name)))
            vouching = f" If they only share a name, or this is meant, list {names} under the `aliases` of both."
        else:
            continue
        if is_one and not _is_listed_twice_on_purpose(one, other):
            raise InputError(
                f"{first} and {second} are one model: both were answered by {served}, which would count twice. "
                "Leave one of them out. Or have each served by its own model, and in a study, give the one that "
                f"changes a new `revision` or pass {option('fresh', True)}.{vouching}"
            )
