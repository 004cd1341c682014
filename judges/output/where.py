"""The rows that meet a condition in SQL."""

from collections.abc import Sequence

import polars as pl

from judges.common.errors import InputError, some
from judges.common.options import option
from judges.common.text import GAPS, fold, squeeze

_WHOLE = r"^-?(0|[1-9]\d{0,36})$"  # 007 is a code, and stays text
_NUMBER = r"^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$"
_IDS = ("item_id", "id")
_PLACE = "row number of the export"


def matching(forms: Sequence[pl.DataFrame], where: str) -> list[int]:
    """The numbers of those rows, in the first form of the table that the condition fits.

    So a date may be compared as a date or as text. An id that is a number may be compared as one, or as text.
    """
    views = []
    for frame in forms:
        view = pl.DataFrame([_comparable(column, where) for column in frame.get_columns()]).with_row_index(_PLACE)
        ids = [frame[name] for name in frame.columns if fold(name) in _IDS and frame[name].dtype == pl.String]
        views += [view.with_columns(ids), view]
    for view in views:
        try:
            pl.sql_expr(where)  # a condition, and no further clauses
            return view.sql(f'SELECT "{_PLACE}" FROM self WHERE {where}')[_PLACE].to_list()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            said = squeeze(str(error).partition("\n")[0].split("; valid columns")[0])[:200]
    raise InputError(
        f"{option('where')} cannot be applied: {said}. Write a condition in SQL, as in overall >= 4 AND topic = "
        f"'billing'. A yes/no answer is 1 or 0. The columns are: {some(frame.columns, 40)}."
    )


def _comparable(column: pl.Series, where: str) -> pl.Series:
    """A CSV file has only text, and JSON has values of mixed types. Each column gets the one type that fits it."""
    if column.dtype == pl.Object:
        try:
            column = pl.Series(column.name, column.to_list(), strict=False)
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            column = pl.Series(column.name, [None if value is None else str(value) for value in column.to_list()])
    if column.dtype != pl.String:
        return column
    words = column.str.strip_chars().str.to_lowercase()
    filled = words.filter(~words.is_in(list(GAPS)))
    if filled.is_empty():
        return column
    if filled.str.contains(_WHOLE).all():
        return words.cast(pl.Int128, strict=False)
    if filled.str.contains(_NUMBER).all():
        return words.cast(pl.Float64, strict=False)
    # A condition that quotes these words as the cells spell them, as in 'TRUE', is about their text.
    if filled.is_in(["true", "false"]).all() and not any(f"'{cell}'" in where for cell in column.unique()):
        return words.replace_strict({"true": True, "false": False}, default=None)
    return column
