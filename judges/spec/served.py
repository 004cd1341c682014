"""What really answered for a judge, and when two of those are one model."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from judges.spec.errors import InputError
from judges.spec.judge import Judge
from judges.spec.options import option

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
        vouched = {name for judge in judges for name in (judge.model, *judge.aliases)}
        differing = []
        for mine, theirs in ((self.name, other.name), (self.short_weights, other.short_weights)):
            if mine and theirs and mine != theirs and not {mine, theirs} <= vouched:
                differing += [mine, theirs]
        return differing

    def completed_by(self, other: "Served") -> "Served":
        return Served(self.name or other.name, self.weights or other.weights)

    def is_surely(self, other: "Served") -> bool:
        if self.weights and other.weights:
            return self.weights == other.weights
        return self.name is not None and self.name == other.name


def check_distinct(judges: Iterable[tuple[str, Judge, Served]]) -> None:
    """Refuse two judges that name different models, and are answered by one. A model may be listed twice on purpose."""
    for (first, one, served), (second, other, other_served) in combinations(judges, 2):
        if one.model != other.model and served.is_surely(other_served):
            raise InputError(
                f"{first} and {second} are one model: both were answered by {served}, which would count twice. "
                "Leave one of them out. Or have each served by its own model, and in a study, give the one that "
                f"changes a new `revision` or pass {option('fresh', True)}."
            )
