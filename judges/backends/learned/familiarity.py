"""Whether an item's texts are spelled like those that a judge learnt from, as those of another language are not.

A text's surprise is the mean of -log2 of how often each of its runs of three bytes came up in that block's texts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from judges.backends.learned.hashing import is_letter, joined
from judges.backends.learned.reader import Singles
from judges.spec.task import Task
from judges.stats.arrays import Floats, Ints, Mask

_BITS = 16  # of a run's hash
_RAREST = 2e-5  # added to each run's share, so that an unseen one costs 15.6 bits
_USUAL_RUNS = 30  # each text counts as having so many runs more of usual surprise, since a short one tells little
_LEAST_LIMIT = 0.75  # bits above the usual surprise; docs/methods/learning.md has what lies on each side of it
_FAMILIAR_SHARE = 0.98  # of the learnt texts, held out, that lie within the limit at the least


class _Runs:
    """The runs of three bytes in some texts, in which all that lies between two words is one space."""

    def __init__(self, texts: Sequence[str]) -> None:
        data, starts = joined(texts)
        letters = is_letter(data)
        kept = letters.copy()
        kept[1:] |= letters[:-1]
        kept[starts] = True
        places = np.flatnonzero(kept)
        spelled = (data * letters).take(places).astype(np.uint32)
        runs = np.zeros(len(places), np.uint32)
        runs[:-2] = (spelled[:-2] << 16) | (spelled[1:-1] << 8) | spelled[2:]
        self.hashes = (runs * np.uint32(0x9E3779B1)) >> (32 - _BITS)
        self._starts = np.searchsorted(places, starts)
        self.places = np.diff(self._starts, append=len(places))  # how many each text has
        self.counts = np.maximum(self.places - 2, 0)
        self.is_whole = np.ones(len(places), dtype=bool)  # a text's last two runs reach into the next text
        ends = self._starts + self.places
        self.is_whole[ends - 1] = self.is_whole[np.maximum(ends - 2, 0)] = False

    def total(self, surprises: Singles) -> Floats:
        return np.asarray(np.add.reduceat(surprises.take(self.hashes) * self.is_whole, self._starts), dtype=float)

    def excess(self, totals: Floats, usual: float) -> Floats:
        return np.asarray((totals - usual * self.counts) / (self.counts + _USUAL_RUNS))


def _surprises(counts: Floats) -> Singles:
    return np.asarray(-np.log2(counts / max(counts.sum(), 1) + _RAREST), np.float32)


@dataclass(frozen=True)
class Familiarity:
    """Each array has a row for each block of the task."""

    surprises: Singles  # of each hash of a run
    usual: Floats  # the mean surprise of the learnt texts, held out
    limits: Floats  # how far above that a text may lie

    @classmethod
    def of(cls, task: Task, items: Sequence[Mapping[str, str]], folds: Ints) -> Self:
        surprises, usual, limits = [], [], []
        for block in task.blocks:
            runs = _Runs([fields.get(block.field, "") for fields in items])
            cells = (np.repeat(folds, runs.places) << _BITS) + runs.hashes
            by_fold = np.bincount(cells, runs.is_whole, (folds.max() + 1) << _BITS).reshape(-1, 1 << _BITS)
            counts = by_fold.sum(axis=0)
            totals = np.array([runs.total(_surprises(counts - own)) for own in by_fold])[folds, np.arange(len(folds))]
            surprises.append(_surprises(counts))
            usual.append(totals.sum() / max(runs.counts.sum(), 1))  # 0 for an empty block: any text in it is far
            limits.append(max(_LEAST_LIMIT, np.quantile(runs.excess(totals, usual[-1]), _FAMILIAR_SHARE)))
        return cls(np.array(surprises), np.array(usual), np.array(limits))

    def far_fields(self, task: Task, items: Sequence[Mapping[str, str]]) -> list[str | None]:
        """For each item, the field of a text that is far from the learnt ones, if it has any.

        Names are odd in any language, so a text must be far without them too. The judged text must be far from the
        context as well, since a text that was left untranslated is just a poor one.
        """
        far: list[str | None] = [None] * len(items)
        for own, block in enumerate(task.blocks):
            texts = [fields.get(block.field, "") for fields in items]
            rows = np.flatnonzero(self._is_far(texts, own))
            if len(rows):
                nameless = [_without_names(texts[row]) for row in rows]
                unlike = range(len(task.blocks)) if block.judged else [own]
                for row in rows[np.all([self._is_far(nameless, other) for other in unlike], axis=0)]:
                    far[row] = block.field
        return far

    def _is_far(self, texts: Sequence[str], block: int) -> Mask:
        runs = _Runs(texts)
        return np.asarray(runs.excess(runs.total(self.surprises[block]), self.usual[block]) > self.limits[block])


def _without_names(text: str) -> str:
    """A name is any word but the first that begins with a capital."""
    words = text.split()
    return " ".join(words[:1] + [word for word in words[1:] if not word[0].isupper()])
