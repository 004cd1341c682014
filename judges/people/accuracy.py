"""Choices, yes/no answers and preferences against those of people and of baselines."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from judges.items.pairs import PREFERENCE
from judges.output.table import Row
from judges.pairs.preferences import Preferences
from judges.people.tables import ACCURACY, BASELINE_ACCURACY, CONFUSION
from judges.scores.answers import Answers
from judges.scores.members import PANEL
from judges.scores.references import PEOPLE
from judges.scores.shares import TIE as NO_MAJORITY
from judges.stats.accuracy import TIE, accuracy, cohens_kappa, credit
from judges.stats.aggregate import outcomes
from judges.stats.arrays import Floats, Ints, present

_TIED_CHOICE = -1.0


@dataclass(frozen=True)
class _Question:
    dimension: str
    names: Mapping[float, str]  # of the answers
    groups: Ints
    judges: Mapping[str, Floats]
    people: Floats | None
    baselines: Iterable[str]  # some of the judges
    two_sided: bool  # its answers are yes or no, or one of two texts
    of_pairs: bool = False

    def against(self, reference: str, theirs: Floats) -> Iterator[tuple[Row, list[Row]]]:
        """Each judge's row, and its confusion table."""
        for label, ours in self.judges.items():
            credits = credit(ours, theirs, self.two_sided)
            counted = present(credits)
            if label == reference or not counted.any():
                continue
            rated = np.array([ours[counted], theirs[counted]])
            if self.of_pairs:  # which of two texts is called the first is arbitrary, so each pair counts both ways
                rated = np.hstack([rated, 1 - rated])
            about = {"judge": label, "dimension": self.dimension}
            both = present(ours, theirs)
            cells = Counter(self._cell(*answers) for answers in sorted(zip(theirs[both], ours[both], strict=True)))
            yield (
                about | accuracy(credits, self.groups).columns("accuracy", 0, 1) | {"kappa": cohens_kappa(*rated)},
                [about | {"against": reference, "theirs": a, "answer": b, "n": n} for (a, b), n in cells.items()],
            )

    def _cell(self, theirs: float, ours: float) -> tuple[str, str]:
        if not self.of_pairs or TIE in (theirs, ours):
            return self.names[theirs], self.names[ours]
        return self.names[theirs], "the same winner" if ours == theirs else "the other text"


def accuracy_frames(answers: Answers, preferences: Preferences | None) -> dict[str, pl.DataFrame]:
    questions = [_question(answers, name) for name in answers.task.unordered]
    if preferences:
        questions.append(_which_is_better(preferences))
    with_people, with_baselines, confusion = [], [], []
    for question in questions:
        if question.people is not None:
            for row, cells in question.against(PEOPLE, question.people):
                with_people.append(row)
                confusion += cells
        for baseline in question.baselines:
            for row, cells in question.against(baseline, question.judges[baseline]):
                with_baselines.append(row | {"baseline": baseline})
                confusion += cells
    tables = ((ACCURACY, with_people), (BASELINE_ACCURACY, with_baselines), (CONFUSION, confusion))
    return {table.name: table.frame(rows) for table, rows in tables}


def _question(answers: Answers, name: str) -> _Question:
    dimension = answers.task.dimensions[name]
    column = list(answers.task.dimensions).index(name)
    if dimension.numeric:
        names = {0.0: "no", TIE: NO_MAJORITY, 1.0: "yes"}
    else:
        names = {dimension.to_number(each): str(each) for each in dimension.allowed} | {_TIED_CHOICE: NO_MAJORITY}

    def answer(values: Floats) -> Floats:
        given = np.where(answers.examples, np.nan, values[:, column])
        return outcomes(given) if dimension.numeric else given

    judges = {}
    if answers.voters:
        panel = np.where(answers.lowest, np.nan, answer(answers.combined))
        is_tied = np.isnan(panel) & answers.has_quorum[:, column] & ~answers.examples
        judges[PANEL] = np.where(is_tied, _TIED_CHOICE, panel)
    judges |= {label: answer(answers.scores[label]) for label in answers.against_people}
    people = None if answers.people_at_random is None else answer(answers.people_at_random)
    baselines = answers.members("baseline", "specialist")
    return _Question(name, names, answers.groups, judges, people, baselines, two_sided=dimension.numeric)


def _which_is_better(preferences: Preferences) -> _Question:
    judges = {PANEL: outcomes(preferences.combined)}
    judges |= {label: outcomes(preferences.of(label)) for label in preferences.models}
    baselines = preferences.members("baseline", "specialist")
    names = {0.0: "a winner", TIE: "tie", 1.0: "a winner"}
    people = outcomes(preferences.people)
    return _Question(PREFERENCE, names, preferences.groups, judges, people, baselines, two_sided=True, of_pairs=True)
