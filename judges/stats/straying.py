"""Whether a panel scores some part of the items, such as one system's, otherwise than people do.

The plain gap between the two is no proof. A panel that uses less of the scale than the people overrates every poor
system, and a lenient one has no room to overrate the best. Nor is it enough to compare items that the people rated
alike: their ratings are noisy, so among such items those of a better system really are better. Comparing items that the
panel scored alike errs the other way. So a part strays only where all of these comparisons say so.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from judges.stats.agreement import midranks
from judges.stats.arrays import LEVEL, MIN_GROUPS, NO_INTERVAL, Estimate, Floats, Ints, Mask, sums_by
from judges.stats.means import effective_size, holm, mean

MAX_SET_ASIDE = 10
MAX_BLOCKS = 211  # of groups, left out in turn; a prime, so that no regular order of the items falls in step with it

Part = tuple[int, Ints]  # the number of a way to divide the items, and the rows of one of its parts


@dataclass(frozen=True)
class Straying:
    excess: Estimate  # the part's mean gap less that of the other items; it has no value where the scales differ
    sign: int  # 1 if the panel is kinder to the part than the people are, and -1 if harsher
    p_value: float | None


class Gaps:
    """The panel's scores and the people's ratings of the same items. Neither may have a missing value."""

    def __init__(self, panel: Floats, people: Floats, groups: Ints, same_scale: bool) -> None:
        self.panel_places, self.people_places = places(panel), places(people)
        self._gaps = np.round(panel - people, 10) if same_scale else None
        self._groups = np.unique(groups, return_inverse=True)[1]

    def offset(self, rows: Ints) -> Estimate:
        """The mean gap. A few items may be alike by luck, so its error is at least that of as many drawn by lot."""
        if self._gaps is None:
            return Estimate(None, len(rows))
        found = mean(self._gaps[rows], self._groups[rows])
        if found.se is None:
            return found
        by_lot = float(self._gaps.std()) / math.sqrt(len(rows))
        return replace(found, se=max(found.se, by_lot), df=_draws(self._groups[rows]) - 1)

    def strayings(self, parts: Sequence[Part]) -> list[Straying]:
        """Each part against the other items, with Holm's correction over all the parts.

        One part that strays would make the rest seem to stray the other way. So the clearest is set aside, and the
        rest are tested again without it, for as long as most parts of its division remain.
        """
        aside: list[int] = []
        divisions = [division for division, _ in parts]
        while True:
            found = [self._against_others(number, parts, aside) for number in range(len(parts))]
            adjusted = holm([each.p_value for each in found])
            clear = [
                (p_value, number)
                for number, (p_value, division) in enumerate(zip(adjusted, divisions, strict=True))
                if p_value is not None and p_value < 1 - LEVEL and number not in aside
                if 2 * (1 + sum(divisions[each] == division for each in aside)) < divisions.count(division)
            ]
            if not clear or len(aside) == MAX_SET_ASIDE:
                return [replace(each, p_value=p_value) for each, p_value in zip(found, adjusted, strict=True)]
            aside.append(min(clear)[1])

    def _against_others(self, number: int, parts: Sequence[Part], aside: Sequence[int]) -> Straying:
        """The finding must hold too without the one other part that does most to bring it about."""
        division, rows = parts[number]
        if len(np.unique(self._groups[rows])) < MIN_GROUPS:
            return Straying(Estimate(None, len(rows)), 0, None)
        others = [each for each, (of_division, _) in enumerate(parts) if of_division == division and each != number]
        left_out = [parts[each][1] for each in others if each in aside]
        kept = [parts[each][1] for each in others if each not in aside]
        found = self._tested(rows, left_out)
        if found.p_value is None or found.p_value >= 1 - LEVEL or len(kept) < 2:
            return found
        gaps = self.panel_places - self.people_places if self._gaps is None else self._gaps
        pulls = found.sign * (gaps[np.concatenate(kept)].mean() - gaps)
        again = self._tested(rows, [*left_out, max(kept, key=lambda each: pulls[each].sum())])
        if again.p_value is None:
            return found
        return replace(found, p_value=max(found.p_value, again.p_value) if again.sign == found.sign else 1.0)

    def _tested(self, rows: Ints, left_out: Sequence[Ints]) -> Straying:
        own, used = np.zeros(len(self._groups), dtype=bool), np.ones(len(self._groups), dtype=bool)
        for each in left_out:
            used[each] = False
        own[rows] = used[rows] = True

        def compared(values: Floats, *held_equal: Floats) -> Estimate:
            return contrast(values[used], [column[used] for column in held_equal], own[used], self._groups[used])

        tests = [
            compared(self.panel_places, *_curve(self.people_places)),
            compared(-self.people_places, *_curve(self.panel_places)),
        ]
        excess = Estimate(None, len(rows))
        if self._gaps is not None:
            excess = compared(self._gaps)
            tests.append(excess)
        p_values = [p_value for test in tests if (p_value := test.p_value()) is not None]
        if len(p_values) < len(tests):
            return Straying(excess, 0, None)
        signs = {int(np.sign(test.value or 0)) for test in tests}
        return Straying(excess, signs.pop(), max(p_values)) if len(signs) == 1 else Straying(excess, 0, 1.0)


def places(values: Floats) -> Floats:
    """The share of the values that lie below each, with a tie counting as half."""
    ranks = midranks(np.round(values, 10), np.ones(len(values)))
    return np.asarray((ranks - ranks.mean()) / len(values) + 0.5)


def contrast(values: Floats, held_equal: Sequence[Floats], own: Mask, groups: Ints) -> Estimate:
    """The coefficient of `own` in a regression of the values on it and on the columns `held_equal`.

    The error is a jackknife over groups, and at least the regression's own, since a few items may be alike by luck.
    """
    n = int(own.sum())
    if n in (0, len(own)):
        return Estimate(None, n)
    columns = np.column_stack([own, np.ones(len(own)), *held_equal, values])
    blocks = np.unique(groups, return_inverse=True)[1] % MAX_BLOCKS
    products = sums_by(np.einsum("ni,nj->ijn", columns, columns), blocks).transpose(2, 0, 1)
    total = products.sum(axis=0)
    products = np.concatenate([[total], total - products])  # of all the items, and then without each block
    inverses = np.linalg.pinv(products[:, :-1, :-1], rcond=1e-11, hermitian=True)
    if not np.isclose(inverses[0, 0] @ total[:-1, 0], 1):  # `held_equal` alone tells which items are `own`
        return Estimate(None, n)
    coefficients = np.einsum("bij,bj->bi", inverses, products[:, :-1, -1])
    value, without = float(np.round(coefficients[0, 0], 10)), coefficients[1:, 0]
    if min(len(np.unique(blocks[side])) for side in (own, ~own)) < MIN_GROUPS:
        return Estimate(value, n, reason=NO_INTERVAL)
    residuals = values - columns[:, :-1] @ coefficients[0]
    by_lot = residuals @ residuals / (len(own) - inverses.shape[1]) * inverses[0, 0, 0]
    variance = max((len(without) - 1) * without.var(), by_lot)
    return Estimate(value, n, math.sqrt(variance), min(_draws(blocks[own]), _draws(blocks[~own])) - 1)


def _curve(values: Floats) -> list[Floats]:
    """The terms of a parabola, which can follow scores that flatten out at an end of the scale."""
    return [values, values**2]


def _draws(groups: Ints) -> float:
    """A group's part in the variance grows with the square of its size, so a few large ones leave few draws."""
    return max(effective_size(np.bincount(groups).astype(float) ** 2), 2)
