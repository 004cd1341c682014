"""Choosing the items, or the pairs, that people should rate."""

import random
from collections.abc import Container, Sequence
from itertools import compress

import numpy as np

from judges.items.pairs import has_empty_text, pair_key, pairs_in
from judges.pairs.preferences import Preferences
from judges.stats.aggregate import spread
from judges.stats.arrays import Floats, Mask, present, row_means
from judges.study.ratings import Ratings

Draw = tuple[list[str], dict[str, list[str]]]  # item ids or the keys of pairs, and `waiting` as in `Reviews`


def _first_unrated(order: list[str], size: int, rated: Container[str], disputed: Container[str]) -> Draw:
    """The first of a random order that nobody has rated.

    Without those that were rated for being disputed, the sample would lean to easy cases. So each of them that comes
    up waits on the next of the sheet, and joins the sample when that one is rated.
    """
    waiting: dict[str, list[str]] = {}  # for each that is drawn
    passed: list[str] = []
    for key in order:
        if len(waiting) == size:
            break
        if key not in rated:
            waiting[key], passed = passed, []
        elif key in disputed:
            passed.append(key)
    if drawn := list(waiting):
        waiting[drawn[-1]] += passed
    return drawn, {key: keys for key, keys in waiting.items() if keys}


def _most_disputed(keys: Sequence[str], gaps: Floats, eligible: Mask, size: int, seed: int) -> Draw:
    """The eligible ones with the widest gaps, in random order. Ties are broken at random."""
    rng = random.Random(seed)
    rows = [row for row in rng.sample(range(len(keys)), len(keys)) if eligible[row]]
    drawn = [keys[row] for row in sorted(rows, key=lambda row: -gaps[row])[:size]]
    return rng.sample(drawn, len(drawn)), {}


def disputants(ratings: Ratings) -> list[str]:
    """The judges whose gaps make an item disputed: the voters, or a lone voter and the specialists that check it."""
    return [*ratings.voters, *(ratings.members("specialist") if len(ratings.voters) == 1 else ())]


def voters_gaps(ratings: Ratings) -> Floats:
    """Per item and dimension, the highest vote less the lowest. Different choices count as 1."""
    if not ratings.voters:
        return np.zeros((len(ratings.ids), len(ratings.task.dimensions)))
    return _as_gaps(ratings, spread(ratings.votes("median", disputants(ratings))))


def _as_gaps(ratings: Ratings, differences: Floats) -> Floats:
    nominal = [dimension.nominal for dimension in ratings.task.dimensions.values()]
    return np.asarray(np.nan_to_num(np.where(nominal, np.sign(differences), differences)))


def _rated(ratings: Ratings) -> Mask:
    """The items that a person has rated. Ratings on another scale count only where they came from a sheet."""
    on_sheets = ratings.among({*ratings.entry.reviews.random, *ratings.entry.reviews.disputed})
    rated = np.zeros(ratings.size, dtype=bool)
    for label, member in ratings.members("human").items():
        rated |= ratings.answered(label) & (on_sheets | (member.scale is None))
    return rated


def random_items(ratings: Ratings, size: int, seed: int) -> Draw:
    """A sample of the unrated items that is spread over the systems, in random order.

    Once every item has a rating, it is one of those that lack a dimension, such as a new one.
    """
    ids = list(compress(ratings.ids, ~ratings.examples))
    rated = _rated(ratings)
    if ids and (rated | ratings.examples).all():
        rated = np.any([ratings.voted(label) for label in ratings.members("human")], axis=0).all(axis=1)
    order = ratings.items.spread_sample(ids, len(ids), seed)
    disputed = set(compress(ratings.ids, ratings.picked_for_dispute))
    drawn, waiting = _first_unrated(order, size, set(compress(ratings.ids, rated)), disputed)
    return random.Random(seed).sample(drawn, len(drawn)), waiting


def disputed_items(ratings: Ratings, size: int, seed: int) -> Draw:
    """Those with the widest gap within the panel, or between it and a baseline."""
    panel = ratings.under("median").combined
    to_baselines = [_as_gaps(ratings, np.abs(panel - ratings.scores[label])) for label in ratings.members("baseline")]
    gaps = np.max([voters_gaps(ratings), *to_baselines], axis=(0, 2))
    taken = ratings.among(set(ratings.entry.reviews.random)) | _rated(ratings) | ratings.examples
    return _most_disputed(ratings.ids, gaps, (gaps > 0) & ~taken, size, seed)


def random_pairs(ratings: Ratings, preferences: Preferences, size: int, seed: int) -> Draw:
    """A sample of the unjudged pairs that the panel was asked about or, with no panel, of all that could be."""
    items, examples = ratings.items, set(compress(ratings.ids, ratings.examples))
    if preferences.voters:
        pairs = list(compress(preferences.pairs, present(preferences.combined) | preferences.unfinished))
    else:
        pairs = pairs_in(items, items.groups())
    keys = [pair_key(pair) for pair in pairs if not has_empty_text(items, pair) and examples.isdisjoint(pair)]
    rated = compress(preferences.pairs, preferences.vote_counts(preferences.members("human")))
    disputed = compress(preferences.pairs, preferences.picked_for_dispute)
    order = random.Random(seed).sample(keys, len(keys))
    return _first_unrated(order, size, set(map(pair_key, rated)), set(map(pair_key, disputed)))


def disputed_pairs(ratings: Ratings, preferences: Preferences, size: int, seed: int) -> Draw:
    """Those whose verdicts are most evenly split."""
    if not preferences.voters:
        return [], {}
    # The share that each verdict, in either order, gives the pair's first item.
    shares = np.hstack([np.abs(preferences.verdicts(label) - [0, 1]) for label in preferences.voters]).T
    examples, on_sheets = set(compress(ratings.ids, ratings.examples)), set(preferences.entry.random)
    free = np.array([pair not in on_sheets and examples.isdisjoint(pair) for pair in preferences.pairs], dtype=bool)
    eligible = free & (spread(shares) > 0) & (preferences.vote_counts(preferences.members("human")) == 0)
    keys = list(map(pair_key, preferences.pairs))
    return _most_disputed(keys, -np.abs(row_means(shares) - 0.5), eligible, size, seed)
