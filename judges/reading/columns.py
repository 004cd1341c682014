"""Which column of a user's file holds which field."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from judges.reading.frames import Rows, source_name
from judges.reading.rows import Row, read_rows
from judges.spec.errors import InputError, log, some, suggest
from judges.spec.items import stored_keys
from judges.spec.options import option
from judges.spec.task import Task
from judges.spec.text import fold, trim, unguard_cell, well_formed


@dataclass(frozen=True)
class Reading:
    """How the user asked for a file to be read."""

    map: Mapping[str, str] = field(default_factory=dict)
    systems: Sequence[str] = ()
    skip_invalid: bool = False


def item_fields(task: Task) -> dict[str, list[str]]:
    """Each field of an item, with the column names that stand for it."""
    fields = {name: [name, *task.aliases.get(name, ())] for name in stored_keys(task)}
    taken = {fold(name) for name in (*fields, *task.dimensions)}
    fields["item_id"] += [name for name in ("id",) if name not in taken]
    fields[task.system_field] += [name for name in ("system", "model", "generator_model") if name not in taken]
    return fields


@dataclass(frozen=True)
class Table:
    """An open file, and the column found for each field that it has."""

    source: str  # the file's path, or what a message calls rows in memory
    rows: Iterator[Row]
    names: list[str]
    columns: dict[str, str]

    def require(self, *fields: str) -> None:
        if missing := [name for name in fields if name not in self.columns]:
            raise InputError(
                f"{self.source} has no column {some([repr(name) for name in missing])}. "
                f"Its columns are: {some([name[:40] for name in self.names], 20)}. "
                f"Add it, or name the right one with {option('map', {missing[0]: 'COLUMN'})}."
            )

    def warn_of_one_system(self, field: str) -> None:
        """A system column under an unknown name would otherwise be missed in silence."""
        if field not in self.columns and (
            unused := [n for n in self.names if n not in {*self.columns.values(), "task"}]
        ):
            log.warning(
                "%s has no column '%s', so its items are one system. If one of %s names the systems, pass %s.",
                self.source,
                field,
                some(unused, 8),
                option("map", {field: "COLUMN"}),
            )

    def cell(self, row: Row, name: str) -> Any:
        return row.cells.get(self.columns.get(name, ""))

    def label(self, row: Row, name: str) -> str:
        """An id or a name, as typed. It is empty where the cell is."""
        value = self.cell(row, name)
        if isinstance(value, dict | list):
            raise ValueError(f"'{name}' is not text")
        return "" if value is None else unguard_cell(trim(well_formed(str(value))))


def open_table(source: Rows, fields: Mapping[str, Sequence[str]], reading: Reading, also: Sequence[str] = ()) -> Table:
    """Open a file and match its columns to `fields`. `also` names fields that --map may mean for another file."""
    path = source_name(source)
    known = {fold(name): name for name in (*also, *fields)}
    for name in reading.map:
        if fold(name) not in known:
            raise InputError(f"{option('map')}: there is no field '{name}'. {suggest(name, known.values())}")
    mapped = {known[fold(name)]: column for name, column in reading.map.items()}
    rows = read_rows(source, [*chain.from_iterable(fields.values()), *mapped.values(), *reading.systems])
    first = list(islice(rows, 1000))
    names = list(dict.fromkeys(name for row in first for name in row.cells))
    if not names:
        fault = f": {first[0].place}: {first[0].fault}" if first and first[0].fault else ""
        raise InputError(f"{path} has no rows to read{fault}. Expected the columns {some(list(fields), 12)}.")
    for column in (*(mapped[name] for name in mapped if name in fields and name not in also), *reading.systems):
        if fold(column) not in names:
            raise InputError(f"{path} has no column '{column}'. {suggest(column, names)}")
    columns = {name: fold(column) for name, column in mapped.items() if name in fields and fold(column) in names}
    spoken_for = {*columns.values(), *map(fold, reading.systems)}
    for name, candidates in fields.items():
        if found := [c for c in map(fold, candidates) if c in names and c not in spoken_for]:
            columns.setdefault(name, found[0])
    return Table(path, chain(first, rows), names, columns)
