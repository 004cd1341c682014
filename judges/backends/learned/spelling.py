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
        places = np.flatnonzero(kept)
        self._bytes = (data * letters).take(places).astype(np.uint32)
        lengths = np.diff(np.searchsorted(places, starts), append=len(places))
        self._rows = np.repeat(np.arange(len(texts)), lengths)

    def runs(self, length: int) -> tuple[Hashes, Ints]:
        """A hash of each run of so many bytes, and the text that it is in. The upper bits of a hash are the best."""
        size = max(len(self._bytes) - length + 1, 0)
        hashes = np.zeros(size, np.uint32)
        for offset in range(length):
            hashes = (hashes + self._bytes[offset : offset + size]) * _MULTIPLIER
        in_one_text = self._rows[:size] == self._rows[length - 1 :]
        return hashes[in_one_text], self._rows[:size][in_one_text]
