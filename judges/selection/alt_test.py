"""The alternative annotator test, for each judge and the panel on each dimension."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

import numpy as np
import polars as pl

from judges.items.pairs import PREFERENCE
from judges.output.table import Row
from judges.pairs.preferences import Preferences
from judges.people.agreement import contenders
from judges.scores.answers import Answers
from judges.selection.tables import ALT_TEST
from judges.spec.task import OVERALL
from judges.stats.aggregate import outcomes
from judges.stats.alt_test import MIN_PEOPLE, alt_test
from judges.stats.arrays import Floats, Ints
from judges.study.ratings import PANEL


def alt_test_frame(answers: Answers, preferences: Preferences | None, epsilon: float) -> pl.DataFrame:
    rows = list(_on_scores(answers, epsilon))
    if preferences:
        judges = {PANEL: outcomes(preferences.counted().combined)}
        judges |= {label: outcomes(preferences.of(label)) for label in preferences.models}
        people = [outcomes(preferences.of(label)) for label in preferences.members("human")]
        fair = [np.where(preferences.picked_for_dispute, np.nan, own) for own in people]
        rows += _rows(PREFERENCE, judges, fair, preferences.groups, True, epsilon)
    return ALT_TEST.frame(rows)


def _on_scores(answers: Answers, epsilon: float) -> Iterator[Row]:
    """Distances need one scale, so people who rated on another are left out."""
    task = answers.task
    rows = np.flatnonzero(answers.fair & (answers.vote_counts(answers.on_own_scale) > 1))  # the test uses no others
    judges = {label: values[rows] for label, values in contenders(answers).items()}
    people = [answers.scores[label][rows] for label in answers.on_own_scale]
    if len(task.weights) > 1:
        overall = {label: answers.overall(values) for label, values in judges.items()}
        yield from _rows(OVERALL, overall, list(map(answers.overall, people)), answers.groups[rows], False, epsilon)
    for column, (name, dimension) in enumerate(task.dimensions.items()):
        ours = {label: answers.own(values, label)[:, column] for label, values in judges.items()}
        theirs = [values[:, column] for values in people]
        if dimension.nominal and dimension.numeric:  # a mean of yes and no
            ours = {label: outcomes(values) for label, values in ours.items()}
        yield from _rows(name, ours, theirs, answers.groups[rows], dimension.nominal, epsilon)


def _rows(
    dimension: str, judges: Mapping[str, Floats], people: list[Floats], groups: Ints, nominal: bool, epsilon: float
) -> Iterator[Row]:
    if len(people) < MIN_PEOPLE:
        return
    for label, values in judges.items():
        if found := alt_test(values, np.array(people), nominal, epsilon, groups):
            yield {"judge": label, "dimension": dimension, "passed": found.passed, **asdict(found)}
