"""Comparing two systems."""

from dataclasses import dataclass

import numpy as np

from judges.stats.arrays import Estimate, Floats, Ints, means_by, present
from judges.stats.means import mean, welch


@dataclass(frozen=True)
class Sample:
    """One system's scores on one dimension."""

    values: Floats
    mean: Estimate
    groups: Ints  # distinct, in order
    by_group: Floats


@dataclass(frozen=True)
class Comparison:
    difference: Estimate
    win_rate: float | None  # a tie is half a win
    paired: bool


def sample(values: Floats, groups: Ints) -> Sample:
    keep = present(values)
    distinct, index = np.unique(groups[keep], return_inverse=True)
    return Sample(values[keep], mean(values, groups), distinct, means_by(values[keep], index))


def compare(a: Sample, b: Sample) -> Comparison:
    """Paired over the groups that both have. Systems that share under half of theirs are compared unpaired."""
    _, in_a, in_b = np.intersect1d(a.groups, b.groups, assume_unique=True, return_indices=True)
    if len(in_a) and 2 * len(in_a) >= min(len(a.groups), len(b.groups)):
        differences = np.round(a.by_group[in_a] - b.by_group[in_b], 12)
        return Comparison(mean(differences), float(np.mean(np.sign(differences) + 1) / 2), paired=True)
    if not (len(a.values) and len(b.values)):
        return Comparison(Estimate(None, reason="no scores"), None, paired=False)
    ours, theirs = np.round(a.values, 12), np.sort(np.round(b.values, 12))
    beaten = np.searchsorted(theirs, ours, "left") + np.searchsorted(theirs, ours, "right")
    return Comparison(welch(a.mean, b.mean), float(beaten.mean() / 2 / len(theirs)), paired=False)
