"""From a command's arguments to its study, task and items. Nothing here changes anything."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from judges.backends.hub import dataset_folder
from judges.exams.questions import Question, read_questions
from judges.reading.columns import Reading
from judges.reading.items import read_items
from judges.spec.errors import InputError, log, some, suggest
from judges.spec.items import Items
from judges.spec.judge import Judge
from judges.spec.panel import PRESETS, Panel, load_panel
from judges.spec.task import Task, bundled_samples, full_name
from judges.spec.yaml_files import builtin_files, read_config
from judges.study.folder import Study
from judges.study.layout import file_stem

PathLike = str | Path
Names = str | Sequence[str]

OUTPUTS = Path("outputs")
DEMO = OUTPUTS / "demo"
PANEL_FILE = Path("panel.yaml")


def listed(names: Names) -> list[str]:
    """A list, or its comma-separated form."""
    parts = names.split(",") if isinstance(names, str) else names
    return [str(part).strip() for part in parts if str(part).strip()]


def reading(columns: Mapping[str, str] | None, systems: Names, skip_invalid: bool) -> Reading:
    return Reading(dict(columns or {}), listed(systems), skip_invalid)


def one_of(option: str, value: str | None, allowed: Iterable[str]) -> None:
    if value is not None and value not in (allowed := list(allowed)):
        raise InputError(f"{option}: '{value}' is not known. {suggest(value, allowed)}")


def at_least(option: str, value: float | None, least: float) -> None:
    if value is not None and not least <= value < float("inf"):
        raise InputError(f"{option} must be {least} or more.")


def known_judges(panel: PathLike | None) -> list[Judge]:
    """The judges whose aliases, families and prices apply to scores made elsewhere."""
    return [*(load_panel(panel).judges() if panel else ()), *read_config(PRESETS["paper"], Panel).judges()]


def _holds(study: Study, name: str | None) -> bool:
    held = {*study.manifest.tasks, *study.manifest.exams}
    return name in held if name else bool(held)


def open_study(
    study: PathLike | None, name: str | None = None, new_items: bool = False, panel: PathLike | None = None
) -> Study:
    """The named study. By default `outputs`, or `outputs/demo` where only that has the task."""
    known = known_judges(panel)
    if str(study).startswith("hf:"):  # its manifest could name any server, so no command that calls one takes it
        raise InputError("Only `report` and `tables` download a study. They say where it lies; name that folder.")
    found = Study(OUTPUTS if study is None else Path(study), known)
    if study is None and not new_items and not _holds(found, name) and _holds(demo := Study(DEMO, known), name):
        return demo
    return found


def downloaded(study: PathLike | None) -> PathLike | None:
    """The folder that `hf:OWNER/NAME` is downloaded to, or any other study as it is."""
    if not str(study).startswith("hf:"):
        return study
    folder = dataset_folder(str(study), OUTPUTS / "hub" / file_stem(str(study)[3:], ()))
    log.info("%s is in %s.", study, folder)
    return folder


def open_task(task: PathLike, study: PathLike | None, new_items: bool = False) -> tuple[Study, Task]:
    """A task by its built-in name, its file, or its name in the study."""
    name = full_name(str(task))
    if name not in builtin_files("judges.builtin_tasks") and not Path(task).is_file():
        found = open_study(study, name, new_items)
        if name in found.manifest.tasks:
            return found, found.entry(name).task
    loaded = Task.load(task)
    return open_study(study, loaded.name, new_items), loaded


@dataclass
class Subject:
    """What a command is about."""

    study: Study
    task: Task
    items: Items
    stored: Items | None  # the study's items before the command
    questions: list[Question] | None = None  # where the items are a benchmark's

    def require_texts(self, ids: Iterable[str]) -> None:
        if bare := [item_id for item_id in ids if not self.items[item_id].whole]:
            raise InputError(
                f"The study has no text for {some(bare, 3)}, so no judge can be asked. Name a file of ITEMS."
            )


def open_subject(task: PathLike, items: PathLike | None, study: PathLike | None, how: Reading) -> Subject:
    """The items of the given file, else the study's, else the task's own samples."""
    found, spec = open_task(task, study, new_items=items is not None)
    stored = found.items(spec)
    if items is None and stored is not None:
        return Subject(found, spec, stored, stored)
    source = items or bundled_samples(spec)
    if source is None:
        fields = ", ".join([*(block.field for block in spec.blocks), spec.system_field])
        raise InputError(
            f"{found.root} has no items for '{spec.name}'. Name a file of them, with the columns {fields}."
        )
    if items is None and study is None:
        found = Study(DEMO)
    if spec.name == "label_check":
        from judges.exams.labels import as_items

        questions = read_questions(source, how).questions
        subject = Subject(found, spec, as_items(spec, questions), stored, questions)
    else:
        subject = Subject(found, spec, read_items(spec, Path(source), how), stored)
    found.check_items(spec, subject.items, stored)
    return subject
