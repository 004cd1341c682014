"""The people that judges are compared with. Those who rated on one scale are one reference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judges.spec.task import OVERALL
from judges.stats.arrays import TINY, Floats, Ints, present, ratio, row_means
from judges.study.ratings import Ratings
from judges.study.sparse import SparseByJudge

PEOPLE = "people"
UNLIKE_SPREADS = 8  # times
MIN_FOR_SPREAD = 10  # ratings

ByDimension = dict[str, Floats]


@dataclass(frozen=True)
class PersonAndOthers:
    """One person's ratings and the mean of the others', on the rows that this person rated."""

    rows: Ints
    own: ByDimension
    others: ByDimension


@dataclass(frozen=True)
class Reference:
    name: str
    ratings: Ratings
    labels: list[str]
    scale: str | None  # None for the task's own
    with_examples: bool = False  # the rubric's examples are no test of a judge

    @cached_property
    def mean(self) -> ByDimension:
        return self._by_dimension(ratio(*self._totals_and_raters))

    @cached_property
    def each_and_the_others(self) -> dict[str, PersonAndOthers]:
        found = {}
        for label in self.labels if len(self.labels) > 1 else ():
            rows = np.flatnonzero(self.ratings.answered(label))
            own = self._given[label][rows]
            totals, raters = self._totals_and_raters
            others = ratio(totals[rows] - np.nan_to_num(own), raters[rows] - ~np.isnan(own))
            found[label] = PersonAndOthers(rows, self._by_dimension(own), self._by_dimension(others))
        return found

    @cached_property
    def _other_scale_names(self) -> list[str]:
        return list(dict.fromkeys(name for label in self.labels for name in self.ratings.other_scale[label]))

    @cached_property
    def _given(self) -> SparseByJudge:
        """Each person's ratings, with a column per dimension."""
        ratings = self.ratings
        people = map(ratings.scores.__getitem__, self.labels) if self.scale is None else self._on_other_scale()
        given = SparseByJudge()
        for label, own in zip(self.labels, people, strict=True):
            given[label] = own if self.with_examples else np.where(ratings.examples[:, None], np.nan, own)
        return given

    def _on_other_scale(self) -> list[Floats]:
        """Where their spreads are too unlike for one scale, each person's ratings are put in standard units."""
        unrated = np.full(len(self.ratings.ids), np.nan)
        people = [self.ratings.other_scale[label] for label in self.labels]
        given = [np.column_stack([own.get(name, unrated) for name in self._other_scale_names]) for own in people]
        spreads = [np.nanstd(own[OVERALL]) for own in people if present(own[OVERALL]).sum() >= MIN_FOR_SPREAD]
        if not (spreads and max(spreads) > UNLIKE_SPREADS * min(spreads) > 0):
            return given
        centred = [own - row_means(own) for own in given]
        return [own / np.maximum(np.sqrt(row_means(own**2)), TINY) for own in centred]

    @cached_property
    def _totals_and_raters(self) -> tuple[Floats, Floats]:
        totals, raters = np.zeros((2, *self._given[self.labels[0]].shape))
        for given in self._given.values():
            rated = ~np.isnan(given)
            totals[rated] += given[rated]
            raters += rated
        return totals, raters

    def _by_dimension(self, values: Floats) -> ByDimension:
        if self.scale is None:  # `overall` comes last, since people may have rated different dimensions of one item
            return self.ratings.by_dimension(values)
        return dict(zip(self._other_scale_names, values.T, strict=True))


def references(ratings: Ratings) -> list[Reference]:
    """The first is named `people`. That is the one on the task's own scale, if there is one."""
    by_scale: dict[str | None, list[str]] = {}
    for label, member in ratings.members("human").items():
        by_scale.setdefault(member.scale, []).append(label)
    found: list[Reference] = []
    for scale in sorted(by_scale, key=lambda scale: scale is not None):
        found.append(Reference(f"{PEOPLE} ({scale})" if found else PEOPLE, ratings, by_scale[scale], scale))
    return found
