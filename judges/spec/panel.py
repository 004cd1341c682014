"""The resolved panel: which judges to ask, and how their votes become one answer."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Protocol, Self, get_args

from judges.common.errors import InputError, some
from judges.common.options import option
from judges.common.text import trim
from judges.spec.families import canonical_family, infer_family
from judges.spec.judge import VOTING, Judge

if TYPE_CHECKING:  # a run needs its panel long before it needs numpy
    import numpy as np
    from numpy.typing import NDArray

Aggregate = Literal["median", "mean", "expected"]
AGGREGATES: tuple[Aggregate, ...] = get_args(Aggregate)
Arbiter = Literal["always", "disputes"]


class _Votes(Protocol):
    """The arithmetic that a panel leaves to `Votes`."""

    def combine(
        self, labels: Sequence[str], aggregate: Aggregate, weights: Sequence[float]
    ) -> "NDArray[np.float64]": ...

    def disputes(self, labels: Sequence[str], gap: float) -> "NDArray[np.bool_]": ...


@dataclass(frozen=True)
class TaskPanel:
    """The judges of one task, each under its label, and the rules by which they vote.

    A `Panel`, a panel file and a study's manifest all resolve to this. In a cascade, the primaries decide alone where
    they are at most `dispute_gap` apart, and the arbiters are asked only about the rest.
    """

    judges: Mapping[str, Judge]
    aggregate: Aggregate = "median"
    system_families: Mapping[str, str] = field(default_factory=dict)
    from_study: bool = False  # it is the panel that the study already has for this task
    dispute_gap: float | None = None  # None where the arbiters' votes always count
    by_option: bool = False  # it is a cascade by one command's option, so the next command does not run it as one
    gap_unknown: bool = False  # an earlier release asked the arbiters only in disputes, and did not store the gap
    waiting: list[str] = field(default_factory=list)  # the members that lack too many answers to vote

    def with_role(self, *roles: str) -> list[str]:
        """The members with these roles, or all of them."""
        return [label for label, judge in self.judges.items() if not roles or judge.role in roles]

    @property
    def voters(self) -> list[str]:
        return [label for label in self.with_role(*VOTING) if label not in self.waiting]

    def weights(self, labels: Iterable[str]) -> list[float]:
        return [self.judges[label].weight for label in labels]

    @property
    def is_cascade(self) -> bool:
        return self.dispute_gap is not None

    @property
    def arbiter(self) -> Arbiter:
        """When the arbiters are asked."""
        return "disputes" if self.is_cascade or self.gap_unknown else "always"

    @property
    def late_voters(self) -> list[str]:
        """The members that are asked only in disputes."""
        return self.with_role("arbiter") if self.arbiter == "disputes" else []

    @property
    def first_stage(self) -> list[str]:
        """The voters that decide alone where they agree."""
        primaries = [label for label in self.voters if self.judges[label].role == "primary"]
        return primaries if primaries and self.is_cascade else self.voters

    def disputed(self, votes: _Votes) -> "NDArray[np.bool_]":
        """The items or pairs that the first stage leaves open."""
        return votes.disputes(self.first_stage, self.dispute_gap or 0)

    def combine(self, votes: _Votes) -> "NDArray[np.float64]":
        """The panel's answer for each item or pair."""
        return self.in_stages(votes, lambda labels: votes.combine(labels, self.aggregate, self.weights(labels)))

    def in_stages(
        self, votes: _Votes, answers_of: Callable[[list[str]], "NDArray[np.float64]"]
    ) -> "NDArray[np.float64]":
        """What `answers_of` gives for the first stage, and on disputed rows what it gives for all the voters."""
        answers = answers_of(self.first_stage)
        if self.first_stage != self.voters:
            disputed = self.disputed(votes)
            answers[disputed] = answers_of(self.voters)[disputed]
        return answers

    def only(self, labels: Iterable[str]) -> Self:
        """The panel that these members would make under the same rules."""
        return replace(self, judges={label: self.judges[label] for label in labels}, waiting=[])

    def without(self, labels: Sequence[str], fewest_primaries: int) -> Self:
        """The panel with these members waiting too. With too few primaries left for a dispute, it is no cascade."""
        waiting = [label for label in self.judges if label in labels or label in self.waiting]
        is_cascade = len(set(self.with_role("primary")).difference(waiting)) >= fewest_primaries
        return replace(self, waiting=waiting, dispute_gap=self.dispute_gap if is_cascade else None)

    def as_cascade(self, gap: float | None) -> Self:
        """The panel under `arbiter="disputes"`. Where no gap is given, one that is a cascade keeps its own."""
        gap = self.dispute_gap if gap is None else gap
        return replace(self, dispute_gap=gap or 0.0, by_option=not self.is_cascade)

    def check_voters(self) -> None:
        if not self.voters:
            raise InputError("No judge of this panel votes: they are all baselines or specialists.")

    def _check_who_is_asked(self, fewest_primaries: int) -> None:
        if sampled := [label for label in self.voters if self.judges[label].sample]:
            raise InputError(f"{sampled[0]} votes, so it must be asked about every item. Remove its `sample`.")
        if self.is_cascade and (not self.with_role("arbiter") or len(self.with_role("primary")) < fewest_primaries):
            raise InputError(
                f"Asking arbiters only in disputes needs a judge with `role: arbiter`, and {fewest_primaries} or more "
                "primaries."
            )

    def check_for_pairs(self) -> None:
        """One primary is enough for a dispute, since it can disagree with itself in the other order."""
        self.check_voters()
        self._check_who_is_asked(fewest_primaries=1)

    def check_for_scores(self) -> None:
        self._check_who_is_asked(fewest_primaries=2)
        lacking = [label for label in self.voters if not self.judges[label].probabilities]
        if self.aggregate == "expected" and lacking:
            raise InputError(
                f"The aggregate `expected` needs `probabilities: true` on {some(lacking)}. "
                f"Set it for each of them, or use {option('aggregate', 'mean')}."
            )

    def warnings(self) -> Iterator[str]:
        families = [self.judges[label].known_family for label in self.with_role(*VOTING)]
        for family, votes in Counter(families).items():
            if family and votes > 1 and 2 * votes > len(families):
                yield (
                    f"The {family} family holds {votes} of the panel's {len(families)} votes, so it decides the median "
                    "alone. Add a judge from another family."
                )


def label_judges(judges: Iterable[Judge]) -> dict[str, Judge]:
    """Each judge by its `judge_model`: the model, or where a model is listed again, a name that sets it apart."""
    judges = list(judges)
    listed = Counter(judge.model for judge in judges)
    labelled: dict[str, Judge] = {}
    for judge in judges:
        wanted = judge.name if judge.name and listed[judge.model] > 1 else judge.model
        labelled[unused_label(wanted, labelled)] = judge
    return labelled


def unused_label(wanted: str, taken: Container[str]) -> str:
    label, number = wanted, 1
    while label in taken:
        number += 1
        label = f"{wanted}#{number}"
    return label


def system_families(systems: Iterable[str], judges: Iterable[Judge], given: Mapping[str, str]) -> dict[str, str | None]:
    declared = {judge.known_family for judge in judges if judge.known_family}
    stated = {trim(system): canonical_family(family) for system, family in given.items()}
    return {system: stated.get(system) or infer_family(system, declared) for system in systems}
