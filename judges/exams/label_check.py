"""The task `label_check`, whose items are a benchmark's questions. It asks a panel whether each question is sound."""

from pathlib import PurePosixPath

from judges.common.errors import InputError
from judges.common.options import option
from judges.exams.question_sets import read_questions
from judges.exams.questions import questions_file
from judges.items.frames import Rows
from judges.items.items import Items
from judges.items.read_options import ReadOptions
from judges.spec.task import Task, builtin_task
from judges.study import layout

LABEL_CHECK = "label_check"


def check_label_check(task: Task) -> None:
    """Refuse a task of this name, unless it is the built-in one or an edited copy of it."""
    if task.name != LABEL_CHECK:
        return
    if {block.field for block in task.blocks} != {block.field for block in builtin_task(LABEL_CHECK).blocks}:
        raise InputError(
            f"The task's name, '{task.name}', is that of a built-in task, whose items are a benchmark's questions. "
            "Give it another `name`."
        )


def question_items(task: Task, source: Rows, reading: ReadOptions) -> tuple[Items, dict[PurePosixPath, bytes]]:
    """An item for each question, and the file in which a study keeps the questions themselves."""
    if reading.add:
        raise InputError(f"{option('add', True)} is not for {LABEL_CHECK}. Give all the questions at once.")
    questions = read_questions(source, reading).questions
    items = Items(task)
    for question in questions:
        options = question.lettered
        texts = {"question": question.text, "options": "\n".join(options), "key": options[question.key]}
        items.add({"item_id": question.id, "subject": question.subject, **texts})
    return items, {layout.questions(LABEL_CHECK): questions_file(questions)}
