"""Rows that are already in memory: a list of dictionaries, a data frame or a Hugging Face `Dataset`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeGuard

import narwhals

from judges.common.errors import InputError
from judges.common.text import digest


class Frame(Protocol):
    """A data frame of polars, pandas or another library that narwhals knows."""

    @property
    def columns(self) -> Any: ...


@dataclass(frozen=True)
class MadeRows:
    """Rows that this package puts together from several files."""

    name: str  # what a message calls them
    rows: Iterator[Any]  # each a `Row`


PathLike = str | Path
InMemory = Iterable[Mapping[str, Any]] | Mapping[str, Sequence[Any]] | Frame
Rows = PathLike | InMemory | MadeRows


def is_path(rows: object) -> TypeGuard[PathLike]:
    return isinstance(rows, str | os.PathLike)


def path_digest(source: Rows) -> str | None:
    """Tells a file from any other, without giving its place away. Rows in memory have none."""
    return digest(Path(source).resolve().as_uri()) if is_path(source) else None


def source_name(rows: Rows) -> str:
    """What a message calls these rows."""
    if isinstance(rows, MadeRows):
        return rows.name
    return str(rows) if is_path(rows) else "The table"


def fetched(argument: Any) -> Any:
    """An argument for another thread to read later.

    A database cursor may serve only the thread that opened it, and the caller may fill a list anew.
    """
    return list(argument) if isinstance(argument, Iterator | list) else argument


def as_narwhals(rows: object) -> narwhals.DataFrame[Any] | None:
    """None for rows that are no frame."""
    if isinstance(rows, list):
        return None
    if hasattr(rows, "to_polars"):  # a Dataset
        rows = rows.to_polars()
    try:
        frame: Any = narwhals.from_native(rows, pass_through=True)
    except narwhals.exceptions.DuplicateError:
        raise InputError("The table has more than one column of the same name. Rename or remove the others.") from None
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    return frame if isinstance(frame, narwhals.DataFrame) else None


def dictionaries(rows: object) -> Iterable[Any]:
    """Each row as a dictionary. Every kind of missing value in a frame becomes None."""
    if (frame := as_narwhals(rows)) is not None:
        rows = {column.name: _values(column) for column in frame.iter_columns()}
    if not isinstance(rows, Iterable) or isinstance(rows, bytes):
        readable = "a list of dictionaries, a frame, a Dataset or a path"
        raise InputError(f"Rows cannot be read from {type(rows).__name__}. Give {readable}.")
    if not isinstance(rows, Mapping):
        return rows
    if not all(isinstance(cells, list | tuple) for cells in rows.values()) or len(set(map(len, rows.values()))) > 1:
        raise InputError(
            "A dictionary of rows needs a list of the same length for each column. For one row, write [row]. "
            "For a DatasetDict, name a split."
        )
    return (dict(zip(rows, cells, strict=True)) for cells in zip(*rows.values(), strict=True))


def _values(column: Any) -> list[Any]:
    return [None if missing else value for value, missing in zip(column.to_list(), column.is_null(), strict=True)]
