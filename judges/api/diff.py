"""`judges diff`."""

from pathlib import Path

import polars as pl

from judges.analysis.answers import Answers
from judges.analysis.changes import UNDECIDED, Change, changes_frame, matched_systems
from judges.analysis.voters import answers_in
from judges.api.inputs import open_study
from judges.api.result import DONE, GATE_FAILED, UNFINISHED, Result
from judges.reading.frames import PathLike
from judges.reporting.changes import change_sentences, change_warnings, gate_sentence
from judges.spec.errors import InputError, at_least, some
from judges.spec.options import command
from judges.spec.task import OVERALL
from judges.study.folder import Study
from judges.study.manifest import TaskEntry
from judges.study.ratings import load_ratings


def diff(old: PathLike, new: PathLike, *, tolerance: float = 0.0, gate: bool = False) -> Result:
    """Each system's change from one study to another, as the frame `changes`. Nothing is called or written.

    With `gate`, `status` is 3 if an overall score surely fell by more than `tolerance` points, and 1 if that cannot be
    told, for missing scores or too few groups. Studies whose rubric or panel differ raise `InputError`.
    """
    at_least("tolerance", tolerance, 0)
    before, after = _study(old), _study(new)
    shared = [name for name in after.manifest.tasks if name in before.manifest.tasks]
    names = [name for name in shared if after.entry(name).task.scales or before.entry(name).task.scales]
    if not names:
        held = [f"{study.root} has {some(list(study.manifest.tasks))}" for study in (before, after)]
        raise InputError(f"The two studies share no task with a score to compare: {', and '.join(held)}.")
    for name in names:
        _check_alike(before, after, name)
    frames, summary, warnings = [], [], []
    if alone := sorted(before.manifest.tasks.keys() ^ after.manifest.tasks.keys()):
        warnings.append(f"Not compared, since only one of the studies has it: the task {some(alone)}.")
    for name in names:
        first, second = _answers(before, name), _answers(after, name)
        if not matched_systems(first, second):
            raise InputError(
                f"The two studies share no system in {name}: {before.root} has {some(first.ratings.system_names)}, "
                f"and {after.root} has {some(second.ratings.system_names)}. Give a system one name in both."
            )
        frame = changes_frame(first, second, tolerance)
        prefix = f"{name}: " if len(names) > 1 else ""
        summary += [prefix + sentence for sentence in change_sentences(frame, tolerance)]
        warnings += [prefix + warning for warning in change_warnings(first, second, frame)]
        frames.append(frame.with_columns(task=pl.lit(name)))
    changes = pl.concat(frames)
    status = _gate_status(changes) if gate else DONE
    if gate:
        summary.append(gate_sentence(changes, tolerance))
    return Result(after.root, {"changes": changes}, summary, warnings, status)


def _gate_status(changes: pl.DataFrame) -> int:
    outcomes = changes.filter(dimension=OVERALL)["outcome"]
    if Change.FELL.value in outcomes:
        return GATE_FAILED
    return UNFINISHED if outcomes.is_in(UNDECIDED).any() else DONE


def _study(folder: PathLike) -> Study:
    study = open_study(folder)
    if not study.manifest.tasks:
        what = "holds no scores" if Path(folder).exists() else "is no folder"
        raise InputError(f"{folder} {what}. Name two study folders, the earlier one first.")
    return study


def _answers(study: Study, name: str) -> Answers:
    ratings = load_ratings(study, name)
    return answers_in(study, ratings, ratings.entry.aggregate)


def _check_alike(before: Study, after: Study, name: str) -> None:
    """Scores made with another rubric or panel differ even where the texts do not."""
    for study in (before, after):
        if not study.entry(name).voters:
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
    if set(old.voters) != set(new.voters):
        return f"their panels differ ({some(old.voters)}, against {some(new.voters)})"
    if changed := [label for label in new.voters if old.judges[label].request != new.judges[label].request]:
        return f"their panels differ, in the settings of {some(changed)}"
    if old.aggregate != new.aggregate:
        return f"their panels differ: one takes the {old.aggregate} of the votes, and the other the {new.aggregate}"
    if old.weights(new.voters) != new.weights(new.voters):
        return "their panels differ in the judges' weights"
    gaps = {old.dispute_gap, new.dispute_gap} - {None}  # an earlier release did not store it
    if old.arbiter != new.arbiter or len(gaps) > 1:
        return "their panels differ in when the arbiter is asked"
    return None
