"""Verdicts on pairs that were given elsewhere, read from a table and matched to the items."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from judges.common.errors import InputError, log, suggest
from judges.common.options import option
from judges.common.text import GAPS, fold, squeeze
from judges.importing.answer_table import AnswerTable
from judges.importing.raters import JUDGE_COLUMNS, Raters
from judges.importing.source import Source
from judges.items.columns import item_fields
from judges.items.identity import joined_id
from judges.items.items import Items
from judges.items.pairs import SHARE_OF_FIRST, Pair, sheet_code, unordered
from judges.items.problems import Invalid
from judges.items.rows import InputRow

PAIR_FIELDS = {"first": ["first", "model_a"], "second": ["second", "model_b"], "verdict": ["verdict", "winner"]}
_SIDES = ("first", "second")
_QUESTIONS = ("dimension", "criterion", "aspect", "turn")  # columns that say what a verdict is about
# The verdicts of Chatbot Arena and MT-Bench, folded.
_ARENA = {"model_a": "first", "model_b": "second"} | dict.fromkeys(
    ("tie_(bothbad)", "both_bad", "tie_(inconsistent)"), "tie"
)


class Compared(NamedTuple):
    """One rater's verdict on two items."""

    place: str
    rater: str
    shown: Pair
    verdict: Any  # first, second or tie
    reason: str


class PairTable(AnswerTable):
    """A cell names an item by its system where the table has the group, and else by its id."""

    answer = "verdict"

    def __init__(self, source: Source, items: Items, raters: Raters, codes: Mapping[str, str]) -> None:
        """`codes` has the ids behind the stand-ins on sheets. Where `items` has no texts, it gains those named here."""
        fields = PAIR_FIELDS | {"judge_model": JUDGE_COLUMNS}
        if group := items.task.group_field:
            fields[group] = item_fields(items.task)[group]
        super().__init__(source, items.task, raters, fields)
        self.table.require(*PAIR_FIELDS)
        raters.check_columns(self.table)
        self._items = items
        self._codes = codes
        self._systems = items.systems()
        self._adds_items = not any(item.whole for item in items.values())
        self._group_field = group if group in self.table.columns else None
        self._ids: defaultdict[tuple[str, str], list[str]] = defaultdict(list)  # by group and system
        if self._group_field:
            for item in items.values():
                self._ids[squeeze(items.fields(item.id).get(self._group_field, "")), item.system].append(item.id)
        self._questions: dict[tuple[Pair, str], str] = {}  # what each pair was first judged for, by column
        self._found: list[Compared] = []

    def read(self) -> dict[str, dict[Pair, Compared]]:
        """By rater and shown pair. Where people's votes have no rater, a pair's second vote is a second person's."""
        self.read_rows()
        is_a_crowd = self.source.role == "human" and not self.raters.in_rows
        by_rater: defaultdict[str, dict[Pair, Compared]] = defaultdict(dict)
        votes: Counter[Pair] = Counter()
        for each in self._found:
            votes[unordered(each.shown)] += 1
            number = votes[unordered(each.shown)] if is_a_crowd else 1
            first = by_rater[f"{each.rater}#{number}" if number > 1 else each.rater].setdefault(each.shown, each)
            if first is not each:
                cause = (
                    "A judge has one verdict on a pair in each order. Keep one, or tell them apart by the column "
                    f"'judge' or 'rater'. For people's votes with no names, pass {option('role', 'human')}."
                )
                self.invalid.add(each.place, Invalid(f"it repeats the pair and the judge of {first.place}", cause))
        self.settle()
        if not by_rater:
            raise InputError(f"{self.source} holds no verdict. Expected first, second or tie under 'verdict'.")
        if is_a_crowd and len(by_rater) > 1:
            log.warning(
                "%s names no rater, so the votes on one pair are taken to be those of different people.", self.source
            )
        return by_rater

    def take(self, row: InputRow) -> None:
        row.check()
        verdict = fold(self.table.label(row, "verdict")).removesuffix(".")
        if verdict not in (fold(self.table.label(row, side)) for side in _SIDES):  # a system may be named `model_a`
            verdict = _ARENA.get(verdict, verdict)
        if self.has_failed(row, verdict in SHARE_OF_FIRST):
            return
        if verdict in GAPS:
            self.unanswered.append(row.place)
            return
        if verdict not in SHARE_OF_FIRST:
            cause = "A verdict names a position and not a system: write first, second or tie."
            raise Invalid(f"the verdict '{verdict[:40]}' is not first, second or tie", cause)
        first, second = (self._item(row, side) for side in _SIDES)
        if first == second:
            raise Invalid("'first' and 'second' are the same")
        if not self._items[first].group or self._items[first].group != self._items[second].group:
            raise Invalid(f"'{first}' and '{second}' are not in one group")
        rater = self.raters.of_row(row.place, self.table.label(row, "judge_model"))
        self._check_one_question(row, unordered((first, second)))
        self._found.append(Compared(row.place, rater, (first, second), verdict, self.remark(row)))

    def _check_one_question(self, row: InputRow, pair: Pair) -> None:
        """A pair has one question. Verdicts on several would count as votes on that one."""
        for column in _QUESTIONS:
            if row.cells.get(column) is not None and column not in self.table.columns.values():
                own = fold(str(row.cells[column]))
                if (first := self._questions.setdefault((pair, column), own)) != own:
                    raise InputError(
                        f"{self.source}, {row.place}: this pair is judged for more than one '{column}' ({first[:40]}, "
                        f"{own[:40]}). Keep the rows of one, or remove that column to count them all alike."
                    )

    def _item(self, row: InputRow, side: str) -> str:
        name, field = self.table.label(row, side), self._group_field
        if not name:
            raise Invalid(f"'{side}' is empty", row.cause)
        if field is None or name in self._codes:
            return self._by_id(name)
        group = squeeze(self.table.label(row, field))
        if not group:
            raise Invalid(f"'{field}' is empty", row.cause)
        ids = self._ids[group, name]
        if not ids and self._adds_items and name not in self._items:
            ids.append(joined_id(group, name))
            self._items.add({"item_id": ids[0], self.task.system_field: name, field: group})
        if len(ids) > 1:
            cause = "Where a system has several texts in a group, give the items' ids under 'first' and 'second'."
            raise Invalid(f"{name} has {len(ids)} texts in the group '{group[:40]}'", cause)
        if ids:
            return ids[0]
        if name in self._systems:
            raise Invalid(f"{name} has no item whose '{field}' is '{group[:40]}'")
        if name not in self._items:
            raise Invalid(f"there is no system '{name[:40]}'. {suggest(name, self._systems)}")
        return name

    def _by_id(self, name: str) -> str:
        item_id = self._codes.get(name, name)
        if name in self._codes and (item_id not in self._items or name != sheet_code(self._items, item_id)):
            cause = "The texts have changed since this sheet was written, so its verdicts are about other texts."
            raise Invalid(f"the text of '{name}' is no longer the study's", cause)
        if item_id not in self._items:
            field = self.task.group_field
            fix = f"add the column '{field}'" if field else "give the task a `group_field`, and the table that column"
            raise Invalid(f"no item has the id '{name[:40]}'", f"If 'first' and 'second' name systems, {fix}.")
        return item_id
