"""A task's items, as a list of the page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from judges.common.errors import count
from judges.items.slicing import slices
from judges.people.sampling import disputants, voters_gaps
from judges.reporting.page.ballots import Ballots, answer_cell, number_cell
from judges.reporting.page.distances import Distances
from judges.reporting.page.links import SPLIT, UNSCORED, YES_OR_SPLIT, facet
from judges.reporting.page.listing import Entry, Listing, Order, Passage, by_distance, guard_facet, sampled
from judges.reporting.page.marks import Mark, error_mark, plea_marks
from judges.scores.answers import Answers
from judges.scores.references import PEOPLE
from judges.scores.shares import TIE
from judges.scores.spans import error_dimensions, marked_by, merged
from judges.spec.task import OVERALL
from judges.stats.arrays import Floats, Mask
from judges.study.folder import Study
from judges.study.ratings import PANEL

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
    distances = Distances(answers)
    chosen = sampled(np.flatnonzero(listed), gaps.max(axis=1), distances.sizes, answers.flagged, first)
    entries = _Entries(study, answers, gaps, distances, by, {answers.ids[row] for row in chosen})
    orders = by_distance(distances.sizes, then="gap")
    if has_gaps:
        orders.append(Order("gap", "Most disputed first", ("gap",), descending=True))
    if answers.task.scales:
        orders.append(Order("low", "Lowest score first", ("score",)))
        orders.append(Order("high", "Highest score first", ("score",), descending=True))
    legend = f"{distances.legend} {_GAP if has_gaps else ''}"
    if unlisted := int((~listed).sum()):
        legend = f"The list leaves out {count(unlisted, 'item')}, which the panel has not judged. {legend}"
    return Listing(
        noun="item",
        prefix="",
        filters={
            "system": "System",
            "slice": "Slice",
            "answer": "Answer",
            "people": "People",
            "error": "Errors",
            "guard": "Guard",
        },
        orders=[*orders, Order("file", "File order")],
        columns=[name.replace("_", " ") for name in entries.ballots.columns],
        legend=legend,
    ).fill(((row, entries.of(row)) for row in chosen), int(listed.sum()), room)


def _unanswered(answers: Answers) -> Mask:
    """The items that lack an answer which the panel owes: one that the overall score needs, or that others have."""
    if not answers.voters:
        return np.zeros(answers.size, dtype=bool)
    given = answers.has_quorum
    owed = given.any(axis=0) | np.isin(list(answers.task.dimensions), list(answers.task.weights))
    return np.asarray(answers.due & ~answers.lowest & ~(given[:, owed].all(axis=1) & given.any(axis=1)))


class _Entries:
    """Makes the entries of the items with these ids."""

    def __init__(
        self, study: Study, answers: Answers, gaps: Floats, distances: Distances, by: Sequence[str], ids: set[str]
    ) -> None:
        self.ballots = Ballots(study, answers, gaps, ids)
        self._answers, self._gaps, self._distances = answers, gaps, distances
        self._voters, self._people = answers.voters, list(answers.members("human"))
        self._has_a_gap = answers.vote_counts(disputants(answers)) > 1
        self._unanswered = _unanswered(answers)
        self._combined = _combined(answers)
        self._with_splits = with_splits(answers)
        self._overall = answers.overall(self._combined) if answers.task.scales else None
        self._slices: dict[str, list[str]] = defaultdict(list)
        for column, by_value in slices(answers.items, by, ids).items():
            for value, members in by_value.items():
                for item_id in members:
                    self._slices[item_id].append(facet(column, value))

    def of(self, row: int) -> Entry:
        answers = self._answers
        item = answers.items[answers.ids[row]]
        fields = answers.items.fields(item.id)
        shown = [block for block in answers.task.blocks if block.judged or fields.get(block.field)]
        keys = {"gap": float(self._gaps[row].max()), "distance": float(self._distances.sizes[row])}
        figures = []
        if self._overall is not None:
            keys["score"] = float(self._overall[row])
            figures.append("no score" if np.isnan(keys["score"]) else f"score {keys['score']:z.2f}")
        figures += [*self._peoples_figures(row), *self._figures_on_other_scales(row)]
        if self._has_a_gap[row]:
            figures.append(f"voters' gap {number_cell(keys['gap'])}")
        pleas = answers.flagged.get(row, "")
        marks = [*self._marks(row), *plea_marks(fields.get(answers.task.judged, ""), pleas)]
        return Entry(
            id=item.id,
            title=item.system,
            figures=" · ".join(figures),
            start=[block.judged for block in shown].index(True),
            blocks=[Passage(each.heading, fields.get(each.field, ""), marks if each.judged else []) for each in shown],
            votes=list(self.ballots.of(row)),
            facets={
                "system": [item.system],
                "slice": self._slices[item.id],
                "answer": list(self._answered(row)),
                "people": list(self._distances.facet(row)),
                "error": list(dict.fromkeys(self._severities(row))),
                "guard": guard_facet(pleas),
            },
            keys=keys,
        )

    def _peoples_figures(self, row: int) -> Iterator[str]:
        """Their overall score, with the choices on which the panel differs. Where they have none, all their answers."""
        task, people = self._answers.task, self._answers.people
        if people is None or not self._voters or np.isnan(people[row]).all():
            return
        overall = self._answers.overall(people[[row]])[0] if task.scales else np.nan
        if not np.isnan(overall):
            yield f"{PEOPLE} {overall:z.2f}"
        wanted = task.dimensions if np.isnan(overall) else self._distances.differing(row)
        for column, (name, dimension) in enumerate(task.dimensions.items()):
            if name in wanted and (theirs := answer_cell(dimension, people[row, column])):
                yield f"{name}: {PANEL} {answer_cell(dimension, self._combined[row, column]) or '–'}, {PEOPLE} {theirs}"

    def _figures_on_other_scales(self, row: int) -> Iterator[str]:
        for scale, means in self.ballots.on_other_scales(row).items():
            if mean := number_cell(means[OVERALL]):
                yield f"{PEOPLE} {mean} (scale {scale})"
            standing = self._distances.standings.get(scale)
            if standing and not np.isnan(standing.panel[row]):
                yield f"percentile: {PANEL} {standing.panel[row]:.0f}, {PEOPLE} {standing.people[row]:.0f}"

    def _marks(self, row: int) -> Iterator[Mark]:
        for name, dimension in error_dimensions(self._answers):
            marked = marked_by(self._answers, self._voters or self._people, name, row)
            for error in merged(dimension, marked):
                if error["start"] is not None:
                    yield error_mark(dimension, error, len(marked))

    def _severities(self, row: int) -> Iterator[str]:
        """The item's values for the filter of errors. An omission has no span to mark, and counts here."""
        for name, dimension in error_dimensions(self._answers):
            for whose, labels in ((f"the {PANEL}", self._voters), (PEOPLE, self._people)):
                for error in merged(dimension, marked_by(self._answers, labels, name, row)):
                    yield f"{error['severity']}, by {whose}" if self._voters and self._people else error["severity"]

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
        if self._unanswered[row]:
            yield UNSCORED
