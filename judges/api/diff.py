"""`judges diff`."""

from pathlib import Path

from judges.api.inputs import open_study
from judges.api.result import Result
from judges.changes.studies import study_changes
from judges.common.errors import InputError, at_least
from judges.items.frames import PathLike
from judges.study.folder import Study


def diff(old: PathLike, new: PathLike, *, tolerance: float = 0.0, gate: bool = False) -> Result:
    """Each system's change from one study to another, as the frame `changes`. Nothing is called or written.

    With `gate`, `status` is 3 if an overall score surely fell by more than `tolerance` points, and 1 if that cannot be
    told: the later study lacks a task, a system, prompts or scores, or there are too few groups. Studies whose rubric
    or panel differ raise `InputError`.
    """
    at_least("tolerance", tolerance, 0)
    before, after = _study(old), _study(new)
    return Result.of(after.root, study_changes(before, after, tolerance, gate))


def _study(folder: PathLike) -> Study:
    study = open_study(folder)
    if not study.manifest.tasks:
        what = "holds no scores" if Path(folder).exists() else "is no folder"
        raise InputError(f"{folder} {what}. Name two study folders, the earlier one first.")
    return study
