"""Why judges disagree: an offset, compression, a constant judge, or the items themselves."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from judges.stats.arrays import TINY, Floats, present
from judges.stats.correlation import pearson

CONSTANT_SHARE = 0.98
GOOD_ALPHA = 0.667  # Krippendorff's floor for tentative conclusions


def is_constant(scores: Floats) -> bool:
    """Whether one value makes up 98% of the scores or more."""
    scores = scores[present(scores)]
    return len(scores) > 1 and np.unique(scores, return_counts=True)[1].max() >= CONSTANT_SHARE * len(scores)


@dataclass(frozen=True)
class Shares:
    """The parts of the mean squared gap between two judges, over all pairs. They sum to one."""

    offset: float
    compression: float
    disagreement: float


def shares(votes: Floats) -> Shares | None:
    """Split E(a - b)² into (mean gap)² + (gap in spread)² + 2·sd·sd·(1 - r). None where nothing differs."""
    parts = np.zeros(3)
    for a, b in combinations(votes, 2):
        both = present(a, b)
        if both.sum() > 1:
            a, b = a[both], b[both]
            r = pearson(a, b)
            rest = 0 if r is None else 2 * a.std() * b.std() * (1 - r)
            parts += [(a.mean() - b.mean()) ** 2, (a.std() - b.std()) ** 2, rest]
    return Shares(*map(float, parts / parts.sum())) if parts.sum() > TINY else None
