"""Each system's score, and the difference between two. Every group weighs the same, however many items it has."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from judges.stats.arrays import MIN_GROUPS, Estimate, Floats, Ints, Mask, means_by, present
from judges.stats.bounded import from_draws
from judges.stats.means import welch


@dataclass(frozen=True)
class Sample:
    """One system's scores, reduced to a mean per group."""

    groups: Ints  # distinct, in order
    means: Floats
    sizes: Ints

    @cached_property
    def items_per_group(self) -> float:
        """The harmonic mean, which is what counts where groups weigh the same."""
        return float(1 / np.mean(1 / self.sizes))

    def mean(self) -> Estimate:
        """The mean over the system's own groups."""
        if not len(self.groups):
            return Estimate(None, reason="no scores")
        centre = float(self.means.mean())
        return from_draws(centre, (self.means - centre) / len(self.groups), len(self.groups), int(self.sizes.sum()))


def samples(values: Floats, systems: Ints, groups: Ints) -> list[Sample]:
    """A sample for each system, empty where it has no score."""
    scored = present(values)
    found = []
    for system in range(int(systems.max(initial=-1)) + 1):
        own = scored & (systems == system)
        distinct, index, sizes = np.unique(groups[own], return_inverse=True, return_counts=True)
        found.append(Sample(distinct, means_by(values[own], index), sizes))
    return found


class SystemScores:
    """Scores by least squares on system plus group for the `linked` systems, and plain means for the others.

    A linked system's score is its mean as if it had been scored on every group that any of them has. Where it was,
    that is its plain mean, and a difference is that of the paired t test.
    """

    def __init__(self, of_system: list[Sample], linked: list[int]) -> None:
        self.samples = of_system
        self._row = {system: row for row, system in enumerate(linked)}
        if not linked:
            return
        table = _table([of_system[system] for system in linked])
        has = ~np.isnan(table)
        shares = has / has.sum(axis=0)
        inverse = np.linalg.pinv(_normal_matrix(has), rcond=1e-10, hermitian=True)
        group_means = np.nanmean(table, axis=0)
        system_effects = inverse @ np.nansum(table - group_means, axis=1)
        group_effects = group_means - system_effects @ shares
        residuals = np.nan_to_num(table - system_effects[:, None] - group_effects)
        on_system_effects = inverse @ residuals
        on_level = (group_effects - group_effects.mean()) / table.shape[1] - shares.mean(axis=1) @ on_system_effects
        self._scores = system_effects + group_effects.mean()
        self._influence = on_system_effects + on_level
        self._overlap = _effective_overlap(inverse)

    def are_linked(self, a: int, b: int) -> bool:
        return a in self._row and b in self._row

    def score(self, system: int) -> Estimate:
        sample = self.samples[system]
        if system not in self._row:
            return sample.mean()
        row = self._row[system]
        return from_draws(float(self._scores[row]), self._influence[row], len(sample.groups), int(sample.sizes.sum()))

    def draws(self, a: int, b: int) -> float:
        """The number of groups that the difference of two systems rests on."""
        if self.are_linked(a, b):
            return float(self._overlap[self._row[a], self._row[b]])
        return min(len(self.samples[a].groups), len(self.samples[b].groups))

    def difference(self, a: int, b: int, other: "SystemScores") -> Estimate:
        """The score of `a` here less the score of `b` in `other`, which may be this fit or one of the same items."""
        if not self.are_linked(a, b):
            return replace(welch(self.score(a), other.score(b)), n=round(self.draws(a, b)))
        first, second = self._row[a], self._row[b]
        gap = float(self._scores[first] - other._scores[second])
        draws = self.draws(a, b)
        return from_draws(round(gap, 12), self._influence[first] - other._influence[second], draws, round(draws))


def linked_systems(of_system: list[Sample]) -> list[int]:
    """The systems that share enough groups, directly or through others, to be told from their prompts.

    Two systems need the equal of five shared groups, or of half the groups of the one that has fewer. Systems are set
    aside, the least linked first, until all pairs have that. Unless over half are left, the answer is none.
    """
    scored = [system for system, sample in enumerate(of_system) if len(sample.groups)]
    if len(scored) < 2:
        return scored
    sizes = np.array([len(of_system[system].groups) for system in scored])
    uses = np.bincount(np.concatenate([of_system[system].groups for system in scored]))
    if uses.max() == 1:
        return []
    has = ~np.isnan(_table([of_system[system] for system in scored]))
    # The small ridge gives two systems with no link an overlap near zero.
    inverse = np.linalg.inv(_normal_matrix(has) + 1e-6 * np.eye(len(scored)))
    needed = np.minimum(MIN_GROUPS, np.minimum.outer(sizes, sizes) / 2)
    too_weak = _effective_overlap(inverse) < needed - 1e-3
    kept = np.ones(len(scored), dtype=bool)
    while too_weak.any():
        worst = np.lexsort((sizes, -too_weak.sum(axis=1)))[0]
        kept[worst] = False
        too_weak[worst, :] = False
        too_weak[:, worst] = False
    left = [scored[row] for row in np.flatnonzero(kept)]
    if 2 * len(left) <= len(scored):
        return []
    if len(left) == len(scored):
        return left
    # A system that was set aside may have been the link between two that are left.
    return [left[row] for row in linked_systems([of_system[system] for system in left])]


def _table(of_system: list[Sample]) -> Floats:
    """A row per system and a column per group that any of them has."""
    groups = np.unique(np.concatenate([sample.groups for sample in of_system]))
    table = np.full((len(of_system), len(groups)), np.nan)
    for row, sample in enumerate(of_system):
        table[row, np.searchsorted(groups, sample.groups)] = sample.means
    return table


def _normal_matrix(has: Mask) -> Floats:
    """That of the systems' effects, once the groups' effects are eliminated."""
    return np.asarray(np.diag(has.sum(axis=1)) - (has / has.sum(axis=0)) @ has.T)


def _effective_overlap(inverse: NDArray[np.floating]) -> Floats:
    """For each two systems, how many shared groups would give their difference the precision that it has."""
    own = np.diag(inverse)
    variance = own[:, None] + own[None, :] - 2 * inverse
    np.fill_diagonal(variance, 1e-9)
    return np.asarray(2 / variance)
