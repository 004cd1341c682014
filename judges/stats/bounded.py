"""Means of scores on a bounded scale, which crowd one end and now and then fall to the other.

A t interval fails on such scores in two ways. A sample with a few outliers understates how many there may be, which
`means.from_draws` allows for. A sample with none shows no sign of them, which `allow_for_unseen` allows for.
"""

from dataclasses import replace

from judges.stats.arrays import Estimate, Floats, Scale
from judges.stats.means import wilson

UNSEEN_CHANCE = 0.1  # an interval allows for any share of outliers that a sample would wholly miss this often


def unseen_share(groups: float, chance: float = UNSEEN_CHANCE) -> float:
    """The share of outliers that a sample of so many groups wholly misses with the given chance.

    Groups are the draws: a prompt can break every one of its samples, so more samples of it rule nothing out.
    """
    return float(1 - chance ** (1 / groups))


def allow_for_unseen(estimate: Estimate, groups: float, scale: Scale) -> Estimate:
    """Make a mean's interval reach as far as unseen scores at either end of the scale would move it."""
    if estimate.value is None:
        return estimate
    share = unseen_share(groups)
    return _reaching(estimate, share * (estimate.value - scale[0]), share * (scale[1] - estimate.value))


def allow_for_unrelated(relation: Estimate, groups: int) -> Estimate:
    """The same for a correlation or a coefficient of agreement: unseen groups may show no relation at all."""
    if relation.value is None:
        return relation
    return allow_for_unseen(relation, groups, (0, 1) if relation.value >= 0 else (-1, 0))


def at_least_wilson(share: Estimate, groups: float) -> Estimate:
    """Make a share's interval hold Wilson's, with a group as one trial. Near 0 or 1 a t interval is far too short."""
    if share.value is None:
        return share
    low, high = wilson(share.value * groups, groups)
    return _reaching(share, share.value - low, high - share.value)


def _reaching(estimate: Estimate, below: float, above: float) -> Estimate:
    return replace(estimate, least_below=max(estimate.least_below, below), least_above=max(estimate.least_above, above))


def effective_size(weights: Floats) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights))
