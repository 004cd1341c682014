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
    raters: dict[str, ByDimension]
    mean: ByDimension
    scale: str | None  # None for the task's own

    @cached_property
    def others(self) -> dict[str, ByDimension]:
        """For each person, the mean of the others' ratings."""
        if len(self.raters) < 2:
            return {}
        return {label: _mean([self.raters[other] for other in self.raters if other != label]) for label in self.raters}


def _mean(raters: list[ByDimension]) -> ByDimension:
    names = dict.fromkeys(name for rater in raters for name in rater)
    return {name: row_means(np.array([rater[name] for rater in raters if name in rater])) for name in names}


def references(ratings: Ratings) -> list[Reference]:
    """The first is named `people`. That is the one on the task's own scale, if there is one."""
    by_scale: dict[str | None, dict[str, ByDimension]] = {}
    for label, member in ratings.entry.members("human").items():
        rated = ratings.other_scale[label] if member.scale else ratings.by_dimension(ratings.scores[label])
        by_scale.setdefault(member.scale, {})[label] = rated
    found: list[Reference] = []
    for scale in sorted(by_scale, key=lambda scale: scale is not None):
        raters = by_scale[scale]
        mean = _mean(list(raters.values()))
        if scale is None:  # people may have rated different dimensions of one item
            mean = ratings.by_dimension(row_means(np.array([ratings.scores[label] for label in raters])))
        found.append(Reference(f"{PEOPLE} ({scale})" if found else PEOPLE, raters, mean, scale))
    return found
