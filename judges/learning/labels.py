"""The labels that a study has for a task: the people's, the panel's or one judge's."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from judges.common.errors import InputError, count, suggest
from judges.common.options import command, option
from judges.scores.answers import Answers
from judges.scores.references import PEOPLE, Reference
from judges.spec.answers.other_scale import ends_of
from judges.spec.task import OVERALL, Task
from judges.stats.arrays import TINY, Floats, Mask, present
from judges.study.ratings import PANEL, overall_of

MIN_LABELS = 20
_FENCE = 3  # times the range of the middle 80% of the ratings; one that lies further beyond that range is a slip


@dataclass(frozen=True)
class Labels:
    """They are on the task's own scales, and NaN where an item has none."""

    source: str
    by_name: dict[str, Floats]  # `overall` first, if there is any such label, and then the dimensions that have some
    counted: list[str]  # the dimensions that the overall label stands for
    scale: str | None = None  # that people rated on, where it was not the task's
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, task: Task, source: str, values: Floats) -> Self:
        """From an array of answers. The overall label is the mean of the dimensions that count and have enough."""
        columns = dict(zip(task.dimensions, values.T, strict=True))
        counted = [name for name in task.weights if present(columns[name]).sum() >= MIN_LABELS]
        if counted:
            columns = {OVERALL: overall_of(task, values, counted), **columns}
        return cls(source, {name: column for name, column in columns.items() if present(column).any()}, counted)

    @property
    def labelled(self) -> Mask:
        return np.asarray(np.any([present(values) for values in self.by_name.values()], axis=0))


def _ends(people: Reference) -> tuple[float, float]:
    """Those of their scale. Where it has none, or their ratings were standardised, the ratings' own."""
    rated = np.concatenate(list(people.mean.values()))
    rated = rated[present(rated)]
    ends = ends_of(people.scale or "")
    if not len(rated) or (ends and ends[0] <= rated.min() and rated.max() <= ends[1]):
        return ends or (0, 1)
    low, high = np.quantile(rated, [0.1, 0.9])
    sound = rated[np.abs(rated - rated.clip(low, high)) <= _FENCE * (high - low)] if high > low else rated
    return sound.min(), sound.max()


def _on_the_tasks_scale(task: Task, source: str, people: Reference) -> Labels:
    """The ends of their scale become those of the task's."""
    low, high = _ends(people)
    moved = {name: np.interp(values, (low, high + TINY), task.range_of(name)) for name, values in people.mean.items()}
    unrated = np.full(len(moved[OVERALL]), np.nan)
    labels = Labels.of(task, source, np.column_stack([moved.get(name, unrated) for name in task.dimensions]))
    if present(moved[OVERALL]).sum() >= present(labels.by_name.get(OVERALL, unrated)).sum():  # of the whole item
        of_dimensions = {name: values for name, values in labels.by_name.items() if name != OVERALL}
        labels = Labels(source, {OVERALL: moved[OVERALL], **of_dimensions}, list(task.weights))
    slips = sum(int(np.sum((values < low) | (values > high))) for values in people.mean.values())
    said = (
        f"The people's ratings lie from {low:g} to {high:g}, but for {slips:,} far beyond, which count as those ends."
    )
    return replace(labels, scale=people.scale, warnings=[said] if slips else [])


def _of_each_scale(answers: Answers) -> Iterator[Labels]:
    if answers.people is not None:
        yield Labels.of(answers.task, PEOPLE, answers.people)
    yield from (_on_the_tasks_scale(answers.task, PEOPLE, people) for people in answers.references if people.scale)


def _of_the_people(answers: Answers) -> Labels:
    """Of those who rated on different scales, the ones with the most items are taken."""
    task, found = answers.task, list(_of_each_scale(answers))
    if not found:
        others = [*([PANEL] if answers.voters else []), *answers.judges]
        instead = f" Or learn from a judge, as with {option('from_', others[0])}." if others else ""
        raise InputError(
            f"The study has no ratings by people for '{task.name}'. {command('review', task.name)} writes a sheet for "
            f"them, and {command('import', task.name, 'FILE', role='human')} reads theirs.{instead}"
        )
    most, *others_found = sorted(found, key=lambda labels: -labels.labelled.sum())
    left_out = [
        f"The ratings of {count(int(each.labelled.sum()), 'item')} on the scale {each.scale or 'of the task'} are left "
        "out, since it learns from one scale."
        for each in others_found
    ]
    return replace(most, warnings=most.warnings + left_out)


def labels_from(answers: Answers, source: str) -> Labels:
    task, given = answers.task, option("from_", source)
    if source == PEOPLE:
        return _of_the_people(answers)
    if source in answers.other_scale:
        return _on_the_tasks_scale(task, source, Reference(source, answers, [source], answers.judges[source].scale))
    if source == PANEL:
        if not answers.voters:
            raise InputError(f"The study has no panel for '{task.name}'. {command('run', task.name)} adds one.")
        values, teachers = answers.combined, answers.voters
    elif source in answers.judges:
        expected, teachers = answers.expected[source], [source]
        values = np.where(np.isnan(expected), answers.scores[source], expected)
    else:
        known = suggest(source, [PEOPLE, PANEL, *answers.judges])
        raise InputError(f"{given}: the study has no such judge for '{task.name}'. {known}")
    if learned := [label for label in teachers if answers.judges[label].judge.is_learned]:
        raise InputError(
            f"{given}: {learned[0]} cannot teach. Its scores carry its own labels, so the new judge would know those "
            "labels, and seem better than it is. Name people or another judge."
        )
    labels = Labels.of(task, source, values)
    if not labels.by_name:
        raise InputError(f"{given}: it has no answers for the study's items, so it has nothing to teach.")
    return labels
