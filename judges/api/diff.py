"""`judges diff`."""

from pathlib import Path

from judges.api.inputs import open_study
from judges.api.result import Result
from judges.changes.against_people import agreement_changes
from judges.changes.studies import study_changes
from judges.common.errors import InputError, at_least
from judges.common.options import option
from judges.items.frames import PathLike
from judges.study.folder import Study


def diff(
    old: PathLike,
    new: PathLike,
    *,
    tolerance: float = 0.0,
    gate: bool = False,
    pairs: bool = False,
    agreement: bool = False,
    last_sheet: bool = False,
) -> Result:
    """Each system's change from one study to another, as the frame `changes`. Nothing is called or written.

    With `gate`, `status` is 3 if an overall score surely fell by more than `tolerance` points, and 1 if that cannot be
    told: the later study lacks a task, a system, prompts or scores, or there are too few groups. Studies whose rubric
    or panel differ raise `InputError`. With `pairs`, or where only pairs are judged, it goes by the verdicts on pairs.

    With `agreement`, the two may differ in their rubric or panel, and the frame `agreement_change` says which agrees
    better with the people who rated in one of them. `gate` and `tolerance` are then about that agreement.
    `last_sheet` takes only the ratings of the last random sheet that `review` drew.
    """
    at_least("tolerance", tolerance, 0)
    if last_sheet and not agreement:
        raise InputError(f"{option('last_sheet', True)} goes with {option('agreement', True)}.")
    before, after = _study(old), _study(new)
    if agreement:
        return Result.of(after.root, agreement_changes(before, after, tolerance, gate, pairs, last_sheet))
    return Result.of(after.root, study_changes(before, after, tolerance, gate, pairs))


def _study(folder: PathLike) -> Study:
    study = open_study(folder)
    if not study.manifest.tasks:
        what = "holds no scores" if Path(folder).exists() else "is no folder"
        raise InputError(f"{folder} {what}. Name two study folders, the earlier one first.")
    return study
