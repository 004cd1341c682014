"""A task's records as arrays, one per judge, with a row per item and a column per dimension."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from judges.backends.base import Setting
from judges.items.items import Item, Items
from judges.spec.answers.base import Marked
from judges.spec.errors import InputError, count, some
from judges.spec.options import command, option
from judges.spec.panel import Aggregate, system_families
from judges.spec.record import ScoreRecord
from judges.spec.task import OVERALL, Task
from judges.spec.text import squeeze
from judges.stats.aggregate import disputes, overall_score, panel_answers
from judges.stats.arrays import Floats, Ints, Mask, codes, rows_by
from judges.study import layout
from judges.study.disk import read_objects
from judges.study.folder import Study
from judges.study.manifest import Member, TaskEntry
from judges.study.records import as_asked, fingerprint, refused_in
from judges.study.score_file import USAGE, ScoreFile, State, numbers, score_file, score_rows

_LEFT_OUT = {State.ERROR: "Error records", State.OFF_THE_SCALE: "Records off the scale"}


@dataclass
class Ratings:
    """A gap is NaN, and a choice is its position in the dimension's list."""

    entry: TaskEntry
    items: Items
    ids: list[str]
    scores: dict[str, Floats] = field(default_factory=dict)
    expected: dict[str, Floats] = field(default_factory=dict)
    usage: dict[str, Floats] = field(default_factory=dict)  # columns as in USAGE
    rejected: dict[str, Mask] = field(default_factory=dict)  # items whose record is an error, or off the scale
    outdated: dict[str, Mask] = field(default_factory=dict)  # items whose record is of another text or rubric
    refused: dict[str, set[frozenset[Setting]]] = field(default_factory=dict)  # what some record was made without
    warnings: list[str] = field(default_factory=list)
    spans: dict[tuple[str, str], dict[int, list[Marked]]] = field(default_factory=dict)  # by judge, dimension and row
    other_scale: dict[str, dict[str, Floats]] = field(default_factory=dict)  # by person; `scores` has none of theirs

    @property
    def task(self) -> Task:
        return self.entry.task

    @cached_property
    def row(self) -> dict[str, int]:
        return {item_id: n for n, item_id in enumerate(self.ids)}

    @cached_property
    def system_names(self) -> list[str]:
        return list(dict.fromkeys(self.items[item_id].system for item_id in self.ids))

    @cached_property
    def systems(self) -> Ints:
        return codes(self.items[item_id].system for item_id in self.ids)

    @cached_property
    def rows_of_system(self) -> list[Ints]:
        return rows_by(self.systems)

    @cached_property
    def groups(self) -> Ints:
        return codes(self.items[item_id].group or n for n, item_id in enumerate(self.ids))

    @cached_property
    def has_prompts(self) -> bool:
        """Whether the items are grouped by a context. If not, each is a group of its own."""
        return any(item.group for item in self.items.values())

    @cached_property
    def optional_shown(self) -> list[str]:
        """The optional blocks that any item has a text for."""
        unseen = [block.field for block in self.task.blocks if block.optional]
        optional = list(unseen)
        for item_id in self.ids:
            if not unseen:
                break
            fields = self.items.fields(item_id)
            unseen = [name for name in unseen if not fields.get(name, "").strip()]
        return [name for name in optional if name not in unseen]

    @cached_property
    def families(self) -> dict[str, str | None]:
        judges = [member.judge for member in self.entry.judges.values()]
        return system_families(self.system_names, judges, self.entry.system_families)

    @cached_property
    def disputed(self) -> Mask:
        """The items that people rated because they were disputed, and not by the luck of a draw."""
        chosen = set(self.entry.reviews.disputed) - set(self.entry.reviews.random)
        return np.array([item_id in chosen for item_id in self.ids], dtype=bool)

    @cached_property
    def lowest(self) -> Mask:
        """The empty texts that count with the lowest answer."""
        ids = set(self.entry.lowest)
        return np.array([item_id in ids for item_id in self.ids], dtype=bool)

    @cached_property
    def examples(self) -> Mask:
        """The items that the rubric shows with their answers. A judge that gets them right has proved nothing."""
        needed = [block.field for block in self.task.blocks if not block.optional]
        shown = {tuple(squeeze(example[name]) for name in needed) for example in self.task.examples}
        if not shown:
            return np.zeros(len(self.ids), dtype=bool)
        texts = map(self.items.fields, self.ids)
        return np.array([tuple(squeeze(of.get(name, "")) for name in needed) in shown for of in texts], dtype=bool)

    def answered(self, label: str) -> Mask:
        values = (
            np.transpose(list(self.other_scale[label].values())) if label in self.other_scale else self.scores[label]
        )
        return np.asarray(~np.isnan(values).all(axis=1))

    def usage_of(self, label: str) -> Floats:
        """A row for each of a judge's records."""
        return self.usage[label][self.answered(label)]

    def by_dimension(self, values: Floats) -> dict[str, Floats]:
        """The numeric dimensions of one array, after the overall score, which needs all those that count."""
        columns = {name: values[:, n] for n, name in enumerate(self.task.dimensions) if name in self.task.scales}
        return {OVERALL: overall_of(self.task, values), **columns} if columns else {}

    def overall(self, values: Floats) -> Floats:
        return self.by_dimension(values)[OVERALL]

    def votes(self, how: Aggregate, voters: list[str]) -> Floats:
        """A (judges, items, dimensions) array. For the aggregate `expected`, scales hold the expected scores.

        An empty text has everyone's lowest answer here. It has none in `scores`, where it would pass for agreement.
        """
        self.entry.check_answerers()
        votes = self._given_votes(how, voters)
        votes[:, self.lowest] = [of.bounds[0] if of.numeric else np.nan for of in self.task.dimensions.values()]
        return votes

    def _given_votes(self, how: Aggregate, voters: list[str]) -> Floats:
        votes = np.array([self.scores[label] for label in voters])
        if how != "expected" or not self.task.scales:
            return votes
        lacking = [
            label for label in voters if np.isnan(self.overall(self.expected[label])[self.answered(label)]).any()
        ]
        if lacking:
            raise InputError(
                f"{option('aggregate', 'expected')} needs token probabilities, and {some(lacking)} stored none. "
                f"Run with `probabilities: true` on each panel member, or use {option('aggregate', 'mean')}."
            )
        numeric = [dimension.numeric for dimension in self.task.dimensions.values()]
        return np.where(numeric, np.array([self.expected[label] for label in voters]), votes)

    def panel(self, how: Aggregate, voters: list[str] | None = None) -> Floats:
        """The panel's answers, wherever more than half of its members gave one."""
        numeric = [dimension.numeric for dimension in self.task.dimensions.values()]

        def answers_of(labels: list[str]) -> Floats:
            return panel_answers(self.votes(how, labels), numeric, how == "median", self.entry.weights(labels))

        return self.in_stages(self.entry.voters if voters is None else voters, answers_of)

    def in_stages(self, voters: list[str], answers_of: Callable[[list[str]], Floats]) -> Floats:
        """Everyone's answers. In a cascade, they are the primaries' alone wherever those agree."""
        first = self.entry.first_stage(voters)
        if first == voters:
            return answers_of(voters)
        disputed = self.disputes(first, self.entry.dispute_gap or 0)
        return np.where(disputed[:, None], answers_of(voters), answers_of(first))

    def disputes(self, labels: list[str], gap: float) -> Mask:
        """Where these judges are more than `gap` apart on a scale, differ on a choice, or one has no answer."""
        nominal = [dimension.nominal for dimension in self.task.dimensions.values()]
        return disputes(np.array([self.scores[label] for label in labels]), nominal, gap)

    def frame(self, values: Floats) -> pl.DataFrame:
        """One array as a frame, with choices by name."""
        columns = []
        for n, (name, dimension) in enumerate(self.task.dimensions.items()):
            column = pl.Series(name, values[:, n], nan_to_null=True)
            if not dimension.numeric:
                column = pl.Series(name, list(dimension.allowed)).gather(column.cast(pl.Int64))
            columns.append(column)
        return pl.DataFrame(columns)


def overall_of(task: Task, values: Floats, only: Sequence[str] = ()) -> Floats:
    """The overall score of each row of an array that has a column per dimension, or that of some dimensions."""
    names, counted = list(task.dimensions), only or list(task.weights)
    columns = [values[:, names.index(name)] for name in counted]
    return overall_score(
        columns, list(map(task.range_of, counted)), [task.weights[name] for name in counted], task.scale
    )


def _is_current(member: Member, item: Item | None, mark: str | None) -> bool:
    """Whether a record with this fingerprint is about the item and the request as they are now."""
    if item is None:
        return False
    if mark is None:  # a published record
        return member.imported
    return as_asked(mark) == fingerprint(member.request, item.digest)


def current_records(
    study: Study, member: Member, items: Items, only: Container[str] | None = None
) -> Iterator[ScoreRecord]:
    """A judge's current records: all of them, or those of the items with these ids."""
    for file in member.files:
        for row in score_rows(study.root / file, member.imported):
            if only is None or str(row.get("item_id")) in only:
                record = ScoreRecord.model_validate(row)
                if _is_current(member, items.get(record.item_id), record.fingerprint):
                    yield record


def _add_records(ratings: Ratings, label: str, records: ScoreFile) -> Counter[State]:
    """Put a judge's current records into its arrays, and count those that are left out."""
    member = ratings.entry.judges[label]
    rows = np.array(
        [
            ratings.row[item_id] if _is_current(member, ratings.items.get(item_id), mark) else -1
            for item_id, mark in zip(records.ids, records.fingerprints, strict=True)
        ],
        dtype=np.intp,
    )
    valid = (rows >= 0) & (records.states == State.VALID)
    rejected = (rows >= 0) & ~valid
    ratings.scores[label][rows[valid]] = records.scores[valid]
    ratings.expected[label][rows[valid]] = records.expected[valid]
    ratings.usage[label][rows[valid]] = records.usage[valid]
    ratings.rejected[label][rows[rejected]] = True
    ratings.refused.setdefault(label, set()).update(refused_in(records.fingerprints[n]) for n in np.flatnonzero(valid))
    is_blank = valid & np.isnan(records.scores).all(axis=1)  # its answers are to dimensions that have changed
    _note_outdated(ratings, label, [records.ids[number] for number in np.flatnonzero((rows < 0) | is_blank)])
    for name, marked in records.spans.items():
        for number in np.flatnonzero(valid):
            if (errors := marked[number]) is not None:
                ratings.spans[label, name][int(rows[number])] = errors
    return Counter(map(State, records.states[rejected]))


def _note_outdated(ratings: Ratings, label: str, ids: list[str]) -> None:
    ratings.outdated[label][[ratings.row[item_id] for item_id in ids if item_id in ratings.row]] = True


def _on_other_scale(study: Study, ratings: Ratings, member: Member) -> dict[str, Floats]:
    task = ratings.task.as_rated(member.scale, member.whole_item)
    values = np.full((len(ratings.ids), len(task.dimensions)), np.nan)
    for record in current_records(study, member, ratings.items):
        values[ratings.row[record.item_id]] = numbers(task, record.scores)
    return {OVERALL: overall_of(task, values), **dict(zip(task.dimensions, values.T, strict=True))}


def load_ratings(study: Study, name: str, items: Items | None = None) -> Ratings:
    entry = study.entry(name)
    task = entry.task
    items = items or study.items(task)
    if items is None:
        raise InputError(f"{study.root / layout.samples(task.name)} is missing. Restore it, or run the items again.")
    ratings = Ratings(entry, items, list(items))
    if items.repeated:
        ratings.warnings.append(
            f"{count(len(items.repeated), 'id')} name more than one item and are left out: "
            f"{some(sorted(items.repeated), 3)}."
        )
    left_out: dict[str, list[str]] = {}
    shape = (len(ratings.ids), len(task.dimensions))
    for label, member in entry.judges.items():
        ratings.scores[label] = np.full(shape, np.nan)
        ratings.expected[label] = np.full(shape, np.nan)
        ratings.usage[label] = np.full((len(ratings.ids), len(USAGE)), np.nan)
        ratings.rejected[label] = np.zeros(len(ratings.ids), dtype=bool)
        ratings.outdated[label] = np.zeros(len(ratings.ids), dtype=bool)
        ratings.spans |= {(label, name): {} for name in task.with_spans}
        if member.imported and label in study.manifest.stems:
            waiting = read_objects(study.root / layout.waiting(task.name, study.stem(label)))
            _note_outdated(ratings, label, [str(record.get("item_id")) for record in waiting])
        if member.scale:
            ratings.other_scale[label] = _on_other_scale(study, ratings, member)
            continue
        faults: Counter[State] = Counter()
        for file in member.files:
            faults += _add_records(ratings, label, score_file(study.index, study.root, file, task, member.imported))
        if member.member:
            for fault, records in faults.items():
                left_out.setdefault(_LEFT_OUT[fault], []).append(f"{records:,} of {label}")
    ratings.warnings += [f"{what} are left out: {', '.join(whose)}." for what, whose in left_out.items()]
    _account_for_outdated(ratings)
    return ratings


def _account_for_outdated(ratings: Ratings) -> None:
    """Say whose records are outdated. A person with no other is, for now, no rater."""
    entry, task = ratings.entry, ratings.task
    for label in entry.judges:
        ratings.outdated[label] &= ~ratings.answered(label)
    outdated = [f"{n:,} of {label}" for label in entry.members() if (n := int(ratings.outdated[label].sum()))]
    if outdated:
        ratings.warnings.append(
            f"Records are left out because the rubric, or a text in {layout.samples(task.name)}, has changed since "
            f"they were made: {', '.join(outdated)}. They count again if that is undone, and "
            f"{command('run', task.name)} asks the judges anew."
        )
    if idle := [label for label in entry.members("human") if not ratings.answered(label).any()]:
        judges = {label: member for label, member in entry.judges.items() if label not in idle}
        ratings.entry = entry.model_copy(update={"judges": judges})
