"""A benchmark's questions as items of the task `label_check`, which asks whether each question is sound."""

from collections.abc import Sequence

from judges.exams.questions import LETTERS, Question
from judges.items.items import Items
from judges.spec.task import Task

LABEL_CHECK = "label_check"


def as_items(task: Task, questions: Sequence[Question]) -> Items:
    items = Items(task)
    for question in questions:
        options = [f"{LETTERS[position]}. {option}" for position, option in enumerate(question.options)]
        items.add(
            {
                "item_id": question.id,
                "subject": question.subject,
                "question": question.text,
                "options": "\n".join(options),
                "key": options[question.key],
            }
        )
    return items
