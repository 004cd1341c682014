"""The reader that a user or a card names."""

from pathlib import Path

from judges.backends.embedded import require_local
from judges.backends.faults import Permanent
from judges.backends.hub import weights_identity
from judges.backends.learned import words
from judges.backends.learned.reader import Reader
from judges.backends.learned.states import StateReader, reader_folder
from judges.common.errors import InputError, suggest
from judges.common.options import option
from judges.spec.causes import Cause
from judges.spec.learned import ACCURATE, FAST, ReaderSpec
from judges.spec.task import Task

ACCURATE_MODEL = "HuggingFaceTB/SmolLM3-3B"
_ACCURATE_DEPTH = 1 / 2  # of its layers; docs/methods/learning.md has the reason
_OTHER_DEPTH = 2 / 3


def check_reader_name(name: str) -> None:
    if name not in (ACCURATE, FAST) and "/" not in name and not Path(name).is_dir():
        known = suggest(name, [ACCURATE, FAST])
        raise InputError(
            f"{option('reader', name)} is not known. {known} A model is a hub id, as OWNER/NAME, or a folder."
        )


def reader_named(name: str) -> ReaderSpec:
    """The reader as it is now. A model is downloaded if need be."""
    if name == FAST:
        return ReaderSpec(name=FAST, revision=words.REVISION)
    require_local(f"Or use {option('reader', FAST)}.")
    from judges.backends.local.states import layers_and_kind

    model = ACCURATE_MODEL if name == ACCURATE else name.removeprefix("local/")
    if Path(model).expanduser().is_dir():
        model = str(Path(model).expanduser().resolve())
    try:
        folder = reader_folder(model)
        layers, under_rubric = layers_and_kind(folder)
    except Permanent as fault:
        raise InputError(f"{option('reader', name)}: {fault.message}") from None
    read = max(round(layers * (_ACCURATE_DEPTH if model == ACCURATE_MODEL else _OTHER_DEPTH)), 1)
    revision = weights_identity(model, folder)
    return ReaderSpec(name=name, model=model, revision=revision, layers=read, under_rubric=under_rubric)


def open_reader(spec: ReaderSpec, task: Task, keeps: bool = False) -> Reader:
    """With `keeps`, a model's features are kept for later commands."""
    if spec.name != FAST:
        return StateReader(spec, task, keeps)
    if spec.revision != words.REVISION:
        raise Permanent(Cause.MODEL, f"its reader `{FAST}` is from a later release. Upgrade judge-panel.")
    return words.WordReader(task)
