"""Choosing the items that people should rate."""

import random

import numpy as np

from judges.auditing.alterations import spread_sample
from judges.stats.aggregate import spread
from judges.stats.arrays import Floats
from judges.study.ratings import Ratings


def disagreement(ratings: Ratings) -> Floats:
    """Per item, the widest gap within the panel, or between it and a baseline. Another choice counts as 1."""
    voters = ratings.entry.voters
    if not voters:
        return np.zeros(len(ratings.ids))
    panel = ratings.panel("median")
    gaps = [spread(ratings.votes("median", voters))]
    gaps += [np.abs(panel - ratings.scores[label]) for label in ratings.entry.members("baseline")]
    widest = np.nan_to_num(np.array(gaps)).max(axis=0)
    nominal = [dimension.nominal for dimension in ratings.task.dimensions.values()]
    return np.asarray(np.where(nominal, np.sign(widest), widest).max(axis=1))


def random_items(ratings: Ratings, size: int, seed: int) -> list[str]:
    """A sample that is spread over the systems, in random order."""
    ids = spread_sample(ratings.items, ratings.ids, size, seed)
    return random.Random(seed).sample(ids, len(ids))


def disputed_items(ratings: Ratings, size: int, seed: int) -> list[str]:
    """The most disputed of the items that are neither rated nor on a random sheet, in random order."""
    rng = random.Random(seed)
    taken = set(ratings.entry.reviews.random)
    for label in ratings.entry.members("human"):
        taken.update(ratings.ids[row] for row in np.flatnonzero(ratings.answered(label)))
    gaps = disagreement(ratings)
    shuffled = rng.sample(range(len(gaps)), len(gaps))  # so that ties are broken at random
    candidates = [row for row in shuffled if gaps[row] > 0 and ratings.ids[row] not in taken]
    ids = [ratings.ids[row] for row in sorted(candidates, key=lambda row: -gaps[row])[:size]]
    return rng.sample(ids, len(ids))
