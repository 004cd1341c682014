"""Choosing the items that people should rate."""

import random
from itertools import compress

import numpy as np

from judges.auditing.alterations import spread_sample
from judges.comparing.preferences import Preferences
from judges.spec.items import Items
from judges.spec.pairs import Pair, has_empty_text, pairs_in
from judges.stats.aggregate import spread
from judges.stats.arrays import Floats, present, row_means
from judges.study.ratings import Ratings


def voters_gaps(ratings: Ratings) -> Floats:
    """Per item and dimension, the highest vote less the lowest. Different choices count as 1."""
    if not ratings.entry.voters:
        return np.zeros((len(ratings.ids), len(ratings.task.dimensions)))
    return _as_gaps(ratings, spread(ratings.votes("median", ratings.entry.voters)))


def _as_gaps(ratings: Ratings, differences: Floats) -> Floats:
    nominal = [dimension.nominal for dimension in ratings.task.dimensions.values()]
    return np.asarray(np.nan_to_num(np.where(nominal, np.sign(differences), differences)))


def disagreement(ratings: Ratings) -> Floats:
    """Per item, the widest gap within the panel, or between it and a baseline. Another choice counts as 1."""
    voters = ratings.entry.voters
    if not voters:
        return np.zeros(len(ratings.ids))
    panel = ratings.panel("median")
    gaps = [_as_gaps(ratings, np.abs(panel - ratings.scores[label])) for label in ratings.entry.members("baseline")]
    return np.asarray(np.max([voters_gaps(ratings), *gaps], axis=(0, 2)))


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


def random_pairs(items: Items, preferences: Preferences | None, size: int, seed: int) -> list[Pair]:
    """A sample of the pairs that the panel was asked about or, with no panel, of all that could be."""
    if preferences and preferences.entry.voters:
        pairs = list(compress(preferences.pairs, present(preferences.panel) | preferences.unfinished))
    else:
        pairs = pairs_in(items, items.groups())
    pairs = [pair for pair in pairs if not has_empty_text(items, pair)]
    return random.Random(seed).sample(pairs, min(size, len(pairs)))


def disputed_pairs(preferences: Preferences, size: int, seed: int) -> list[Pair]:
    """The pairs whose verdicts are most evenly split, of those that are neither judged nor on a random sheet."""
    entry = preferences.entry
    orders = [np.abs(preferences.verdicts(label) - [0, 1]) for label in entry.voters]  # the first item's shares
    if not orders:
        return []
    shares = np.hstack(orders).T
    split = (spread(shares) > 0) & np.isnan(preferences.mean_of(entry.members("human")))
    rng = random.Random(seed)
    taken = set(entry.random)
    rows = [
        row for row in rng.sample(range(len(split)), len(split)) if split[row] and preferences.pairs[row] not in taken
    ]
    margins = np.abs(row_means(shares) - 0.5)
    pairs = [preferences.pairs[row] for row in sorted(rows, key=lambda row: margins[row])[:size]]
    return rng.sample(pairs, len(pairs))


def half_reversed(pairs: list[Pair], seed: int) -> list[Pair]:
    """The pairs as they are shown. People see one order, so each system must come first about as often as second."""
    reversed_ = set(random.Random(seed).sample(pairs, len(pairs) // 2))
    return [(b, a) if (a, b) in reversed_ else (a, b) for a, b in pairs]
