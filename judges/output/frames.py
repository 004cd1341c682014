"""Rows as a frame."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

Row = dict[str, Any]


def as_frame(rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """With no rows it has no columns either, and results leave it out."""
    return pl.DataFrame(list(rows), infer_schema_length=None, strict=False)


def stacked(frames: Iterable[pl.DataFrame | None]) -> pl.DataFrame:
    """The rows of several frames of one kind, of which some may be absent."""
    found = [frame for frame in frames if frame is not None and frame.width]
    return pl.concat(found) if found else pl.DataFrame()
