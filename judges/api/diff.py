"""`judges diff`."""

from pathlib import Path

import polars as pl

from judges.api.inputs import open_study
from judges.api.result import Result
from judges.items.frames import PathLike
from judges.output.results import DONE, GATE_FAILED, UNFINISHED
from judges.scores.answers import Answers
from judges.scores.changes import UNDECIDED, Change, changes_frame, matched_systems
from judges.scores.sentences.changes import change_sentences, change_warnings, gate_sentence, panel_sentences
from judges.scores.sentences.signature import judges_difference
from judges.spec.errors import InputError, at_least, count, some
from judges.spec.judge import VOTING
from judges.spec.options import command
from judges.spec.task import OVERALL
from judges.study.folder import Study
from judges.study.manifest import TaskEntry
from judges.study.ratings import load_ratings


def diff(old: PathLike, new: PathLike, *, tolerance: float = 0.0, gate: bool = False) -> Result:
    """Each system's change from one study to another, as the frame `changes`. Nothing is called or written.

    With `gate`, `status` is 3 if an overall score surely fell by more than `tolerance` points, and 1 if that cannot be
    told: the later study lacks a task, a system, prompts or scores, or there are too few groups. Studies whose rubric
    or panel differ raise `InputError`.
    """
    at_least("tolerance", tolerance, 0)
    before, after = _study(old), _study(new)
    shared = [name for name in after.manifest.tasks if name in before.manifest.tasks]
    names = [name for name in shared if after.entry(name).task.scales or before.entry(name).task.scales]
    if not names:
        held = [f"{study.root} has {some(list(study.manifest.tasks))}" for study in (before, after)]
        raise InputError(f"The two studies share no task with a numeric dimension: {', and '.join(held)}.")
    for name in names:
        _check_alike(before, after, name)
    frames, summary, warnings, lacking = [], [], [], []
    for name in _scored_tasks(before):
        if name not in names:
            summary.append(f"The later study does not have the task {name}.")
            lacking.append(f"the task {name}")
    if others := sorted((before.manifest.tasks | after.manifest.tasks).keys() - {*names, *_scored_tasks(before)}):
        warnings.append(f"Not compared, since the earlier study has no overall score for it: the task {some(others)}.")
    for name in names:
        earlier, later = _answers(before, name), _answers(after, name)
        first, second = _by_the_same_voters(earlier, later)
        _check_comparable(before, after, first, second)
        frame = changes_frame(first, second, tolerance)
        prefix = f"{name}: " if len(names) > 1 else ""
        sentences = [*change_sentences(frame, tolerance), *panel_sentences(earlier, later, second)]
        summary += [prefix + sentence for sentence in sentences]
        warnings += [prefix + warning for warning in change_warnings(first, second, frame)]
        behind = [
            label for label in later.members(*VOTING) if label in second.waiting or later.never_asked(label).any()
        ]
        lacking += [f"the judge {label}" for label in behind]
        if skipped := later.entry.skipped:
            summary.append(f"{prefix}The later study skipped {count(skipped, 'invalid item')}, which may be its worst.")
            lacking.append("the skipped items")
        frames.append(frame.insert_column(frame.get_column_index("unscored"), pl.lit(name).alias("task")))
    changes = pl.concat(frames)
    status = _gate_status(changes, lacking) if gate else DONE
    if gate:
        summary.append(gate_sentence(changes, tolerance, lacking))
    return Result(after.root, {"changes": changes}, summary, warnings, status)


def _gate_status(changes: pl.DataFrame, lacking: list[str]) -> int:
    outcomes = changes.filter(dimension=OVERALL)["outcome"]
    if Change.FELL.value in outcomes:
        return GATE_FAILED
    return UNFINISHED if lacking or outcomes.is_in(UNDECIDED).any() else DONE


def _scored_tasks(study: Study) -> list[str]:
    return [name for name, entry in study.manifest.tasks.items() if entry.task.scales and entry.panel.voters]


def _by_the_same_voters(old: Answers, new: Answers) -> tuple[Answers, Answers]:
    """A member that has no vote in one study has none in the other."""
    if not set(old.voters) & set(new.voters):
        raise InputError("No judge has scored the items of both studies. Finish both runs first.")
    return old.without(new.waiting), new.without(old.waiting)


def _check_comparable(before: Study, after: Study, old: Answers, new: Answers) -> None:
    name = new.task.name
    if not matched_systems(old, new):
        raise InputError(
            f"The two studies share no system in {name}: {before.root} has {some(old.system_names)}, "
            f"and {after.root} has {some(new.system_names)}. Give a system one name in both."
        )
    if difference := judges_difference(old, new):
        raise InputError(
            f"{before.root} and {after.root} cannot be compared on {name}: {difference}. A change of score could "
            "come from that alone. Score the earlier items again: "
            f"{command('run', 'TASK', study=str(before.root), fresh=True)}."
        )
    if blocks := sorted({*old.optional_shown} ^ {*new.optional_shown}):
        raise InputError(
            f"{before.root} and {after.root} cannot be compared on {name}: the judges saw {some(blocks)} in only one "
            "of them. A change of score could come from that alone. Score both with the same columns."
        )


def _study(folder: PathLike) -> Study:
    study = open_study(folder)
    if not study.manifest.tasks:
        what = "holds no scores" if Path(folder).exists() else "is no folder"
        raise InputError(f"{folder} {what}. Name two study folders, the earlier one first.")
    return study


def _answers(study: Study, name: str) -> Answers:
    return Answers.counting(load_ratings(study, name))


def _check_alike(before: Study, after: Study, name: str) -> None:
    """Scores made with another rubric or panel differ even where the texts do not."""
    for study in (before, after):
        if not study.entry(name).panel.voters:
            raise InputError(f"{study.root} has no panel for {name}, so it has no scores to compare.")
    if difference := _difference(before.entry(name), after.entry(name)):
        raise InputError(
            f"{before.root} and {after.root} cannot be compared on {name}: {difference}. A change of score could "
            "come from that alone. Score the earlier items with the later task and panel: "
            f"{command('run', 'TASK', study=str(before.root), panel='PANEL')}."
        )


def _difference(old: TaskEntry, new: TaskEntry) -> str | None:
    if old.task.wording != new.task.wording:
        first, second = old.task.model_dump(), new.task.model_dump()
        return f"their rubrics differ, in {some([key for key in first if first[key] != second[key]] or ['order'])}"
    if old.task.dimensions != new.task.dimensions:
        return "their rubrics differ, in the weights"
    if old.task.group_field != new.task.group_field:
        return "their tasks group the items in different ways"
    before, after = old.panel, new.panel
    if set(before.voters) != set(after.voters):
        return f"their panels differ ({some(before.voters)}, against {some(after.voters)})"
    if changed := [label for label in after.voters if old.judges[label].request != new.judges[label].request]:
        return f"their panels differ, in the settings of {some(changed)}"
    if old.aggregate != new.aggregate:
        return f"their panels differ: one takes the {old.aggregate} of the votes, and the other the {new.aggregate}"
    if before.weights(after.voters) != after.weights(after.voters):
        return "their panels differ in the judges' weights"
    gaps = {before.dispute_gap, after.dispute_gap} - {None}  # an earlier release did not store it
    if before.arbiter != after.arbiter or len(gaps) > 1:
        return "their panels differ in when the arbiter is asked"
    return None
