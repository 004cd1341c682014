"""A task's items, as a list of the page."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from judges.common.errors import count
from judges.items.slicing import slices
from judges.people.sampling import disputants, voters_gaps
from judges.reporting.page.links import SPLIT, UNSCORED, YES_OR_SPLIT, facet
from judges.reporting.page.listing import (
    MAX_REASON,
    Ballot,
    Entry,
    Listing,
    Mark,
    Order,
    Passage,
    guard_facet,
    plea_marks,
    sampled,
    with_role,
)
from judges.scores.answers import Answers
from judges.scores.shares import TIE
from judges.scores.spans import marked_by, merged
from judges.spec.answers.base import Dimension, Marked
from judges.spec.answers.errors import Errors
from judges.stats.arrays import Floats
from judges.study.folder import Study
from judges.study.ratings import PANEL, current_records

_GAP = (
    "The gap is the highest vote less the lowest, on the dimension where the voters differ most; different choices "
    "count as 1. Those votes are marked. Baselines and people are no part of it, but a lone voter is set against "
    "the specialists."
)


def with_splits(answers: Answers) -> tuple[str, ...]:
    """The yes/no questions on which some item's answer lies between the two."""
    combined = answers.own(_combined(answers), PANEL)
    return tuple(
        name
        for column, (name, dimension) in enumerate(answers.task.dimensions.items())
        if dimension.numeric and dimension.nominal and np.nansum(combined[:, column] % 1)
    )


def _combined(answers: Answers) -> Floats:
    return answers.combined if answers.voters or answers.people is None else answers.people


def item_listing(study: Study, answers: Answers, by: Sequence[str], linked: Iterable[str], room: int) -> Listing:
    """The items with the ids in `linked` come before all others, since the page links to them."""
    first = [answers.row[item_id] for item_id in linked if item_id in answers.row]
    listed = answers.due.copy() if answers.voters else answers.lowest.copy()
    for label in answers.members():
        listed |= answers.answered(label)
    listed[first] = True
    gaps, has_gaps = voters_gaps(answers), len(disputants(answers)) > 1
    chosen = sampled(np.flatnonzero(listed), gaps.max(axis=1), answers.flagged, first)
    entries = _Entries(study, answers, gaps, by, {answers.ids[row] for row in chosen})
    orders = [Order("gap", "Most disputed first", "gap", descending=True)] if has_gaps else []
    if answers.task.scales:
        orders += [Order("low", "Lowest score first", "score"), Order("high", "Highest score first", "score", True)]
    legend = _GAP if has_gaps else ""
    if unlisted := int((~listed).sum()):
        legend = f"The list leaves out {count(unlisted, 'item')}, which the panel has not judged. {legend}"
    return Listing(
        noun="item",
        prefix="",
        filters={"system": "System", "slice": "Slice", "answer": "Answer", "guard": "Guard"},
        orders=[*orders, Order("file", "File order")],
        columns=[name.replace("_", " ") for name in answers.task.dimensions],
        legend=legend,
    ).fill(((row, entries.of(row)) for row in chosen), int(listed.sum()), room)


class _Entries:
    """Makes the entries of the items with these ids. It first fetches what only the study's files have."""

    def __init__(self, study: Study, answers: Answers, gaps: Floats, by: Sequence[str], ids: set[str]) -> None:
        self._answers, self._gaps = answers, gaps
        self._dimensions = list(answers.task.dimensions.values())
        self._unlearnt = cache(lambda whose: np.isin(list(answers.task.dimensions), answers.unlearnt_by(whose)))
        self._members, self._voters = answers.members(), answers.voters
        self._disputants = disputants(answers)
        self._has_a_gap = answers.vote_counts(self._disputants) > 1
        self._markers = self._voters or list(answers.members("human"))
        self._combined = _combined(answers)
        self._with_splits = with_splits(answers)
        self._overall = answers.overall(self._combined) if answers.task.scales else None
        self._reasons: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)  # by item, judge and dimension
        self._failures: dict[str, dict[str, str]] = defaultdict(dict)  # the latest, by item and judge
        self._slices: dict[str, list[str]] = defaultdict(list)
        for label, member in self._members.items():
            for record in current_records(study, member, answers.items, ids):
                reasons = record.verdict(answers.task).reasons
                self._reasons[record.item_id][label] = {name: text[:MAX_REASON] for name, text in reasons.items()}
            for failure in (failure for file in member.files for failure in study.file(file).failures()):
                if failure["item_id"] in ids and label not in self._reasons[failure["item_id"]]:
                    self._failures[failure["item_id"]][label] = f"{failure['cause']}: {failure['message']}"[:MAX_REASON]
        for column, by_value in slices(answers.items, by, ids).items():
            for value, members in by_value.items():
                for item_id in members:
                    self._slices[item_id].append(facet(column, value))

    def of(self, row: int) -> Entry:
        answers = self._answers
        item = answers.items[answers.ids[row]]
        fields = answers.items.fields(item.id)
        shown = [block for block in answers.task.blocks if block.judged or fields.get(block.field)]
        keys = {"gap": float(self._gaps[row].max())}
        figures = [f"voters' gap {_number(keys['gap'])}"] if self._has_a_gap[row] else []
        if self._overall is not None:
            keys["score"] = float(self._overall[row])
            figures.insert(0, "no score" if np.isnan(keys["score"]) else f"score {keys['score']:z.2f}")
        pleas = answers.flagged.get(row, "")
        marks = [*self._marks(row), *plea_marks(fields.get(answers.task.judged, ""), pleas)]
        return Entry(
            id=item.id,
            title=item.system,
            figures=" · ".join(figures),
            start=[block.judged for block in shown].index(True),
            blocks=[Passage(each.heading, fields.get(each.field, ""), marks if each.judged else []) for each in shown],
            votes=list(self._votes(row)),
            facets={
                "system": [item.system],
                "slice": self._slices[item.id],
                "answer": list(self._answered(row)),
                "guard": guard_facet(pleas),
            },
            keys=keys,
        )

    def _marks(self, row: int) -> Iterator[Mark]:
        for name, dimension in self._answers.task.dimensions.items():
            if isinstance(dimension, Errors):
                marked = marked_by(self._answers, self._markers, name, row)
                for error in merged(dimension, marked):
                    if error["start"] is not None:
                        what = f"{error['severity']} {error['category']}, marked by {error['votes']} of {len(marked)}"
                        yield error["start"], error["end"], what

    def _answered(self, row: int) -> Iterator[str]:
        """The item's values for the filter of answers."""
        task = self._answers.task
        for name in task.unordered:
            column, dimension = list(task.dimensions).index(name), task.dimensions[name]
            value = self._combined[row, column]
            if np.isnan(value):
                if self._voters and self._answers.has_quorum[row, column]:
                    yield facet(name, TIE)
            elif dimension.numeric:  # yes or no, of which a mean may lie between
                yield facet(name, {1: "yes", 0: "no"}.get(value, SPLIT))
                if value and name in self._with_splits:
                    yield facet(name, YES_OR_SPLIT)
            else:
                yield facet(name, dimension.from_number(value))
        if self._voters and not self._answers.lowest[row] and not self._answers.has_quorum[row].all():
            yield UNSCORED

    def _votes(self, row: int) -> Iterator[Ballot]:
        """A row for each voter, for each other judge that was asked, and for their combined answer."""
        answers = self._answers
        reasons, failures = self._reasons[answers.ids[row]], self._failures[answers.ids[row]]
        for label in dict.fromkeys([*self._voters, *reasons, *failures]):
            member = self._members[label]
            spans = {name: answers.spans[label, name].get(row) for name in answers.task.with_spans}
            said = [(name, "; ".join(map(_error, errors))) for name, errors in spans.items() if errors]
            said += [(name, text) for name, text in reasons.get(label, {}).items() if text]
            if label in failures:
                said.append(("the call failed", failures[label]))
            if member.scale:
                rated = {name: _number(values[row]) for name, values in answers.other_scale[label].items()}
                said += [(name, f"{value} (scale {member.scale})") for name, value in rated.items() if value]
            cells = list(map(_answer, self._dimensions, self._own(answers.scores[label][row], label)))
            yield Ballot(with_role(label, member.judge.role), cells, self._extremes(label, row), said)
        if self._voters:
            how = "mean expected score" if self._answers.aggregate == "expected" else self._answers.aggregate
            name = f"panel ({how})" if answers.task.scales else "panel"
            yield Ballot(name, list(map(_answer, self._dimensions, self._own(self._combined[row], PANEL))))

    def _own(self, of_row: Floats, whose: str) -> Floats:
        return np.where(self._unlearnt(whose), np.nan, of_row)

    def _extremes(self, label: str, row: int) -> list[int]:
        """The columns in which this vote is at an end of the item's gap."""
        gaps, scores = self._gaps[row], self._answers.scores
        if label not in self._disputants or not gaps.any():
            return []
        columns = []
        for column in np.flatnonzero(gaps == gaps.max()).tolist():
            votes = [vote for voter in self._disputants if not math.isnan(vote := scores[voter][row, column])]
            ends = votes if self._dimensions[column].nominal else (min(votes), max(votes))
            if scores[label][row, column] in ends:
                columns.append(column)
        return columns


def _error(error: Marked) -> str:
    return f"{error['severity']} {error['category']}" + (f" “{error['span']}”" if error["span"] else "")


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{round(float(value), 2):zg}"


def _answer(dimension: Dimension, value: float) -> str:
    if math.isnan(value):
        return ""
    if not dimension.numeric or (dimension.nominal and value in (0, 1)):
        return str(dimension.as_written(dimension.from_number(value)))
    return _number(value)
