"""Arrays by judge, which take little memory where a judge has answered few items, as in a crowd of people."""

from collections import UserDict
from typing import Any

import numpy as np

from judges.stats.arrays import Floats, Ints

_FEW = 0.1  # the share of the rows below which only those are kept


class SparseByJudge(UserDict[str, Any]):
    """An array that is mostly NaN is made anew each time that it is asked for, and cannot be written to."""

    data: dict[str, Floats | tuple[int, Ints, Floats]]  # an array, or its size, rows and their values

    def __setitem__(self, label: str, values: Floats) -> None:
        self.data[label] = values
        if _FEW * len(values) > 1:  # else there is next to nothing to save
            rows = np.flatnonzero(~np.isnan(values).all(axis=1))
            if len(rows) < _FEW * len(values):
                self.data[label] = (len(values), rows, values[rows])

    def __getitem__(self, label: str) -> Floats:
        kept = self.data[label]
        if not isinstance(kept, tuple):
            return kept
        size, rows, of_rows = kept
        values = np.full((size, of_rows.shape[1]), np.nan)
        values[rows] = of_rows
        values.flags.writeable = False
        return values
