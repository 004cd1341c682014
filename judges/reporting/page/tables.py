"""A frame as a table of the page: its cells, what each column means, and the files that a reader can take away."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl
import yaml

from judges.output import latex
from judges.output.columns import Column, columns_shown
from judges.output.files import to_csv
from judges.output.frames import Row
from judges.reporting.page.links import file_link

MAX_ROWS = 300
_NAMING = ("system", "system_a", "item_id", "judge", "judge_a", "person", "left_out", "plan", "audit")
_NO_FIGURE = "there is too little data, or it does not apply to that row"


@dataclass(frozen=True)
class Term:
    meaning: str
    blank: str  # why a cell may have no value; empty for a column of remarks, which need no reason


@dataclass(frozen=True)
class Table:
    id: str
    columns: list[Column]
    terms: dict[str, Term]  # by column
    naming: str  # the column that says what a row is about
    figure: str | None  # the column with the figure that matters most
    links: list[str]  # from each row to its evidence, or none
    total: int  # the rows of the whole frame
    csv: str
    latex: str

    @property
    def shown(self) -> int:
        return len(self.columns[0].cells)

    @property
    def with_blanks(self) -> list[Column]:
        return [column for column in self.columns if self.terms[column.name].blank and not all(column.cells)]


@cache
def _terms() -> dict[str, str | list[str]]:
    return dict(yaml.safe_load(Path(__file__).with_name("terms.yaml").read_text(encoding="utf-8")))


@dataclass(frozen=True)
class Tables:
    """Makes the tables of one task or exam."""

    task: str
    dimensions: Mapping[str, str]  # what the column of each means, in the table of that name

    def __call__(
        self,
        name: str,
        frame: pl.DataFrame | None,
        *names: str,
        digits: int = 2,
        most: int = MAX_ROWS,
        link: Callable[[Row], str] | None = None,
        as_csv: pl.DataFrame | None = None,
        as_latex: str | None = None,
        **equal: object,
    ) -> Table | None:
        """The named columns, of the rows whose columns are `equal` to these values. None if there is no such row.

        `name` is unique within the task. Up to its first dot, it says which of the terms apply.
        """
        if frame is not None and len(frame) and equal:
            frame = frame.filter(**equal)
        if frame is None or frame.is_empty():
            return None
        first_rows = frame.head(most)
        columns = columns_shown(first_rows, names, digits)
        shown = [column.name for column in columns]
        return Table(
            id=f"{self.task}.{name}",
            columns=columns,
            terms={column: self._term(name.partition(".")[0], column) for column in shown},
            naming=next((column for column in _NAMING if column in shown), shown[0]),
            figure=next((column for column in shown if frame.schema[column].is_float()), None),
            links=list(map(link, first_rows.to_dicts())) if link else [],
            total=len(frame),
            csv=file_link(to_csv(frame if as_csv is None else as_csv), "text/csv"),
            latex=file_link(as_latex or _latex(columns), "application/x-tex"),
        )

    def _term(self, table: str, column: str) -> Term:
        if table == "dimensions" and column in self.dimensions:
            return Term(self.dimensions[column], "none of its items has that answer")
        found = _terms().get(f"{table}.{column}") or _terms().get(column, "")
        return Term(found, _NO_FIGURE) if isinstance(found, str) else Term(*found)


def _latex(columns: list[Column]) -> str:
    cells = [
        [latex.number(latex.escaped(cell)) if column.numeric else latex.escaped(cell) for cell in column.cells]
        for column in columns
    ]
    alignment = "".join("r" if column.numeric else "l" for column in columns)
    headings = [latex.heading(column.heading) for column in columns]
    return latex.tabular(alignment, headings, list(zip(*cells, strict=True)))
