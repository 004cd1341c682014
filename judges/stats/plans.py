"""Ways of making a panel from some judges, and how well each then agrees with a reference."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from judges.stats.aggregate import disputes, outcomes, pair_disputes, panel_answers
from judges.stats.agreement import TIE, accuracy, credit
from judges.stats.arrays import TINY, Estimate, Floats, Ints, Mask, present, row_means
from judges.stats.means import from_influence

JudgeRows = tuple[int, ...]  # by their rows in the votes


@dataclass(frozen=True)
class PanelPlan:
    """Which judges a panel asks, and when."""

    primaries: JudgeRows
    arbiters: JudgeRows = ()  # asked only where the primaries are more than `gap` apart
    gap: float = 0
    weights: tuple[float, ...] = ()  # of the primaries; with none, all count alike


class LabelledVotes:
    """The candidates' (judges, items, dimensions) votes on the labelled items, and what a panel would make of them."""

    fewest_primaries = 2  # that can have a dispute

    def __init__(
        self, given: Floats, plain: Floats, numeric: Sequence[bool], nominal: Sequence[bool], median: bool
    ) -> None:
        """`given` may hold expected scores. Disputes go by the `plain` ones, as they do in a run."""
        self.given = given
        self.numeric = numeric
        self.median = median
        self.disputes: Callable[[JudgeRows, float], Mask]  # from the primaries and a gap
        self.disputes = cache(lambda primaries, gap: disputes(plain[list(primaries)], nominal, gap))
        self.gaps = cache(lambda primaries: _telling_gaps(plain[list(primaries)], nominal))

    def answers(self, plan: PanelPlan) -> Floats:
        first = panel_answers(self.given[list(plan.primaries)], self.numeric, self.median, plan.weights)
        if not plan.arbiters:
            return first
        everyone = panel_answers(self.given[[*plan.primaries, *plan.arbiters]], self.numeric, self.median)
        return np.where(self.disputes(plan.primaries, plan.gap)[:, None], everyone, first)

    def cost(self, plan: PanelPlan, per_item: Floats) -> float:
        """`per_item` is what each judge costs on an item that it is asked about."""
        disputed = self.disputes(plan.primaries, plan.gap).mean() if plan.arbiters else 0
        return float(per_item[list(plan.primaries)].sum() + disputed * per_item[list(plan.arbiters)].sum())


class PairVotes(LabelledVotes):
    """Of (judges, pairs) preferences. A dispute has no size, so the one gap to try is 0."""

    fewest_primaries = 1

    def __init__(self, preferences: Floats) -> None:
        super().__init__(preferences[:, :, None], preferences[:, :, None], numeric=[True], nominal=[True], median=False)
        self.disputes = lambda primaries, _: pair_disputes(preferences[list(primaries)])


def _telling_gaps(votes: Floats, nominal: Sequence[bool]) -> list[float]:
    """The gaps, in hundredths, that leave about three quarters, a half, a quarter and a tenth of the items disputed."""
    apart = np.nan_to_num(np.where(nominal, 0, np.ptp(votes, axis=0))).max(axis=1)
    quantiles = np.quantile(apart, [0.25, 0.5, 0.75, 0.9], method="lower")
    return sorted(set((np.ceil(np.round(quantiles * 100, 6)) / 100).tolist()))


def _standard(values: Floats) -> Floats:
    """In standard deviations from the mean. A gap is at the mean."""
    seen = values[present(values)]
    if not len(seen) or seen.std() < TINY:
        return np.zeros(len(values))
    return np.asarray(np.nan_to_num((values - seen.mean()) / seen.std()))


class Correlation:
    """Pearson's r of the overall score. Each plan's scores are standardised, since folds may choose unlike judges."""

    name = "Pearson's r"
    in_words = "a correlation (Pearson's r)"
    floor = -1
    chance = 0  # what a guess gets

    def __init__(self, reference: Floats, overall: Callable[[Floats], Floats]) -> None:
        self._reference = reference
        self._overall = overall

    def marks(self, answers: Floats) -> Floats:
        """A number for each item, which can be pooled over folds. No answer is marked as one that tells nothing."""
        return _standard(self._overall(answers))

    def value(self, marks: Floats, rows: Mask) -> float:
        ours, theirs = marks[rows], self._reference[rows]
        ours, theirs = ours - ours.mean(), theirs - theirs.mean()
        spread = math.sqrt((ours @ ours) * (theirs @ theirs))
        return float(ours @ theirs / spread) if spread > TINY else 0.0

    def influence(self, marks: Floats) -> Floats:
        """Each item's part in the error of the value."""
        ours, theirs = _standard(marks), _standard(self._reference)
        return np.asarray((ours * theirs - np.mean(ours * theirs) * (ours**2 + theirs**2) / 2) / len(ours))

    def estimate(self, marks: Floats, groups: Ints) -> Estimate:
        """The interval reaches further towards 0, as Fisher's does."""
        r = self.value(marks, np.ones(len(marks), dtype=bool))
        found = from_influence(r, self.influence(marks), groups)
        return replace(found, variance_slope=-4 * r * (found.se or 0) ** 2 / max(1 - r * r, TINY))

    def regression(self, votes: Floats, rows: Mask) -> tuple[Floats, Floats]:
        """A column for each judge, and the target, for a fit of weights with no intercept."""
        scores = np.array([self._overall(own)[rows] for own in votes]).T
        return np.nan_to_num(scores - row_means(scores)), _standard(self._reference[rows])


class Accuracy:
    """The mean over the dimensions. With no answer, a yes/no question or a pair earns half, and a choice nothing."""

    name = "accuracy"
    in_words = "an accuracy"
    floor = 0

    def __init__(self, reference: Floats, two_sided: Sequence[bool], of_pairs: bool = False) -> None:
        """The best guess is the reference's commonest answer. Of two texts, either is as likely to come first."""
        labels = [column[present(column)] for column in reference.T]
        commonest = [np.unique(own, return_counts=True)[1].max() / len(own) for own in labels if len(own)]
        self.chance = TIE if of_pairs else float(np.mean(commonest))
        self._reference = reference
        self._two_sided = two_sided

    def marks(self, answers: Floats) -> Floats:
        credits = []
        for ours, theirs, two_sided in zip(answers.T, self._reference.T, self._two_sided, strict=True):
            given = outcomes(np.nan_to_num(ours, nan=TIE)) if two_sided else np.nan_to_num(ours, nan=math.inf)
            credits.append(credit(given, theirs, two_sided))
        return row_means(np.array(credits))

    def value(self, marks: Floats, rows: Mask) -> float:
        return float(marks[rows].mean())

    def influence(self, marks: Floats) -> Floats:
        return np.asarray((marks - marks.mean()) / len(marks))

    def estimate(self, marks: Floats, groups: Ints) -> Estimate:
        return accuracy(marks, groups)

    def regression(self, votes: Floats, rows: Mask) -> tuple[Floats, Floats]:
        """A choice is a row for each of its answers: whether the judge gave it, and whether the reference did."""
        columns, targets = [], []
        for column, two_sided in enumerate(self._two_sided):
            labelled = rows & present(self._reference[:, column])
            ours, theirs = votes[:, labelled, column].T, self._reference[labelled, column]
            if two_sided:
                columns.append(np.nan_to_num(ours - TIE))
                targets.append(theirs - TIE)
                continue
            for answer in np.unique([*theirs, *ours[~np.isnan(ours)]]):
                columns.append(ours == answer)
                targets.append(theirs == answer)
        return np.vstack(columns).astype(float), np.concatenate(targets).astype(float)


Measure = Correlation | Accuracy  # of agreement with a reference
