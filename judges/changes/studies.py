"""Two studies side by side: the changes in every task that both have scored."""

import polars as pl

from judges.changes.comparable import check_answers, check_entries
from judges.changes.sentences import change_sentences, change_warnings, gate_sentence, panel_sentences
from judges.changes.systems import UNDECIDED, Change, change_rows
from judges.changes.tables import CHANGES
from judges.common.errors import InputError, count, some
from judges.scores.answers import Answers
from judges.spec.judge import VOTING
from judges.spec.task import OVERALL
from judges.study.folder import Study
from judges.study.ratings import load_ratings


class StudyChanges:
    def __init__(self, before: Study, after: Study, tolerance: float) -> None:
        """Raises `InputError` where the two cannot be compared."""
        self.summary: list[str] = []
        self.warnings: list[str] = []
        self._before, self._after = before, after
        self._tolerance = tolerance
        self._lacking: list[str] = []  # tasks, judges and items that the later study has too few scores of
        self._tasks = _shared_tasks(before, after)
        for task in self._tasks:
            check_entries(before, after, task)
        self._note_other_tasks()
        self.frame = pl.concat([self._compare(task) for task in self._tasks])
        self._outcomes = self.frame.filter(dimension=OVERALL)["outcome"]

    @property
    def fell(self) -> bool:
        """Whether an overall score surely fell."""
        return Change.FELL.value in self._outcomes

    @property
    def is_undecided(self) -> bool:
        """Whether a fall could hide in what the later study lacks."""
        return bool(self._lacking) or self._outcomes.is_in(UNDECIDED).any()

    @property
    def gate_sentence(self) -> str:
        return gate_sentence(self.frame, self._tolerance, self._lacking)

    def _note_other_tasks(self) -> None:
        earlier, later = self._before.manifest.tasks, self._after.manifest.tasks
        scored = [name for name, entry in earlier.items() if entry.task.scales and entry.panel.voters]
        for name in scored:
            if name not in self._tasks:
                self.summary.append(f"The later study does not have the task {name}.")
                self._lacking.append(f"the task {name}")
        if others := sorted({*earlier, *later} - {*self._tasks, *scored}):
            self.warnings.append(
                f"Not compared, since the earlier study has no overall score for it: the task {some(others)}."
            )

    def _compare(self, task: str) -> pl.DataFrame:
        earlier, later = (Answers.counting(load_ratings(study, task)) for study in (self._before, self._after))
        if not set(earlier.voters) & set(later.voters):
            raise InputError("No judge has scored the items of both studies. Finish both runs first.")
        # A member that has no vote in one study has none in the other.
        old, new = earlier.without(later.waiting), later.without(earlier.waiting)
        check_answers(self._before, self._after, old, new)
        frame = CHANGES.frame(change_rows(old, new, self._tolerance))

        sentences = [*change_sentences(frame, self._tolerance), *panel_sentences(earlier, later, new)]
        for label in later.members(*VOTING):
            if label in new.waiting or later.never_asked(label).any():
                self._lacking.append(f"the judge {label}")
        if skipped := later.entry.skipped:
            sentences.append(f"The later study skipped {count(skipped, 'invalid item')}, which may be its worst.")
            self._lacking.append("the skipped items")
        prefix = f"{task}: " if len(self._tasks) > 1 else ""
        self.summary += [prefix + sentence for sentence in sentences]
        self.warnings += [prefix + warning for warning in change_warnings(old, new, frame)]
        return frame


def _shared_tasks(before: Study, after: Study) -> list[str]:
    shared = [name for name in after.manifest.tasks if name in before.manifest.tasks]
    numeric = [name for name in shared if after.entry(name).task.scales or before.entry(name).task.scales]
    if not numeric:
        held = [f"{study.root} has {some(list(study.manifest.tasks))}" for study in (before, after)]
        raise InputError(f"The two studies share no task with a numeric dimension: {', and '.join(held)}.")
    return numeric
