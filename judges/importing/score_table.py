"""A table of scores: with a column for each dimension or for each system, or with a row for each score."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from judges.common.errors import InputError, count, log, some, suggest
from judges.common.options import option
from judges.common.paths import nested
from judges.common.text import fold, trim, well_formed
from judges.importing.answer_table import AnswerTable, joined
from judges.importing.pair_table import PAIR_FIELDS
from judges.importing.raters import JUDGE_COLUMNS, Raters
from judges.importing.scores import Scored, read_answer, read_expected, read_usage, texts_in
from judges.importing.source import Source
from judges.importing.spool import Spool
from judges.items.columns import is_near, item_fields, usable
from judges.items.problems import Invalid
from judges.items.rows import InputRow, plain
from judges.items.texts import block_value, cell_text
from judges.spec.answers import Answer
from judges.spec.task import Task, full_name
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
        holds_pairs = all(set(names) & set(table.names) for names in PAIR_FIELDS.values())
        if holds_pairs and not self._with_column and "scores" not in table.columns:
            raise InputError(f"{table.source} holds verdicts on pairs. To import those, pass {option('pairs', True)}.")
        if task.judged not in table.columns or self._systems:
            table.require("item_id")
        self._is_long = self._names_dimensions()
        if self._systems:
            if len(task.dimensions) > 1:
                table.require("dimension")
            self._refuse_maps(["score", "scores", *task.dimensions], f"{option('systems')} names the scores' columns")
        elif self._is_long:
            self._check_long()
        else:
            self._check_by_dimension()
        if not self._systems:
            table.warn_of_near_misses([task.system_field])
        raters.check_columns(table)
        remarks = {table.columns.get(name) for name in self.remarks}
        read = {*table.columns.values(), *RECORD_KEYS, "task"} - remarks
        self._unread = [column for column in table.names if column not in read]  # these may hold an item's texts
        self.scores = Spool[Scored]()
        self.unscored = Spool[Scored]()  # they only show that their items exist
        self._lacking: defaultdict[tuple[str, str], list[str]] = defaultdict(list)  # places, by dimension and keys

    # The layout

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

    # The rows

    def read(self) -> None:
        """Fill `scores` and `unscored`."""
        self.read_rows()
        self.settle()
        for (dimension, keys), places in islice(self._lacking.items(), 10):
            lack = f"{self.source} has no key '{dimension}' on {count(len(places), 'row')} ({some(places, 3)})"
            fix = f" What is under {keys} is not read. If that is the one, rename it." if keys else ""
            log.warning("%s, so that answer is left empty.%s", lack, fix)
        if not self.scores:
            raise InputError(f"{self.source} holds no score. Expected values for {some([*self.task.dimensions], 10)}.")

    def take(self, row: InputRow) -> None:
        row.check()
        if "scores" in row.cells and full_name(str(other := row.cells.get("task") or self.task.name)) != self.task.name:
            raise Invalid(f"it is a record of the task '{other}'", f"These are scores for '{other}'. Name that task.")
        faults: list[tuple[str, ValueError]] = []  # by dimension
        entries = list(self._entries(row, faults))
        answered = {name for entry in entries for name in entry.answered}
        has_failed = self.has_failed(row, not answered.isdisjoint(self.task.scales or self.task.dimensions))
        for entry in entries:
            if entry.answered and not has_failed:
                self.scores.append(entry._replace(rater=self.raters.of_row(row.place, entry.rater)))
            elif entry.item_id:
                self.unscored.append(entry)
        if has_failed:
            return
        faults += self._misnamed_keys(row)
        for dimension, fault in faults:
            self.invalid_cells.add(row.place, fault, dimension)
        if not answered and not faults:
            self.unanswered.append(row.place)

    def _entries(self, row: InputRow, faults: list[tuple[str, ValueError]]) -> Iterator[Scored]:
        """One for each system in a row. An invalid cell gives no answer, and is added to the `faults`."""
        item_id = self.table.label(row, "item_id")
        for system, values in self._values_by_system(row):
            answers: dict[str, Answer | None] = dict.fromkeys(self.task.dimensions)
            for name, dimension in self.task.dimensions.items():
                try:
                    answers[name] = read_answer(name, dimension, values.get(name))
                except ValueError as error:
                    faults.append((name, error))
            first = next((name for name, answer in answers.items() if answer is not None), None)
            if not first and not item_id:
                continue
            if not item_id and "item_id" in self.table.columns:
                raise Invalid("'item_id' is empty", row.cause)
            yield Scored(
                row.place,
                self.table.label(row, "judge_model"),
                item_id,
                system,
                answers,
                reasons=self._reasons(row, values, first) if first else {},
                expected=read_expected(self.task, row.cells.get("expected_scores")) if first else None,
                usage=read_usage(row),
                texts=dict(self._item_texts(row)),
                unread={path: text for name in self._unread for path, text in texts_in(name, row.cells.get(name))},
            )

    def _item_texts(self, row: InputRow) -> Iterator[tuple[str, str]]:
        task, table = self.task, self.table
        if task.group_field and (group := usable(task.group_field, table.cell(row, task.group_field))):
            yield task.group_field, well_formed(str(group))
        for block in task.blocks:
            value = block_value(task, table, row, block) if block.field in table.columns else None
            if value is not None and (text := cell_text(block, block.field, value)):
                yield block.field, text

    def _values_by_system(self, row: InputRow) -> list[tuple[str, dict[str, Any]]]:
        """Each system that a row scores, with its values by dimension."""
        if self._systems:
            return [(trim(name), {self._dimension_of(row): row.cells.get(fold(name))}) for name in self._systems]
        system = self.table.label(row, self.task.system_field)
        if self._is_long:
            return [(system, {self._dimension_of(row): self.table.cell(row, "score")})]
        inner = self._under_scores(row) or {}
        values = {name: self.table.cell(row, name) for name in self.task.dimensions}
        for name, value in values.items():
            if fold(name) not in self._mapped and (value is None or inner.get(fold(name)) is not None):
                values[name] = inner.get(fold(name))
        return [(system, values | {"explanation": inner.get("explanation")})]

    def _under_scores(self, row: InputRow) -> dict[str, Any] | None:
        """A record's `scores`, by folded key."""
        scores = nested(self.table.cell(row, "scores"))
        if isinstance(scores, list) and scores:
            cause = "Give 'scores' as an object with a key for each dimension, or give each score a row of its own."
            raise Invalid("'scores' is a list", cause)
        return {fold(key): value for key, value in scores.items()} if isinstance(scores, dict) else None

    def _dimension_of(self, row: InputRow) -> str:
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

    def _reasons(self, row: InputRow, values: Mapping[str, Any], first_answered: str) -> dict[str, str]:
        """A remark on the whole row goes with the first dimension that the row answers."""
        listed = plain(row.cells.get("explanation"))
        is_by_dimension = isinstance(listed, list | dict)  # as a flat record has them
        given = reasons_in(self.task, {**values, "explanation": listed} if is_by_dimension else values)
        reasons = {}
        for name in self.task.dimensions:
            parts = [well_formed(str(given.get(name, ""))), self.remark(row, f"{name}_reason")]
            if name == first_answered and not is_by_dimension:
                parts.append(self.remark(row))
            if any(parts) and (text := joined(parts)):
                reasons[name] = text
        return reasons

    def _misnamed_keys(self, row: InputRow) -> Iterator[tuple[str, ValueError]]:
        """Each dimension that a row has under a slightly wrong key. One that its `scores` just lack is counted."""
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
            near = some([f"'{key}'" for key in unread if is_near(fold(name), key)])
            if near and (inner is not None or (name in table.columns and keys[name] not in cells)):
                yield name, ValueError(f"the row lacks this key, and has {near}; rename that")
            elif inner is not None and keys[name] not in cells:
                self._lacking[name, some([f"'{key}'" for key in unread])].append(row.place)
