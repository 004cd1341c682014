"""How far the panel's answer on each item lies from the people's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from judges.reporting.page.listing import NOT_COMPARED, RATED
from judges.scores.answers import Answers
from judges.spec.task import OVERALL
from judges.stats.agreement import midranks
from judges.stats.arrays import Floats, present, ratio, row_means

CLOSE_SHARE = 1 / 8  # of a scale's range
CLOSE_PERCENTILES = 25

HIGHER, LOWER, CLOSE = "the panel is higher", "the panel is lower", "close"


@dataclass(frozen=True)
class Standing:
    """The percentiles of the panel's scores and of the people's on another scale, among the items that have both."""

    panel: Floats
    people: Floats


class Distances:
    """`signed` and `sizes` have a value for each item, in units of the widest gap that counts as close.

    An item is measured by the first of these that it has: the dimensions that count towards the overall score, ratings
    on another scale, the other numeric dimensions, and the choices, which have no sign.
    """

    def __init__(self, answers: Answers) -> None:
        self._task = task = answers.task
        self._rated = answers.vote_counts(answers.members("human")) > 0
        self._gaps = _gaps(answers)
        self.standings = _standings(answers)  # by scale

        weights = np.array([task.weights.get(name, 0.0) for name in task.dimensions])
        overall = ratio(np.nan_to_num(self._gaps) @ weights, ~np.isnan(self._gaps) @ weights)
        by_rank = [(each.panel - each.people) / CLOSE_PERCENTILES for each in self.standings.values()]
        numeric = [dimension.numeric for dimension in task.dimensions.values()]
        self.signed = _first_present(overall / CLOSE_SHARE, *by_rank, row_means(self._gaps.T[numeric]) / CLOSE_SHARE)
        self.sizes = _first_present(np.abs(self.signed), row_means(np.abs(self._gaps.T)) / CLOSE_SHARE)
        self.sizes[self._rated & np.isnan(self.sizes)] = NOT_COMPARED

    @property
    def legend(self) -> str:
        low, high = self._task.scale
        sentences = []
        if not np.isnan(self._gaps).all():
            sentences.append(
                "The distance from the people is that between the panel's overall score and theirs, on the dimensions "
                f"that both answered. Up to {CLOSE_SHARE * (high - low):.3g} points is close."
                if self._task.scales
                else "The distance from the people is the share of the dimensions on which the panel's choice differs."
            )
        if self.standings:
            sentences.append(
                "Ratings on another scale are set against the panel by their percentiles among the items that have "
                f"both, and up to {CLOSE_PERCENTILES} percentiles is close."
            )
        return " ".join(sentences)

    def differing(self, row: int) -> list[str]:
        """The choices and yes/no questions that the panel answers otherwise than the people. A half is no side."""
        gaps = dict(zip(self._task.dimensions, self._gaps[row], strict=True))
        return [name for name in self._task.unordered if abs(gaps[name]) > 0.5]

    def facet(self, row: int) -> Iterator[str]:
        if not self._rated[row]:
            return
        yield RATED
        differing = self.differing(row)
        yield from (f"the panel differs on {name}" for name in differing)
        if abs(self.signed[row]) > 1:
            yield HIGHER if self.signed[row] > 0 else LOWER
        elif self.sizes[row] != NOT_COMPARED and not differing:
            yield CLOSE


def _gaps(answers: Answers) -> Floats:
    """(items, dimensions): the panel's answer less the people's, as a share of the range. Different choices are 1."""
    dimensions = answers.task.dimensions.values()
    if answers.people is None or not answers.voters:
        return np.full((answers.size, len(dimensions)), np.nan)
    gaps = answers.combined - answers.people
    ranges = np.array([np.ptp(dimension.bounds) for dimension in dimensions])
    return np.where([dimension.numeric for dimension in dimensions], ratio(gaps, ranges), np.abs(np.sign(gaps)))


def _standings(answers: Answers) -> dict[str, Standing]:
    found = {}
    for reference in answers.references if answers.voters else ():
        if reference.scale is not None:
            scores = answers.overall(answers.combined), reference.mean[OVERALL]
            both = present(*scores)
            if both.any():
                found[reference.scale] = Standing(*(_percentiles(np.where(both, each, np.nan)) for each in scores))
    return found


def _percentiles(values: Floats) -> Floats:
    """Equal values share the middle of their places."""
    given, percentiles = present(values), values.copy()
    percentiles[given] = 100 * midranks(np.round(values[given], 10), np.ones(given.sum())) / given.sum()
    return percentiles


def _first_present(*arrays: Floats) -> Floats:
    """It is rounded, so that a gap at the very limit is close, whatever order it was summed in."""
    found = arrays[0]
    for each in arrays[1:]:
        found = np.where(np.isnan(found), each, found)
    return np.round(found, 9)
