"""Rows as a frame."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

Row = dict[str, Any]


def as_frame(rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """With no rows it has no columns either, and results leave it out."""
    return pl.DataFrame(list(rows), infer_schema_length=None, strict=False)
