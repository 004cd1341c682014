"""How closely some answers track a set of labels: pooled, within systems, and beside other answers.

For scores the figure is Spearman's rho. For a choice it is Matthews' correlation, which is Pearson's r between the
indicators of each answer, and is the same as rho where there are two answers.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from judges.stats.agreement import enough_within, midranks
from judges.stats.arrays import TINY, Estimate, Floats, Ints, defined, present, ratio, sums_by
from judges.stats.jackknife import Jackknife
from judges.stats.means import allow_for_unrelated


@dataclass(frozen=True)
class Tracking:
    labels: Floats  # NaN for an item that does not count
    groups: Ints
    is_choice: bool

    def value(self, answers: Floats) -> float | None:
        both = present(answers, self.labels)
        strata = np.zeros(both.sum(), np.intp)
        return defined(self._correlation(answers[both], self.labels[both], strata, np.ones(len(strata))))

    def pooled(self, answers: Floats) -> Estimate:
        return self._estimate([answers], np.zeros(len(answers), np.intp))

    def within(self, answers: Floats, systems: Ints) -> Estimate:
        if not enough_within(systems[present(answers, self.labels)]):
            return Estimate(None)
        return self._estimate([answers], systems)

    def gain(self, answers: Floats, others: Floats) -> Estimate:
        """How much higher the pooled figure is than that of `others`, on the items that both answered."""
        return self._estimate([answers, others], np.zeros(len(answers), np.intp))

    def _estimate(self, sides: list[Floats], strata: Ints) -> Estimate:
        rows = present(self.labels, *sides)
        if rows.sum() < 3:
            return Estimate(None, int(rows.sum()))
        jackknife = Jackknife(np.array([strata, self.labels, *sides])[:, rows], self.groups[rows])
        stratum, labels, *answers = jackknife.patterns

        def statistic(weights: Floats) -> Floats:
            first, *other = (self._correlation(each, labels, stratum.astype(np.intp), weights) for each in answers)
            return first - sum(other)

        found = jackknife.estimate(statistic)
        return found if len(sides) > 1 else allow_for_unrelated(found, len(np.unique(self.groups[rows])))

    def _correlation(self, answers: Floats, labels: Floats, strata: Ints, weights: Floats) -> Floats:
        """Each item counts `weights` times, and each side is centred within each stratum."""
        if self.is_choice:
            parts = [(1.0 * (answers == each), 1.0 * (labels == each)) for each in np.union1d(answers, labels)]
        else:  # rounding keeps equal means tied
            parts = [(midranks(answers.round(10), weights), midranks(labels.round(10), weights))]
        sizes = sums_by(weights, strata)
        shared, ours, theirs = np.zeros((3, *weights.shape[:-1]))
        for part in parts:
            a, b = (side - ratio(sums_by(weights * side, strata), sizes, 0)[..., strata] for side in part)
            shared = shared + (weights * a * b).sum(axis=-1)
            ours, theirs = ours + (weights * a**2).sum(axis=-1), theirs + (weights * b**2).sum(axis=-1)
        return ratio(shared, np.sqrt(ours * theirs) * (np.minimum(ours, theirs) > TINY))


def chance_of_held_out(found: Estimate) -> float:
    """The one-sided p-value of a correlation between held-out predictions and their labels.

    Each two items predict each other, so where the labels are noise, its variance is twice the usual one.
    """
    if found.value is None or found.se is None or found.value <= 0:
        return 1.0
    least_se = 1 / math.sqrt(found.n)  # that of unrelated items, which the jackknife may miss where answers are rare
    return (replace(found, se=math.sqrt(2) * max(found.se, least_se)).p_value() or 0.0) / 2
