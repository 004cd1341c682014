"""Two studies side by side: the changes in every task that both have scored."""

from typing import Any

import polars as pl

from judges.changes.comparable import check_answers, check_entries
from judges.changes.pairs import pair_change_rows
from judges.changes.sentences import change_sentences, change_warnings, gate_ruling
from judges.changes.systems import change_rows
from judges.changes.tables import CHANGES
from judges.common.errors import InputError, count, some
from judges.output.results import DONE, Frames
from judges.pairs.preferences import load_preferences
from judges.scores.answers import Answers
from judges.scores.sentences.gaps import lacking_votes_sentence, whose_sentence
from judges.spec.judge import VOTING
from judges.study.folder import Study
from judges.study.manifest import PairsEntry
from judges.study.ratings import load_ratings


def study_changes(before: Study, after: Study, tolerance: float, gate: bool, pairs: bool) -> Frames:
    """Raises `InputError` where the two cannot be compared."""
    old, new = before.manifest.tasks, after.manifest.tasks

    def of_pairs(task: str) -> bool:
        return pairs or old[task].has_only_pairs

    def has_figures(task: str) -> bool:
        return bool(
            old[task].pairs if of_pairs(task) else old[task].task.scales or (task in new and new[task].task.scales)
        )

    tasks = [name for name in new if name in old and has_figures(name)]
    if not tasks:
        held = [f"{study.root} has {some(list(study.manifest.tasks))}" for study in (before, after)]
        what = "verdicts on pairs" if pairs else "a numeric dimension"
        raise InputError(f"The two studies share no task with {what}: {', and '.join(held)}.")
    for task in tasks:
        check_entries(before, after, task, of_pairs(task))

    gone = [
        name for name in old if name not in tasks and has_figures(name) and (of_pairs(name) or old[name].panel.voters)
    ]
    lacking = [f"the task {name}" for name in gone]
    summary = [f"The later study does not have {task}." for task in lacking]
    frames, warnings = [], []
    if others := sorted({*old, *new} - {*tasks, *gone}):
        warnings.append(f"Not compared, since the earlier study has no overall score for it: the task {some(others)}.")
    for task in tasks:
        found, lacks = _task_changes(before, after, task, tolerance, of_pairs(task))
        prefix = f"{task}: " if len(tasks) > 1 else ""
        frames.append(found["changes"])
        summary += [prefix + sentence for sentence in found.summary]
        warnings += [prefix + warning for warning in found.warnings]
        lacking += lacks
    changes = pl.concat(frames)
    status, ruling = gate_ruling(changes, tolerance, lacking) if gate else (DONE, "")
    return Frames({"changes": changes}, [*summary, ruling], warnings, status)


def _votes(study: Study, task: str, of_pairs: bool) -> Any:
    """Its `Answers`, or its `Preferences`."""
    ratings = load_ratings(study, task)
    if of_pairs:
        return load_preferences(study, ratings.entry.pairs or PairsEntry(), ratings.items).counted()
    return Answers.counting(ratings)


def _task_changes(before: Study, after: Study, task: str, tolerance: float, of_pairs: bool) -> tuple[Frames, list[str]]:
    """Also names the judges and items that the later study has too few scores of."""
    earlier, later = (_votes(study, task, of_pairs) for study in (before, after))
    if not set(earlier.voters) & set(later.voters):
        raise InputError("No judge has scored the items of both studies. Finish both runs first.")
    # A member that has no vote in one study has none in the other.
    old, new = earlier.without(later.waiting), later.without(earlier.waiting)
    check_answers(before, after, old, new)
    changes = CHANGES.frame((pair_change_rows if of_pairs else change_rows)(old, new, tolerance))

    summary = [*change_sentences(changes, tolerance), whose_sentence(new)]
    for answers, which in ((earlier, "earlier"), (later, "later")):
        if not of_pairs and (sentence := lacking_votes_sentence(answers)):
            summary.append(f"In the {which} study, {sentence}")
    behind = [label for label in later.members(*VOTING) if label in new.waiting or later.never_asked(label).any()]
    lacking = [f"the judge {label}" for label in behind]
    if skipped := after.entry(task).skipped:
        summary.append(f"The later study skipped {count(skipped, 'invalid item')}, which may be its worst.")
        lacking.append("the skipped items")
    return Frames({"changes": changes}, summary, change_warnings(old, new, changes)), lacking
