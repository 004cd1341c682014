"""`judges show`."""

from collections.abc import Iterable

from judges.api.inputs import TaskLike, open_study, open_task
from judges.api.result import Result
from judges.common.errors import InputError, some
from judges.exams.questions import BENCHMARKS, stored_questions
from judges.exams.records import question_details
from judges.items.frames import PathLike
from judges.reporting.item_details import item_details
from judges.study.folder import Study


def show(task: TaskLike, item_id: str, *, study: PathLike | None = None) -> Result:
    """One item or question: the frames `item`, `attempts` (the exact messages and replies) and `scores`.

    `task` may be a benchmark. The start of an id will do, where only one id starts so.
    """
    if str(task) in BENCHMARKS:
        folder = open_study(study, str(task))
        questions = {question.id: question for question in stored_questions(folder, str(task))}
        return Result(folder.root, question_details(folder, str(task), questions[_find(item_id, questions, folder)]))
    folder, spec = open_task(task, study)
    entry = folder.entry(spec.name)
    items = folder.items(entry.task)
    key = _find(entry.reviews.codes.get(item_id, item_id), items or (), folder)
    assert items
    return Result(folder.root, item_details(folder, items, key))


def _find(wanted: str, ids: Iterable[str], study: Study) -> str:
    ids = list(ids)
    starting = [item_id for item_id in ids if item_id.startswith(wanted)]
    if wanted in starting or len(starting) == 1:
        return min(starting, key=len)
    if starting:
        raise InputError(f"Several ids start with '{wanted}': {some(starting, 3)}. Give more of it.")
    raise InputError(f"{study.root} has no such item '{wanted}'. Its ids: {some(ids, 3) or 'none'}.")
