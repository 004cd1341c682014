"""Texts as runs of their letters' bytes, in which letter case, digits, marks and spacing play no part."""

from collections.abc import Sequence

import numpy as np

from judges.backends.learned.hashing import Hashes, is_letter, joined
from judges.stats.arrays import Ints

_MULTIPLIER = np.uint32(0x9E3779B1)


class Letters:
    """Several texts in one array. All that lies between two words is one byte, and each text has one at each end."""

    def __init__(self, texts: Sequence[str]) -> None:
        data, starts = joined(texts)
        letters = is_letter(data)
        kept = letters.copy()
        kept[1:] |= letters[:-1]
        kept[starts] = True
        self._bytes = (data * letters)[kept]
        self._lengths = np.add.reduceat(kept, starts, dtype=np.int32)

    def runs(self, length: int) -> tuple[Hashes, Ints]:
        """A hash of each run of so many bytes, text by text, and how many each text has. The upper bits are best."""
        size = max(len(self._bytes) - length + 1, 0)
        hashes = np.zeros(size, np.uint32)
        for offset in range(length):
            hashes += self._bytes[offset : offset + size]
            hashes *= _MULTIPLIER
        in_one_text, ends = np.ones(len(self._bytes), bool), self._lengths.cumsum()
        for back in range(1, length):
            in_one_text[np.maximum(ends - back, 0)] = False
        return hashes[in_one_text[:size]], np.maximum(self._lengths - length + 1, 0).astype(np.intp)
