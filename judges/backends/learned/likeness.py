"""Near copies of a text, found by MinHash. A judge has learnt a text's label just as well after a small edit.

A text's runs of six bytes are dealt into buckets by their hashes, and its sketch has 16 bits of the lowest hash in
each. Two sketches agree in about the share of the runs that the two texts have in common.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from judges.backends.learned.hashing import mixed
from judges.backends.learned.spelling import Letters
from judges.stats.arrays import Floats, Ints, ratio

Sketches = NDArray[np.uint16]  # (text, bucket)

_RUN = 6  # bytes
_BUCKETS = 64
_EMPTY = np.iinfo(np.uint16).max
_NEAR = 0.3  # it is low, because a false match costs next to nothing: one fold's head answers, in place of all ten


def sketches(texts: Sequence[str]) -> Sketches:
    hashes, counts = Letters(texts).runs(_RUN)
    hashes, rows = mixed(hashes), np.repeat(np.arange(len(texts)), counts)
    lowest = np.full(len(texts) * _BUCKETS, np.iinfo(np.uint32).max, np.uint32)
    np.minimum.at(lowest, rows * _BUCKETS + hashes % _BUCKETS, hashes)
    kept = (lowest >> 6).astype(np.uint16)  # the last 6 bits only name the bucket
    return np.asfortranarray(kept.reshape(-1, _BUCKETS))  # in this order, sums over the buckets are far quicker


def likeness(sketch: Sketches, others: Sketches) -> Floats:
    """From 0 to 1, for one sketch and each of the others. Two texts with no runs are alike."""
    is_same = others == sketch
    same = is_same.sum(axis=1, dtype=np.uint8)
    empty_in_both = is_same[:, sketch == _EMPTY].sum(axis=1, dtype=np.uint8)
    return ratio(same - empty_in_both, _BUCKETS - empty_in_both, otherwise=1.0)


@dataclass(frozen=True)
class LearntTexts:
    """The judged texts that a judge learnt from."""

    sketches: Sketches
    folds: Ints

    def folds_of(self, texts: Sequence[str]) -> list[int | None]:
        """For each text, the fold of the learnt one that it is a near copy of, if there is one."""
        folds = []
        for sketch in sketches(texts):
            alike = likeness(sketch, self.sketches)
            folds.append(int(self.folds[alike.argmax()]) if alike.max() >= _NEAR else None)
        return folds
