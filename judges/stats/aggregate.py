"""From the members' votes to the panel's answer. Rows are judges and columns are items."""

import numpy as np

from judges.stats.arrays import Floats, row_means


def _quorum(votes: Floats, answers: Floats) -> Floats:
    return np.where(2 * (~np.isnan(votes)).sum(axis=0) > len(votes), answers, np.nan)


def combine(votes: Floats, median: bool) -> Floats:
    """The median (the midpoint of an even number) or the mean, where more than half of the judges voted."""
    ordered = np.sort(votes, axis=0)  # gaps go last, and the result cannot depend on the judges' order
    if not median:
        return _quorum(votes, row_means(ordered))
    seen, items = (~np.isnan(votes)).sum(axis=0), np.arange(votes.shape[1])
    return _quorum(votes, (ordered[(seen - 1) // 2, items] + ordered[seen // 2, items]) / 2)


def majority(votes: Floats) -> Floats:
    """The choice with the most votes, where more than half of the judges voted. A tie is a gap."""
    counts = np.array([(votes == choice).sum(axis=0) for choice in range(int(np.nanmax(votes, initial=0)) + 1)])
    alone = (counts == counts.max(axis=0)).sum(axis=0) == 1
    return _quorum(votes, np.where(alone, counts.argmax(axis=0), np.nan))


def spread(votes: Floats) -> Floats:
    """The highest vote less the lowest; NaN where there is none."""
    return np.asarray(np.fmax.reduce(votes, axis=0) - np.fmin.reduce(votes, axis=0))
