"""Whether one system's scores fell or rose from one study to another."""

from dataclasses import dataclass

import numpy as np

from judges.stats.arrays import Floats, Ints, Scale, present
from judges.stats.ranking import Contrast, ItemScores, PValues, Standings

OLD, NEW = 0, 1
# A gate is to fail by chance in at most 5% of runs. This leaves room for scores that are not bell-shaped.
ONE_SIDED_LEVEL = 0.04


@dataclass(frozen=True)
class TwoStudies:
    """One system's items in both studies."""

    scores: ItemScores
    study: Ints  # OLD or NEW
    groups: Ints
    paired: bool
    scale: Scale

    @property
    def has_both(self) -> bool:
        return set(self.study[present(self.scores.values)]) == {OLD, NEW}

    def standings(self, lift: float = 0) -> Standings:
        """A fall of more than some margin is one that is still there when the new scores are lifted by it."""
        added = lift * (self.study == NEW)
        lifted = ItemScores(self.scores.values + added, self.scores.lowest + added, self.scores.highest + added)
        linked = [[OLD, NEW]] if self.paired else []
        return Standings(lifted, self.study, self.groups, linked, (self.scale[0], self.scale[1] + lift))

    def rose(self) -> PValues | None:
        """The evidence of a rise, whatever the missing scores are."""
        contrast = self.standings().compare(NEW, OLD)
        return _one_sided(contrast, contrast.at_worst, 1)

    def fell(self, margin: float) -> PValues | None:
        """The evidence of a fall by more than the margin, whatever the missing scores are."""
        contrast = self.standings(margin).compare(NEW, OLD)
        return _one_sided(contrast, contrast.at_worst, -1)

    def fell_on(self, values: Floats, margin: float) -> PValues | None:
        """The same, were these all the scores that there are."""
        taken = TwoStudies(ItemScores(values, values, values), self.study, self.groups, self.paired, self.scale)
        return taken.fell(margin) if taken.has_both else None

    def fell_with_lost_groups_at_lowest(self, margin: float) -> PValues | None:
        """The same, were the later study to have every earlier group, with the lowest score on those that it lacks."""
        earlier = np.unique(self.groups[(self.study == OLD) & present(self.scores.values)])
        lost = np.setdiff1d(earlier, self.groups[self.study == NEW])
        if not len(lost):
            return None
        kept = np.isin(self.groups, earlier)
        values = np.append(self.scores.values[kept], np.full(len(lost), self.scale[0]))
        study, groups = np.append(self.study[kept], np.full(len(lost), NEW)), np.append(self.groups[kept], lost)
        return TwoStudies(ItemScores(values, values, values), study, groups, True, self.scale).fell_on(values, margin)


def _one_sided(contrast: Contrast, test: PValues | None, sign: int) -> PValues | None:
    if test is None:
        return None
    is_that_way = (contrast.difference.value or 0) * sign > 0
    return PValues(test.p_value / 2, test.p_unseen) if is_that_way else PValues(1.0, 1.0)
