"""Choosing the items that people should rate."""

import random
from collections.abc import Container, Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from judges.items.pairs import Pair, from_key, has_empty_text, pair_key, pairs_in
from judges.items.sampling import spread_sample
from judges.pairs.preferences import Preferences
from judges.stats.aggregate import spread
from judges.stats.arrays import Floats, Mask, present, row_means
from judges.study.manifest import Reviews
from judges.study.ratings import Ratings
from judges.study.task_update import TaskUpdate


class Draw(NamedTuple):
    """A random sample of item ids, or of the keys of pairs."""

    drawn: list[str]
    waiting: dict[str, list[str]]  # as in `Reviews`


def _draw(order: list[str], size: int, rated: Container[str], disputed: Container[str]) -> Draw:
    """The first of a random order that nobody has rated.

    Without those that were rated for being disputed, the sample would lean to easy cases. So each of them that comes
    up waits on the next of the sheet, and joins the sample when that one is rated.
    """
    draw = Draw([], {})
    passed: list[str] = []
    for key in order:
        if len(draw.drawn) == size:
            break
        if key not in rated:
            draw.drawn.append(key)
            draw.waiting[key], passed = passed, []
        elif key in disputed:
            passed.append(key)
    if draw.drawn:
        draw.waiting[draw.drawn[-1]] += passed
    return Draw(draw.drawn, {key: keys for key, keys in draw.waiting.items() if keys})


def note_rated(update: TaskUpdate, reviews: Reviews, rated: Iterable[str], pairs: bool) -> None:
    """Let what waited on these items, or pairs, join the random sample."""
    reviews = reviews.model_copy(deep=True)
    joining = [key for each in rated for key in reviews.waiting.pop(each, [])]
    if pairs:
        update.pairs.random = sorted({*update.pairs.random, *map(from_key, joining)})
    else:
        reviews.random = sorted({*reviews.random, *joining})
    update.entry.reviews = reviews


def voters_gaps(ratings: Ratings) -> Floats:
    """Per item and dimension, the highest vote less the lowest. Different choices count as 1."""
    if not ratings.voters:
        return np.zeros((len(ratings.ids), len(ratings.task.dimensions)))
    return _as_gaps(ratings, spread(ratings.votes("median", ratings.voters)))


def _as_gaps(ratings: Ratings, differences: Floats) -> Floats:
    nominal = [dimension.nominal for dimension in ratings.task.dimensions.values()]
    return np.asarray(np.nan_to_num(np.where(nominal, np.sign(differences), differences)))


def disagreement(ratings: Ratings) -> Floats:
    """Per item, the widest gap within the panel, or between it and a baseline. Another choice counts as 1."""
    voters = ratings.voters
    if not voters:
        return np.zeros(len(ratings.ids))
    panel = ratings.under("median").combined
    gaps = [_as_gaps(ratings, np.abs(panel - ratings.scores[label])) for label in ratings.members("baseline")]
    return np.asarray(np.max([voters_gaps(ratings), *gaps], axis=(0, 2)))


def _rated(ratings: Ratings) -> Mask:
    """The items that a person has rated. Ratings on another scale count only where they came from a sheet."""
    on_sheets = {*ratings.entry.reviews.random, *ratings.entry.reviews.disputed}
    was_on_a_sheet = np.array([item_id in on_sheets for item_id in ratings.ids], dtype=bool)
    rated = np.zeros(len(ratings.ids), dtype=bool)
    for label, member in ratings.members("human").items():
        rated |= ratings.answered(label) & (was_on_a_sheet | (member.scale is None))
    return rated


def _rated_in_full(ratings: Ratings) -> Mask:
    """The items that have a person's answer on every dimension."""
    answers = [~np.isnan(ratings.scores[label]) for label in ratings.members("human")]
    return np.asarray(np.any(answers, axis=0).all(axis=1))


def random_items(ratings: Ratings, size: int, seed: int) -> Draw:
    """A sample of the unrated items that is spread over the systems, in random order.

    Once every item has a rating, it is one of those that lack a dimension, such as a new one.
    """
    ids = list(compress(ratings.ids, ~ratings.examples))
    rated = _rated(ratings)
    if ids and (rated | ratings.examples).all():
        rated = _rated_in_full(ratings)
    order = spread_sample(ratings.items, ids, len(ids), seed)
    draw = _draw(order, size, set(compress(ratings.ids, rated)), set(compress(ratings.ids, ratings.picked_for_dispute)))
    return draw._replace(drawn=random.Random(seed).sample(draw.drawn, len(draw.drawn)))


def disputed_items(ratings: Ratings, size: int, seed: int) -> list[str]:
    """The most disputed of the items that are neither rated, examples nor on a random sheet, in random order."""
    rng = random.Random(seed)
    taken = {*ratings.entry.reviews.random, *compress(ratings.ids, _rated(ratings) | ratings.examples)}
    gaps = disagreement(ratings)
    shuffled = rng.sample(range(len(gaps)), len(gaps))  # so that ties are broken at random
    candidates = [row for row in shuffled if gaps[row] > 0 and ratings.ids[row] not in taken]
    ids = [ratings.ids[row] for row in sorted(candidates, key=lambda row: -gaps[row])[:size]]
    return rng.sample(ids, len(ids))


def random_pairs(ratings: Ratings, preferences: Preferences | None, size: int, seed: int) -> Draw:
    """A sample of the unjudged pairs that the panel was asked about or, with no panel, of all that could be."""
    items, examples = ratings.items, set(compress(ratings.ids, ratings.examples))
    if preferences and preferences.voters:
        pairs = list(compress(preferences.pairs, present(preferences.combined) | preferences.unfinished))
    else:
        pairs = pairs_in(items, items.groups())
    keys = [pair_key(pair) for pair in pairs if not has_empty_text(items, pair) and examples.isdisjoint(pair)]
    rated: set[str] = set()
    disputed: set[str] = set()
    if preferences:
        by_people = present(preferences.mean_of(preferences.members("human")))
        rated.update(map(pair_key, compress(preferences.pairs, by_people)))
        disputed.update(map(pair_key, compress(preferences.pairs, preferences.picked_for_dispute)))
    return _draw(random.Random(seed).sample(keys, len(keys)), size, rated, disputed)


def disputed_pairs(ratings: Ratings, preferences: Preferences, size: int, seed: int) -> list[Pair]:
    """The pairs whose verdicts are most evenly split, of those that are neither judged nor on a random sheet."""
    entry = preferences.entry
    orders = [np.abs(preferences.verdicts(label) - [0, 1]) for label in entry.voters]  # the first item's shares
    if not orders:
        return []
    shares = np.hstack(orders).T
    split = (spread(shares) > 0) & np.isnan(preferences.mean_of(entry.members("human")))
    rng = random.Random(seed)
    examples = set(compress(ratings.ids, ratings.examples))
    taken = {*entry.random, *(pair for pair in preferences.pairs if not examples.isdisjoint(pair))}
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
