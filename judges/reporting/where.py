"""The rows that meet a condition in SQL."""

import polars as pl

from judges.spec.errors import InputError, some
from judges.spec.options import option
from judges.spec.text import squeeze

_NUMBER = r"^\s*-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?\s*$"  # 007 is a code, and stays text
_PLACE = "row number of the export"


def matching(frame: pl.DataFrame, where: str) -> list[int]:
    """The numbers of those rows."""
    view = pl.DataFrame([_comparable(column) for column in frame.get_columns()]).with_row_index(_PLACE)
    try:
        pl.sql_expr(where)  # a condition, and no further clauses
        return view.sql(f'SELECT "{_PLACE}" FROM self WHERE {where}')[_PLACE].to_list()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        said = squeeze(str(error).splitlines()[0].split("; valid columns")[0])[:200]
        raise InputError(
            f"{option('where')} cannot be applied: {said}. Write a condition in SQL, with a text in single quotes, as "
            f"in overall >= 4 AND topic = 'billing'. The columns are: {some(frame.columns, 40)}."
        ) from None


def _comparable(column: pl.Series) -> pl.Series:
    """A CSV file has only text, and JSON has values of mixed types. Each column gets the one type that fits it."""
    if column.dtype == pl.Object:
        try:
            column = pl.Series(column.name, column.to_list(), strict=False)
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            column = pl.Series(column.name, [None if value is None else str(value) for value in column.to_list()])
    if column.dtype == pl.String:
        filled = column.filter(column.str.strip_chars() != "")
        if len(filled) and filled.str.contains(_NUMBER).all():
            return column.str.strip_chars().cast(pl.Float64, strict=False)
    return column
