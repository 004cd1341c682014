"""An item's table: each judge's and each person's answers with their reasons, and then the joint answers."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from judges.people.sampling import disputants
from judges.reporting.page.listing import Ballot, shortened, with_role
from judges.scores.answers import Answers
from judges.scores.references import PEOPLE
from judges.spec.answers.base import Dimension, Marked
from judges.spec.task import OVERALL
from judges.stats.arrays import Floats, row_means
from judges.study.folder import Study
from judges.study.ratings import PANEL, current_records


class Ballots:
    """Makes the tables of the items with these ids. It first fetches what only the study's files have."""

    def __init__(self, study: Study, answers: Answers, gaps: Floats, ids: set[str]) -> None:
        self._answers, self._gaps, task = answers, gaps, answers.task
        self._members, self._disputants = answers.members(), disputants(answers)
        self._unlearnt = cache(lambda whose: np.isin(list(task.dimensions), answers.unlearnt_by(whose)))
        # A rating of the item as a whole belongs to no dimension, so it needs a column of its own.
        self.columns = [*task.dimensions, *([OVERALL] if any(of.whole_item for of in self._members.values()) else ())]
        self._reasons: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)  # by item, judge and dimension
        self._failures: dict[str, dict[str, str]] = defaultdict(dict)  # the latest, by item and judge
        for label, member in self._members.items():
            as_rated = task.as_rated(member.scale, member.whole_item)
            for record in current_records(study, member, answers.items, ids):
                reasons = record.verdict(as_rated).reasons
                self._reasons[record.item_id][label] = {name: shortened(text) for name, text in reasons.items()}
            for failure in (failure for file in member.files for failure in study.file(file).failures()):
                if failure["item_id"] in ids and label not in self._reasons[failure["item_id"]]:
                    self._failures[failure["item_id"]][label] = shortened(f"{failure['cause']}: {failure['message']}")

    def of(self, row: int) -> Iterator[Ballot]:
        """A row for each voter, for each other judge that was asked, for the panel, and for the people's mean."""
        answers, item_id = self._answers, self._answers.ids[row]
        for label in dict.fromkeys([*answers.voters, *self._reasons[item_id], *self._failures[item_id]]):
            yield self._of_one(label, row)
        if answers.voters:
            how = "mean expected score" if answers.aggregate == "expected" else answers.aggregate
            name = f"{PANEL} ({how})" if answers.task.scales else PANEL
            yield Ballot(name, self._cells(answers.combined[row], PANEL), joint=True)
        if answers.people is not None and any(label in answers.on_own_scale for label in self._reasons[item_id]):
            name = f"{PEOPLE} (mean)" if answers.task.scales else PEOPLE
            yield Ballot(name, self._cells(answers.people[row]), joint=True)
        for scale, means in self.on_other_scales(row).items():
            yield Ballot(f"{PEOPLE} (mean, scale {scale})", self._rated_cells(means), joint=True)

    def on_other_scales(self, row: int) -> dict[str, dict[str, float]]:
        """By scale and dimension, the mean of the ratings that people gave an item on a scale of their own."""
        given: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for label in self._reasons[self._answers.ids[row]]:
            if scale := self._members[label].scale:
                for name, values in self._answers.other_scale[label].items():
                    given[scale][name].append(values[row])
        return {
            scale: {name: float(row_means(np.array(values))) for name, values in by_name.items()}
            for scale, by_name in given.items()
        }

    def _of_one(self, label: str, row: int) -> Ballot:
        answers, member, item_id = self._answers, self._members[label], self._answers.ids[row]
        spans = {name: answers.spans[label, name].get(row) for name in answers.task.with_spans}
        said = [(name, "; ".join(map(_error, errors))) for name, errors in spans.items() if errors]
        said += [(name, text) for name, text in self._reasons[item_id].get(label, {}).items() if text]
        if label in self._failures[item_id]:
            said.append(("the call failed", self._failures[item_id][label]))
        if member.scale:
            cells = self._rated_cells({name: values[row] for name, values in answers.other_scale[label].items()})
            return Ballot(f"{label} (person, scale {member.scale})", cells, reasons=said)
        cells = self._cells(answers.scores[label][row], label)
        return Ballot(with_role(label, member.judge.role), cells, self._extremes(label, row), said)

    def _cells(self, values: Floats, whose: str | None = None) -> list[str]:
        """`whose` names a judge or the panel, whose scores may only stand in on some dimensions."""
        own = values if whose is None else np.where(self._unlearnt(whose), np.nan, values)
        cells = list(map(answer_cell, self._answers.task.dimensions.values(), own))
        if len(cells) < len(self.columns):
            cells.append(number_cell(self._answers.overall(values[None])[0]))
        return cells

    def _rated_cells(self, rated: Mapping[str, float]) -> list[str]:
        return [number_cell(rated.get(name, math.nan)) for name in self.columns]

    def _extremes(self, label: str, row: int) -> list[int]:
        """The columns in which this vote is at an end of the item's gap."""
        gaps, scores, dimensions = self._gaps[row], self._answers.scores, list(self._answers.task.dimensions.values())
        if label not in self._disputants or not gaps.any():
            return []
        columns = []
        for column in np.flatnonzero(gaps == gaps.max()).tolist():
            votes = [vote for voter in self._disputants if not math.isnan(vote := scores[voter][row, column])]
            ends = votes if dimensions[column].nominal else (min(votes), max(votes))
            if scores[label][row, column] in ends:
                columns.append(column)
        return columns


def _error(error: Marked) -> str:
    return f"{error['severity']} {error['category']}" + (f" “{error['span']}”" if error["span"] else "")


def number_cell(value: float) -> str:
    return "" if math.isnan(value) else f"{round(float(value), 2):zg}"


def answer_cell(dimension: Dimension, value: float) -> str:
    if math.isnan(value):
        return ""
    if not dimension.numeric or (dimension.nominal and value in (0, 1)):
        return str(dimension.as_written(dimension.from_number(value)))
    return number_cell(value)
