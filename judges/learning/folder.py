"""Writing a learned judge's folder."""

from pathlib import Path

import yaml

from judges.common.errors import InputError
from judges.common.options import option
from judges.output.files import json_bytes
from judges.spec.learned import CARD, TASK_FILE, Card, read_card
from judges.spec.task import Task
from judges.study.disk import replace_file

_WEIGHTS = "weights-*.npz"


def check_folder(folder: Path, task: Task) -> bool:
    """Whether it holds a judge now. Any other files, and a judge of another task, must not be replaced."""
    given = option("out", str(folder))
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{given} cannot be used, since {nearest} is a file. Name a folder.")
    try:
        held = read_card(folder).task.name
    except ValueError:
        names = {path.name for path in folder.glob("[!.]*")}
        weights = {path.name for path in folder.glob(_WEIGHTS)}
        is_a_damaged_judge = weights and names <= {CARD, TASK_FILE, *weights}
        if names and not is_a_damaged_judge:
            raise InputError(
                f"{given} has other files in it, and no learned judge. Name a new or empty folder."
            ) from None
        return False
    if held != task.name:
        raise InputError(f"{given} holds a judge of the task '{held}'. Name another folder.")
    return True


def write_judge(folder: Path, card: Card, weights: bytes) -> None:
    """The card comes last and names its weights, so after a crash the folder holds the earlier judge or this one."""
    task = card.task.model_dump(mode="json", exclude_defaults=True)
    try:
        replace_file(folder / card.weights_file, weights)
        replace_file(folder / CARD, json_bytes(card.model_dump(mode="json", exclude_none=True)))
        replace_file(folder / TASK_FILE, yaml.safe_dump(task, sort_keys=False, allow_unicode=True).encode())
        for earlier in set(folder.glob(_WEIGHTS)) - {folder / card.weights_file}:
            earlier.unlink()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Name another {option('out')}.") from None
