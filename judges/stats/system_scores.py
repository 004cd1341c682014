"""Each system's score, and the difference between two. Every group weighs the same, however many items it has."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judges.stats.arrays import MIN_GROUPS, Estimate, Floats, Ints, means_by, present, rows_by
from judges.stats.means import from_draws, welch
from judges.stats.overlap import NormalInverse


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
    for rows in rows_by(systems):
        own = rows[scored[rows]]
        distinct, index, sizes = np.unique(groups[own], return_inverse=True, return_counts=True)
        found.append(Sample(distinct, means_by(values[own], index), sizes))
    return found


class _TwoWayFit:
    """Least squares on system plus group. Arrays have a row per system, in the order of the samples."""

    def __init__(self, of_system: list[Sample]) -> None:
        table = _table(of_system)
        has = ~np.isnan(table)
        shares = has / has.sum(axis=0)  # each system's weight in the mean of each group

        # Taking each group's mean from its scores removes the groups' effects, and leaves one equation per system.
        group_means = np.nanmean(table, axis=0)
        self.inverse = NormalInverse(has)
        system_effects = self.inverse.effects(np.nansum(table - group_means, axis=1, keepdims=True))[:, 0]

        # A group's effect is its mean, less the effects of the systems that happen to be in it.
        group_effects = group_means - system_effects @ shares
        self.scores = system_effects + group_effects.mean()

        # The influence of a group (a column) is its term in the error of a score. Its residuals move the systems'
        # effects. It moves the mean of the groups' effects by its own effect, and through those of the systems.
        residuals = np.nan_to_num(table - system_effects[:, None] - group_effects)
        on_system_effects = self.inverse.effects(residuals)
        on_level = (group_effects - group_effects.mean()) / table.shape[1] - shares.mean(axis=1) @ on_system_effects
        self.influence = on_system_effects + on_level


class SystemScores:
    """Scores by least squares on system plus group within each set of linked systems, and plain means for the others.

    A linked system's score is its mean as if it had been scored on every group that any of its set has. Where it was,
    that is its plain mean, and a difference is that of the paired t test.
    """

    def __init__(self, of_system: list[Sample], linked: list[list[int]]) -> None:
        self.samples = of_system
        self._fit: dict[int, _TwoWayFit] = {}
        self._row: dict[int, int] = {}
        for systems in linked:
            fit = _TwoWayFit([of_system[system] for system in systems])
            for row, system in enumerate(systems):
                self._fit[system] = fit
                self._row[system] = row

    def are_linked(self, a: int, b: int) -> bool:
        return a in self._fit and self._fit[a] is self._fit.get(b)

    def _score_and_influence(self, system: int) -> tuple[float, Floats]:
        fit = self._fit[system]
        row = self._row[system]
        return float(fit.scores[row]), fit.influence[row]

    def score(self, system: int) -> Estimate:
        sample = self.samples[system]
        if system not in self._fit:
            return sample.mean()
        score, influence = self._score_and_influence(system)
        return from_draws(score, influence, len(sample.groups), int(sample.sizes.sum()))

    def draws(self, a: int, b: int) -> float:
        """The number of groups that the difference of two systems rests on."""
        if self.are_linked(a, b):
            return float(self._fit[a].inverse.overlap(np.array([self._row[a]]), np.array([self._row[b]])).item())
        return min(len(self.samples[a].groups), len(self.samples[b].groups))

    def difference(self, a: int, b: int, other: "SystemScores") -> Estimate:
        """The score of `a` here less the score of `b` in `other`, which may be this fit or one of the same items."""
        draws = self.draws(a, b)
        if not self.are_linked(a, b):
            return replace(welch(self.score(a), other.score(b)), n=round(draws))
        first, on_first = self._score_and_influence(a)
        second, on_second = other._score_and_influence(b)
        return from_draws(round(first - second, 12), on_first - on_second, draws, round(draws))


def linked_sets(of_system: list[Sample]) -> list[list[int]]:
    """The sets of two or more systems that share enough groups to be told from their prompts."""
    left = [system for system, sample in enumerate(of_system) if len(sample.groups)]
    found = []
    while linked := _best_linked(of_system, left):
        found.append(linked)
        left = sorted(set(left) - set(linked))
    return found


def _best_linked(of_system: list[Sample], systems: list[int]) -> list[int]:
    """Two or more of these systems that all share enough groups, directly or through each other, or else none.

    Two systems need the equal of five shared groups, or of half the groups of the one that has fewer. Systems are set
    aside, the least linked first, until all pairs have that.
    """
    if len(systems) < 2:
        return []
    sizes = np.array([len(of_system[system].groups) for system in systems])
    uses = np.bincount(np.concatenate([of_system[system].groups for system in systems]))
    if uses.max() == 1:
        return []
    has = ~np.isnan(_table([of_system[system] for system in systems]))
    # The small ridge gives two systems with no link an overlap near zero.
    inverse = NormalInverse(has, ridge=1e-6)
    everyone = np.arange(len(systems))
    # Variances add at most along a chain, so two systems have at least half of what each has with a third.
    if inverse.overlap(np.array([sizes.argmax()]), everyone).min() >= 2 * MIN_GROUPS:
        return systems
    needed = np.minimum(MIN_GROUPS, np.minimum.outer(sizes, sizes) / 2)
    too_weak = inverse.overlap(everyone, everyone) < needed - 1e-3
    kept = np.ones(len(systems), dtype=bool)
    weak_links = too_weak.sum(axis=1)
    while weak_links.any():
        worst = np.lexsort((sizes, -weak_links))[0]
        kept[worst] = False
        weak_links = (weak_links - too_weak[worst]) * kept
    if kept.all():
        return systems
    # A system that was set aside may have been the link between two that are left.
    return _best_linked(of_system, [systems[row] for row in np.flatnonzero(kept)])


def shared_gaps(a: Sample, b: Sample) -> Floats:
    """The mean of `a` less that of `b`, on each group that both have."""
    in_a, in_b = np.isin(a.groups, b.groups), np.isin(b.groups, a.groups)
    return np.asarray(np.round(a.means[in_a] - b.means[in_b], 12))


def _table(of_system: list[Sample]) -> Floats:
    """A row per system and a column per group that any of them has."""
    groups = np.unique(np.concatenate([sample.groups for sample in of_system]))
    table = np.full((len(of_system), len(groups)), np.nan)
    for row, sample in enumerate(of_system):
        table[row, np.searchsorted(groups, sample.groups)] = sample.means
    return table
