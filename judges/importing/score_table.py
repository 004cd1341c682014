"""How a table of scores is laid out: with a column for each dimension, for each system, or a row for each score."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from judges.common.errors import InputError, log, some, suggest
from judges.common.options import option
from judges.common.paths import nested
from judges.common.text import fold, trim, well_formed
from judges.importing.answer_table import AnswerTable, joined, reason_field
from judges.importing.pair_table import holds_pairs
from judges.importing.raters import JUDGE_COLUMNS, Raters
from judges.importing.source import Source
from judges.items.columns import is_near, item_fields
from judges.items.problems import Invalid
from judges.items.rows import Row, plain
from judges.spec.task import Task
from judges.spec.verdict import reasons_in

RECORD_KEYS = {"error", "explanation", "fingerprint", "timestamp"}
LONG_FIELDS = {"dimension": ["dimension", "criterion"], "score": ["score", "value", "rating"]}  # a row for each score


class ScoreTable(AnswerTable):
    def __init__(self, source: Source, task: Task, raters: Raters) -> None:
        fields = item_fields(task) | {name: [name] for name in (*task.dimensions, "scores")}
        fields["judge_model"] = JUDGE_COLUMNS
        fields |= {name: columns for name, columns in LONG_FIELDS.items() if name not in fields}
        super().__init__(source, task, raters, fields, task.dimensions, spare=list(chain(*LONG_FIELDS.values())))
        table = self.table
        self._systems = source.reading.systems
        self._mapped = {fold(name) for name, column in source.reading.map.items() if column}
        # A column `id` that nobody has said to be the items' may be a tool's own.
        self.has_bare_id = table.columns.get("item_id") == "id" and "item_id" not in self._mapped
        self._with_column = [name for name in task.dimensions if name in table.columns]
        if not self._with_column and "scores" not in table.columns and holds_pairs(table.names):
            raise InputError(f"{table.source} holds verdicts on pairs. To import those, pass {option('pairs', True)}.")
        if task.judged not in table.columns or self._systems:
            table.require("item_id")
        self._is_long = self._names_dimensions()
        if self._systems:
            self._check_by_system()
        elif self._is_long:
            self._check_long()
        else:
            self._check_by_dimension()
        if not self._systems:
            table.warn_of_near_misses([task.system_field])
        raters.check_columns(table)
        remarks = {table.columns.get(name) for name in self.remarks}
        read = {*table.columns.values(), *RECORD_KEYS, "task"} - remarks
        self.unread = [column for column in table.names if column not in read]  # these may hold an item's texts

    def _names_dimensions(self) -> bool:
        """Whether each row says which dimension it scores. In a column that is not read, that would be lost."""
        table, columns = self.table, self.table.columns
        if "dimension" in self._mapped or (self._systems and "dimension" in columns):
            return True
        has_own_columns = "scores" in columns or any(columns[name] == fold(name) for name in self._with_column)
        if has_own_columns or "dimension" in table.declined:
            return False
        dimensions = set(map(fold, self.task.dimensions))
        for column in filter(None, [columns.get("dimension"), *table.unused()]):
            named = {fold(cell) for row in table.first if isinstance(cell := row.cells.get(column), str)}
            if not named & dimensions:
                continue
            if column == columns.get("dimension"):
                return True
            read_as = dimensions if self._systems else set(map(fold, self._with_column))
            if len(named) > 1 or named != read_as:
                raise InputError(
                    f"{table.source}: the column '{column}' seems to say which dimension each row scores. "
                    f"Pass {option('map', {'dimension': column})}."
                )
        return False

    def _check_by_system(self) -> None:
        if len(self.task.dimensions) > 1:
            self.table.require("dimension")
        self._refuse_maps(["score", "scores", *self.task.dimensions], f"{option('systems')} names the scores' columns")

    def _check_long(self) -> None:
        """The one column of scores may have been mapped to the dimensions, as in any other table."""
        columns = self.table.columns
        self._refuse_maps(["scores"], "each row holds one score")
        holding = sorted({columns[name] for name in (*self._with_column, *self._mapped & {"score"})})
        if len(holding) > 1:
            raise InputError(
                f"{self.source} has scores in several columns ({some(holding)}), so '{columns['dimension']}' "
                f"cannot say which dimension a row scores. Check {option('map')}."
            )
        if holding:
            columns["score"] = holding[0]
        self.table.require("score")

    def _check_by_dimension(self) -> None:
        table, task = self.table, self.task
        self._refuse_maps(["score"], "no column says which dimension a row scores")
        for name in LONG_FIELDS.keys() - item_fields(task).keys():
            table.columns.pop(name, None)
        if "scores" in table.columns:
            return
        missing = [name for name in task.dimensions if name not in table.columns]
        if not self._with_column:
            table.require(*(task.scales or missing))
        table.warn_of_near_misses(missing)
        if missing:
            log.info("%s has no column for %s.", table.source, some(missing, 10))

    def _refuse_maps(self, fields: list[str], because: str) -> None:
        for name in fields:
            if fold(name) in self._mapped:
                mapping = option("map", {name: self.table.columns[name]})
                raise InputError(f"{self.source}: {mapping} has no use here, since {because}. Leave it out.")

    def values_by_system(self, row: Row) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each system that a row scores, with its values by dimension."""
        for system in self._systems:
            yield trim(system), {self._dimension_of(row): row.cells.get(fold(system))}
        if self._systems:
            return
        system = self.table.label(row, self.task.system_field)
        if self._is_long:
            yield system, {self._dimension_of(row): self.table.cell(row, "score")}
            return
        inner = self._under_scores(row) or {}
        values = {name: self.table.cell(row, name) for name in self.task.dimensions}
        for name, value in values.items():
            if fold(name) not in self._mapped and (value is None or inner.get(fold(name)) is not None):
                values[name] = inner.get(fold(name))
        yield system, values | {"explanation": inner.get("explanation")}

    def _under_scores(self, row: Row) -> dict[str, Any] | None:
        """A record's `scores`, by folded key."""
        scores = nested(self.table.cell(row, "scores"))
        if isinstance(scores, list) and scores:
            cause = "Give 'scores' as an object with a key for each dimension, or give each score a row of its own."
            raise Invalid("'scores' is a list", cause)
        return {fold(key): value for key, value in scores.items()} if isinstance(scores, dict) else None

    def _dimension_of(self, row: Row) -> str:
        dimensions = self.task.dimensions
        if not self._is_long:
            return next(iter(dimensions))
        named = self.table.label(row, "dimension")
        for name in dimensions:
            if fold(name) == fold(named):
                return name
        cause = (
            f"The column '{self.table.columns['dimension']}' names dimensions that the task lacks. Rename them, or "
            f"pass {option('skip_invalid', True)} to leave those rows out."
        )
        raise Invalid(f"'{named[:40]}' is not a dimension. {suggest(named, dimensions)}", cause)

    def reasons(self, row: Row, values: Mapping[str, Any], first_answered: str) -> dict[str, str]:
        """A remark on the whole row goes with the first dimension that the row answers."""
        listed = plain(row.cells.get("explanation"))
        is_by_dimension = isinstance(listed, list | dict)  # as a flat record has them
        given = reasons_in(self.task, {**values, "explanation": listed} if is_by_dimension else values)
        reasons = {}
        for name in self.task.dimensions:
            parts = [well_formed(str(given.get(name, ""))), self.remark(row, reason_field(name))]
            if name == first_answered and not is_by_dimension:
                parts.append(self.remark(row))
            if any(parts) and (text := joined(parts)):
                reasons[name] = text
        return reasons

    def missing_keys(self, row: Row) -> Iterator[tuple[str, list[str], bool]]:
        """Each dimension whose key a row lacks, the keys that may be meant for it, and whether they are nearly it."""
        if self._systems or self._is_long:
            return
        table, inner = self.table, self._under_scores(row)
        cells = row.cells if inner is None else inner
        keys = {name: table.columns.get(name, fold(name)) for name in self.task.dimensions}
        missing = [name for name, key in keys.items() if cells.get(key) is None and row.cells.get(key) is None]
        if not missing:
            return
        read = {*keys.values(), *table.columns.values(), *RECORD_KEYS, *chain(*self.remarks.values())}
        unread = [key for key, value in cells.items() if key not in read and value is not None]
        for name in missing:
            near = [key for key in unread if is_near(fold(name), key)]
            if inner is not None and keys[name] not in cells:
                yield name, near or unread, bool(near)
            elif near and (inner is not None or (name in table.columns and keys[name] not in cells)):
                yield name, near, True
