"""Verdicts on pairs that were given elsewhere, read from a table and matched to the items."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from judges.importing.raters import JUDGE_COLUMNS, CheckName, Judged, check_unread_judges, with_judges
from judges.importing.remarks import REASON, Failures, remark, remark_fields
from judges.importing.score_cells import GAPS
from judges.items.columns import Reading, Table, item_fields, open_table
from judges.items.frames import Rows
from judges.items.items import Items
from judges.items.pairs import SHARE_OF_FIRST, Pair, pair_key, sheet_code, unordered
from judges.items.problems import Invalid, Problems, pass_over
from judges.items.rows import Row
from judges.spec.errors import InputError, log, suggest
from judges.spec.options import option
from judges.spec.record import PairRecord
from judges.spec.text import fold, squeeze

PAIR_FIELDS = {"first": ["first", "model_a"], "second": ["second", "model_b"], "verdict": ["verdict", "winner"]}
_QUESTIONS = ("dimension", "criterion", "aspect", "turn")  # columns that say what a verdict is about
# The verdicts of Chatbot Arena and MT-Bench, folded.
_ARENA = {"model_a": "first", "model_b": "second"} | dict.fromkeys(
    ("tie_(bothbad)", "both_bad", "tie_(inconsistent)"), "tie"
)


def holds_pairs(columns: Collection[str]) -> bool:
    return all(any(name in columns for name in names) for names in PAIR_FIELDS.values())


@dataclass(frozen=True)
class _Given(Judged):
    shown: Pair
    verdict: str
    reason: str


class _Finder:
    """Finds the item that a cell names: by its system where the table has the group, and else by its id."""

    def __init__(self, table: Table, items: Items, codes: Mapping[str, str]) -> None:
        self._table = table
        self._items = items
        self._codes = codes
        self._systems = items.systems()
        self._adds_items = not any(item.whole for item in items.values())
        field = items.task.group_field
        self._group_field = field if field in table.columns else None
        self._ids: dict[tuple[str, str], list[str]] = {}
        if self._group_field:
            for item in items.values():
                group = squeeze(items.fields(item.id).get(self._group_field, ""))
                self._ids.setdefault((group, item.system), []).append(item.id)

    def pair(self, row: Row) -> Pair:
        first, second = (self._item(row, side) for side in ("first", "second"))
        if first == second:
            raise Invalid("'first' and 'second' are the same")
        if not self._items[first].group or self._items[first].group != self._items[second].group:
            raise Invalid(f"'{first}' and '{second}' are not in one group")
        return first, second

    def _item(self, row: Row, side: str) -> str:
        name = self._table.label(row, side)
        if not name:
            raise Invalid(f"'{side}' is empty", row.cause)
        if self._group_field is None or name in self._codes:
            return self._by_id(name)
        group = squeeze(self._table.label(row, self._group_field))
        if not group:
            raise Invalid(f"'{self._group_field}' is empty", row.cause)
        if self._adds_items and name not in self._items:
            self._add(group, name)
        ids = self._ids.get((group, name), [])
        if not ids and name in self._items and name not in self._systems:
            return name
        if len(ids) > 1:
            cause = "Where a system has several texts in a group, give the items' ids under 'first' and 'second'."
            raise Invalid(f"{name} has {len(ids)} texts in the group '{group[:40]}'", cause)
        if not ids and name not in self._systems:
            raise Invalid(f"there is no system '{name[:40]}'. {suggest(name, self._systems)}")
        if not ids:
            raise Invalid(f"{name} has no item whose '{self._group_field}' is '{group[:40]}'")
        return ids[0]

    def _add(self, group: str, system: str) -> None:
        """Make an item with no text, unless there is one."""
        task = self._items.task
        if (group, system) not in self._ids:
            self._ids[group, system] = [f"{group}/{system}"]
            self._items.add({"item_id": f"{group}/{system}", task.system_field: system, str(task.group_field): group})

    def _by_id(self, name: str) -> str:
        item_id = self._codes.get(name, name)
        if name in self._codes and (item_id not in self._items or name != sheet_code(self._items, item_id)):
            cause = "The texts have changed since this sheet was written, so its verdicts are about other texts."
            raise Invalid(f"the text of '{name}' is no longer the study's", cause)
        if item_id not in self._items:
            field = self._items.task.group_field
            fix = f"add the column '{field}'" if field else "give the task a `group_field`, and the table that column"
            raise Invalid(f"no item has the id '{name[:40]}'", f"If 'first' and 'second' name systems, {fix}.")
        return item_id


def read_preferences(
    source: Rows,
    reading: Reading,
    items: Items,
    codes: Mapping[str, str],
    name: str | None,
    by_people: bool,
    with_items: bool,
    check: CheckName,
) -> dict[str, list[PairRecord]]:
    """Each judge's records. Where `items` has no texts, those that the table names are added to it.

    `codes` has the ids behind the stand-ins on rating sheets. `with_items` says that a table of items comes too, which
    `map` may mean.
    """
    of_items = item_fields(items.task)
    fields = PAIR_FIELDS | {"judge_model": JUDGE_COLUMNS}
    remarks = remark_fields(of_items, reading)
    if group := items.task.group_field:
        fields[group] = of_items[group]
    also = list(of_items) if with_items else []
    table = open_table(source, fields | remarks, reading, also=also, spare=remarks.get(REASON, ()))
    table.require("first", "second", "verdict")
    check_unread_judges(table, name)
    finder = _Finder(table, items, codes)
    problems = Problems(table.source, "row", "leave those rows out")
    failures = Failures(table)
    found, empty = [], []
    asked: dict[tuple[Pair, str], str] = {}
    total = 0
    for row in table.rows:
        total += 1
        try:
            row.check()
            if failures.holds(row, _said(table, row) in SHARE_OF_FIRST):
                continue
            if verdict := _verdict(table, row):
                judge = table.label(row, "judge_model")
                found.append(_Given(row.place, judge, finder.pair(row), verdict, remark(table, row)))
                _check_one_question(table, row, unordered(found[-1].shown), asked)
            else:
                empty.append(row.place)
        except ValueError as error:
            problems.add(row.place, error)
    failures.settle("verdict", reading.skip_invalid)
    nameless = by_people and not any(given.judge for given in found)
    if not nameless:
        found = _without_repeats(found, problems)
    problems.settle(total, reading.skip_invalid)
    pass_over(table.source, empty, "row", "with no verdict")
    if not found:
        raise InputError(f"{table.source} holds no verdict. Expected first, second or tie under 'verdict'.")
    return _by_judge(table.source, with_judges(source, found, name, check), nameless)


def _check_one_question(table: Table, row: Row, pair: Pair, asked: dict[tuple[Pair, str], str]) -> None:
    """A pair has one question. Verdicts on several would count as votes on that one."""
    for column in _QUESTIONS:
        if row.cells.get(column) is not None and column not in table.columns.values():
            own = fold(str(row.cells[column]))
            if (first := asked.setdefault((pair, column), own)) != own:
                raise InputError(
                    f"{table.source}, {row.place}: this pair is judged for more than one '{column}' ({first[:40]}, "
                    f"{own[:40]}). Keep the rows of one, or remove that column to count them all alike."
                )


def _said(table: Table, row: Row) -> str:
    said = fold(table.label(row, "verdict")).removesuffix(".")
    is_a_system = said in (fold(table.label(row, side)) for side in ("first", "second"))
    return said if is_a_system else _ARENA.get(said, said)


def _verdict(table: Table, row: Row) -> str | None:
    said = _said(table, row)
    if said in GAPS:
        return None
    if said not in SHARE_OF_FIRST:
        cause = "A verdict names a position and not a system: write first, second or tie."
        raise Invalid(f"the verdict '{said[:40]}' is not first, second or tie", cause)
    return said


def _without_repeats(found: list[_Given], problems: Problems) -> list[_Given]:
    kept: dict[tuple[str, Pair], _Given] = {}
    for given in found:
        first = kept.setdefault((given.judge, given.shown), given)
        if first is not given:
            cause = (
                "A judge has one verdict on a pair in each order. Keep one, or tell them apart by the column 'judge' "
                f"or 'rater'. For people's votes with no names, pass {option('role', 'human')}."
            )
            problems.add(given.place, Invalid(f"it repeats the pair and the judge of {first.place}", cause))
    return list(kept.values())


def _by_judge(source: str, found: list[_Given], nameless: bool) -> dict[str, list[PairRecord]]:
    """Where votes have no rater, a pair's second vote is a second person's, and so on."""
    records: dict[str, list[PairRecord]] = {}
    votes: Counter[Pair] = Counter()
    for given in found:
        if nameless:
            votes[unordered(given.shown)] += 1
        number = votes[unordered(given.shown)]
        keys = {"item_id": pair_key(given.shown), "first": given.shown[0], "second": given.shown[1]}
        record = PairRecord.model_validate(keys | {"verdict": given.verdict, "reason": given.reason})
        records.setdefault(f"{given.judge}#{number}" if number > 1 else given.judge, []).append(record)
    if nameless and len(records) > 1:
        log.warning("%s names no rater, so the votes on one pair are taken to be those of different people.", source)
    return records
