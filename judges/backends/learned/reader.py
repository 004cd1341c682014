"""What a reader takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from judges.backends.faults import Fault

Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Texts:
    """One item's texts, by field."""

    fields: Mapping[str, str]
    afresh: bool = False  # whether kept features may not stand in for reading it


@dataclass(frozen=True)
class Features:
    """A row for each item."""

    measures: Singles
    words: sparse.csr_array  # a column for each hash of a word or a pair of words; a model's reader has no column

    @classmethod
    def of_measures(cls, rows: Sequence[NDArray[np.floating]]) -> Self:
        return cls(np.array(rows, dtype=np.float32), sparse.csr_array((len(rows), 0), dtype=np.float32))

    @classmethod
    def stacked(cls, parts: Sequence["Features"]) -> Self:
        return cls(np.vstack([part.measures for part in parts]), sparse.vstack([part.words for part in parts], "csr"))

    @property
    def has_words(self) -> bool:
        return bool(self.words.shape[1])

    def of_rows(self, rows: Sequence[int] | NDArray[np.intp]) -> "Features":
        return Features(self.measures[rows], self.words[rows])


@dataclass(frozen=True)
class Reading:
    """What one pass has finished."""

    texts: Sequence[Texts]
    features: Features  # of those texts
    faults: Mapping[Texts, Fault] = field(default_factory=dict)  # of other texts, which cannot be read


class Reader(ABC):
    at_once: int  # how many items it should be given

    @abstractmethod
    def read(self, waiting: Sequence[Texts]) -> Reading:
        """Make one pass over some of the texts, the first ones first. The others must be given again."""
