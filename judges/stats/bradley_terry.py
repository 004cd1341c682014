"""Bradley-Terry strengths: a system that is stronger by d wins with the odds exp(d). A group is one draw."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse  # which loads `csgraph` when it is first used
from scipy.special import expit, logit

from judges.stats.arrays import MIN_GROUPS, Estimate, Floats, Ints, means_by, present
from judges.stats.means import unseen_share

_LEAST_WIN = 0.25  # a tie in one order of one pair; with less than that, a system has never beaten another
_ONE_MORE_MEETING = 0.25  # added to the spread, so that a sample with no surprise in it is not taken to be exact
# Where length and quality cannot be told apart, these priors put a lead down to length.
_STRENGTH_PRECISION, _LENGTH_PRECISION = 1.0, 0.001
# The verdicts set no limit to a system that never lost, so its interval ends at this rate of losses.
_RAREST_UPSET = 1e-4
_MAX_STEPS = 100


@dataclass(frozen=True)
class Meetings:
    """A row for each two systems in each group, however many of their texts were compared there."""

    systems: Ints  # (meetings, 2)
    groups: Ints
    shares: Floats  # of the first system
    covariates: Floats  # (meetings, any), each of which changes its sign when the systems change places
    size: int  # the number of systems

    def wins(self) -> Floats:
        """(systems, systems): what each took from each other."""
        wins = np.zeros((self.size, self.size))
        np.add.at(wins, tuple(self.systems.T), self.shares)
        np.add.at(wins, tuple(self.systems.T[::-1]), 1 - self.shares)
        return wins


def meetings(systems: Ints, groups: Ints, preferences: Floats, size: int, lengths: Floats | None = None) -> Meetings:
    """From a row per pair of texts. With `lengths`, (pairs, 2), they carry what length may explain."""
    covariates = np.zeros((len(groups), 0)) if lengths is None else _length_terms(lengths)
    kept = present(preferences, *covariates.T) & (systems[:, 0] != systems[:, 1])
    turned = np.where(systems[:, 0] < systems[:, 1], 1, -1)[kept]
    keys = np.column_stack([np.sort(systems[kept], axis=1), groups[kept]])
    distinct, meeting = np.unique(keys, axis=0, return_inverse=True)
    shares = means_by(0.5 + turned * (preferences[kept] - 0.5), meeting)
    terms = np.array([means_by(turned * term, meeting) for term in covariates[kept].T])
    return Meetings(distinct[:, :2], distinct[:, 2], shares, terms.reshape(covariates.shape[1], len(shares)).T, size)


def _length_terms(lengths: Floats) -> Floats:
    """Which text is longer, by what part of both, and by how many characters. A judge may heed any of these."""
    more = lengths[:, 0] - lengths[:, 1]
    usual = np.abs(more[present(more)]).mean() if present(more).any() else 0
    return np.column_stack([np.sign(more), more / lengths.sum(axis=1), more / (usual or 1)])


def linked_sets(met: Meetings) -> list[Ints]:
    """The sets of systems that have met, directly or through others. The largest is first."""
    _, labels = sparse.csgraph.connected_components(met.wins() > 0, connection="weak")
    sets = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return sorted((systems for systems in sets if len(systems) > 1), key=len, reverse=True)


class Strengths:
    """The fit for one linked set of systems, whose mean strength is 0. They are named by their numbers in the study.

    Where some never lost to the others, no finite strengths fit best. Every share is then moved towards a tie, by as
    much as one more tie for each system would move it, and `shrunk` is True.
    """

    def __init__(self, met: Meetings, systems: Ints) -> None:
        own = np.isin(met.systems[:, 0], systems)
        self._met = Meetings(met.systems[own], met.groups[own], met.shares[own], met.covariates[own], met.size)
        self._place = {int(system): place for place, system in enumerate(systems)}
        self._size = len(systems)
        wins = self._met.wins()[np.ix_(systems, systems)]
        self.shrunk = bool(sparse.csgraph.connected_components(wins >= _LEAST_WIN, connection="strong")[0] > 1)
        self._never_won, self._never_lost = wins.sum(axis=1) < _LEAST_WIN, wins.sum(axis=0) < _LEAST_WIN
        self._shares = self._met.shares
        if self.shrunk or self._met.covariates.size:  # length alone may decide every meeting
            each = 2 * len(self._shares) / self._size
            self._shares = 0.5 + (self._shares - 0.5) * each / (each + 1)
        self._places = np.searchsorted(systems, self._met.systems)
        rows, signs = np.repeat(np.arange(len(self._places)), 2), np.tile([1.0, -1.0], len(self._places))
        of_systems = sparse.csr_array((signs, (rows, self._places.ravel())))
        self._design = sparse.hstack([of_systems, sparse.csr_array(self._met.covariates)], format="csr")
        self._prior = np.zeros(self._design.shape[1])
        if self._met.covariates.size:
            self._prior[: self._size] = _STRENGTH_PRECISION
            self._prior[self._size :] = _LENGTH_PRECISION
        self._coefficients = self._fit()

    def _information(self, chances: Floats) -> Floats:
        information = (self._design.T @ self._design.multiply((chances * (1 - chances))[:, None])).toarray()
        information[: self._size, : self._size] += 1  # this holds the mean strength at 0
        return np.asarray(information + np.diag(self._prior))

    def _fit(self) -> Floats:
        """Newton's method, with steps kept short enough not to overshoot."""
        coefficients = np.zeros(len(self._prior))
        for _ in range(_MAX_STEPS):
            chances = expit(self._design @ coefficients)
            slope = self._design.T @ (self._shares - chances) - self._prior * coefficients
            step = np.linalg.solve(self._information(chances), slope)
            coefficients += step / max(1, np.abs(self._design @ step).max() / 2)
            if np.abs(step).max() < 1e-9:
                break
        return coefficients

    @cached_property
    def _covariance(self) -> Floats:
        """The sandwich estimate, with the residuals summed within each group."""
        chances = expit(self._design @ self._coefficients)
        group = np.unique(self._met.groups, return_inverse=True)[1]
        rows, draws = len(group), group.max() + 1
        by_group = sparse.csr_array((self._met.shares - chances, (group, np.arange(rows)))) @ self._design
        fitted = len(self._prior) - 1  # the strengths sum to 0
        for_few = draws / max(draws - 1, 1) * max(rows - 1, 1) / max(rows - fitted, 1)  # the usual correction
        spread = (by_group.T @ by_group).toarray() * for_few + np.diag(self._prior)
        spread[: self._size, : self._size] += _ONE_MORE_MEETING * np.eye(self._size)
        bread = np.linalg.inv(self._information(chances))[: self._size]
        bread -= bread.mean(axis=0)
        return np.asarray(bread @ spread @ bread.T)

    @cached_property
    def _groups(self) -> Ints:
        """How many each system was compared in."""
        seen = np.unique(np.column_stack([self._places.ravel(), np.repeat(self._met.groups, 2)]), axis=0)
        return np.bincount(seen[:, 0])

    @cached_property
    def _mean_shares(self) -> Floats:
        return means_by(np.column_stack([self._shares, 1 - self._shares]).ravel(), self._places.ravel())

    def value(self, system: int) -> float:
        return round(float(self._coefficients[self._place[system]]), 10)

    def strength(self, system: int) -> Estimate:
        """The interval allows for rare groups, none of them seen yet, in which the system's fortunes are reversed."""
        place = self._place[system]
        groups = int(self._groups[place])
        if groups < MIN_GROUPS:
            return Estimate(self.value(system), groups)
        share, unseen = self._mean_shares[place], unseen_share(groups)
        lowest, highest = share * (1 - unseen), share + (1 - share) * unseen
        if self._never_lost[place]:
            highest = max(highest, 1 - _RAREST_UPSET)
        if self._never_won[place]:
            lowest = min(lowest, _RAREST_UPSET)
        moved = logit([lowest, highest]) - logit(share)
        below, above = np.abs(moved) * (self._size - 1) / self._size
        se = math.sqrt(self._covariance[place, place])
        return Estimate(self.value(system), groups, se, groups - 1, least_below=below, least_above=above)

    def difference(self, a: int, b: int) -> Estimate:
        i, j = self._place[a], self._place[b]
        groups = int(min(self._groups[i], self._groups[j]))
        if groups < MIN_GROUPS:
            return Estimate(self.value(a) - self.value(b), groups)
        variance = self._covariance[i, i] + self._covariance[j, j] - 2 * self._covariance[i, j]
        return Estimate(self.value(a) - self.value(b), groups, math.sqrt(variance), groups - 1)

    def gaps(self) -> tuple[Floats, Floats]:
        """The difference between each two systems of the set, and its variance."""
        values, variances = self._coefficients[: self._size], np.diag(self._covariance)
        return values[:, None] - values, variances[:, None] + variances - 2 * self._covariance
