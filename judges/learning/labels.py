"""The labels that a study has for a task: the people's, the panel's or one judge's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from judges.common.errors import InputError, suggest
from judges.common.options import command, option
from judges.scores.answers import Answers
from judges.scores.members import PANEL
from judges.scores.references import PEOPLE, Reference
from judges.spec.answers.other_scale import ends_of
from judges.spec.task import OVERALL, Task
from judges.stats.arrays import TINY, Floats, Mask, present
from judges.study.ratings import overall_of

MIN_LABELS = 20


@dataclass(frozen=True)
class Labels:
    """They are on the task's own scales, and NaN where an item has none."""

    source: str
    by_name: dict[str, Floats]  # `overall` first, if there is any such label, and then the dimensions that have some
    scale: str | None = None  # that people rated on, where it was not the task's

    @property
    def labelled(self) -> Mask:
        return np.asarray(np.any([present(values) for values in self.by_name.values()], axis=0))


def by_name(task: Task, values: Floats, counted: list[str]) -> dict[str, Floats]:
    """The columns of an array of answers, after the mean of those that are `counted`."""
    columns = dict(zip(task.dimensions, values.T, strict=True))
    return ({OVERALL: overall_of(task, values, counted)} if counted else {}) | columns


def _rated(task: Task, values: Floats) -> dict[str, Floats]:
    """The overall label is the mean of the dimensions that count and have enough labels."""
    counts = dict(zip(task.dimensions, np.sum(~np.isnan(values), axis=0), strict=True))
    columns = by_name(task, values, [name for name in task.weights if counts[name] >= MIN_LABELS])
    return {name: column for name, column in columns.items() if present(column).any()}


def _on_the_tasks_scale(task: Task, people: Reference) -> dict[str, Floats]:
    """The ends of their scale become those of the task's. Where it has none, their extreme ratings are taken."""
    rated = np.concatenate(list(people.mean.values()))
    lowest, highest = np.nanmin(rated, initial=np.inf), np.nanmax(rated, initial=-np.inf)
    ends = ends_of(people.scale or "")
    low, high = ends if ends and ends[0] <= lowest and highest <= ends[1] else (lowest, highest)
    moved = {}
    for name, values in people.mean.items():
        bottom, top = task.range_of(name)
        moved[name] = bottom + (values - low) / max(high - low, TINY) * (top - bottom)
    unrated = np.full(len(moved[OVERALL]), np.nan)
    of_dimensions = _rated(task, np.column_stack([moved.get(name, unrated) for name in task.dimensions]))
    overall = np.where(present(moved[OVERALL]), moved[OVERALL], of_dimensions.pop(OVERALL, unrated))
    return {OVERALL: overall} | of_dimensions


def _of_each_scale(answers: Answers) -> Iterator[Labels]:
    if answers.people is not None:
        yield Labels(PEOPLE, _rated(answers.task, answers.people))
    for people in answers.references:
        if people.scale:
            yield Labels(PEOPLE, _on_the_tasks_scale(answers.task, people), people.scale)


def labels_from(answers: Answers, source: str) -> Labels:
    """Of people who rated on different scales, those with the most items are taken."""
    task = answers.task
    if source == PEOPLE:
        if found := list(_of_each_scale(answers)):
            return max(found, key=lambda labels: labels.labelled.sum())
        others = [*([PANEL] if answers.voters else []), *answers.judges]
        instead = f" Or learn from a judge, as with {option('from_', others[0])}." if others else ""
        raise InputError(
            f"The study has no ratings by people for '{task.name}'. {command('review', task.name)} writes a sheet for "
            f"them, and {command('import', task.name, 'FILE', role='human')} reads theirs.{instead}"
        )
    if source == PANEL:
        if not answers.voters:
            raise InputError(f"The study has no panel for '{task.name}'. {command('run', task.name)} adds one.")
        values, teachers = answers.combined, answers.voters
    elif source in answers.other_scale:
        own = Reference(source, answers, [source], answers.judges[source].scale)
        return Labels(source, _on_the_tasks_scale(task, own), own.scale)
    elif source in answers.judges:
        expected, teachers = answers.expected[source], [source]
        values = np.where(np.isnan(expected), answers.scores[source], expected)
    else:
        known = suggest(source, [PEOPLE, PANEL, *answers.judges])
        raise InputError(f"{option('from_', source)}: the study has no such judge for '{task.name}'. {known}")
    rated, unlearnt = _rated(task, values), answers.unlearnt_by(teachers)
    if not rated:
        raise InputError(f"{option('from_', source)}: it has no answers for the study's items, so nothing to teach.")
    return Labels(source, {name: labels for name, labels in rated.items() if name not in unlearnt})
