"""The people that judges are compared with. Those who rated on one scale are one reference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judges.stats.arrays import Floats, row_means
from judges.study.ratings import Ratings

PEOPLE = "people"

ByDimension = dict[str, Floats]


@dataclass(frozen=True)
class Reference:
    name: str
    ratings: Ratings
    labels: list[str]
    scale: str | None  # None for the task's own

    @cached_property
    def raters(self) -> dict[str, ByDimension]:
        return {label: self._mean([label]) for label in self.labels}

    @cached_property
    def mean(self) -> ByDimension:
        return self._mean(self.labels)

    @cached_property
    def others(self) -> dict[str, ByDimension]:
        """For each person, the mean of the others' ratings."""
        if len(self.labels) < 2:
            return {}
        return {label: self._mean([other for other in self.labels if other != label]) for label in self.labels}

    def _mean(self, labels: list[str]) -> ByDimension:
        ratings = self.ratings
        if self.scale is None:  # `overall` comes last, since people may have rated different dimensions of one item
            return ratings.by_dimension(row_means(np.array([ratings.scores[label] for label in labels])))
        raters = [ratings.other_scale[label] for label in labels]
        names = dict.fromkeys(name for rater in raters for name in rater)
        return {name: row_means(np.array([rater[name] for rater in raters if name in rater])) for name in names}


def references(ratings: Ratings) -> list[Reference]:
    """The first is named `people`. That is the one on the task's own scale, if there is one."""
    by_scale: dict[str | None, list[str]] = {}
    for label, member in ratings.entry.members("human").items():
        by_scale.setdefault(member.scale, []).append(label)
    found: list[Reference] = []
    for scale in sorted(by_scale, key=lambda scale: scale is not None):
        found.append(Reference(f"{PEOPLE} ({scale})" if found else PEOPLE, ratings, by_scale[scale], scale))
    return found
