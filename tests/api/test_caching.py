"""What is worked out once for a task or a judge never passes to another."""

from judges.scores.asking.calls import prompt_for
from judges.spec.judge import Judge
from judges.spec.task import Task


def test_an_equal_task_with_its_dimensions_in_another_order_has_its_own_prompt():
    task, judge = Task.load("tf1"), Judge(model="ollama/x")
    first = prompt_for(task, judge)
    turned = task.model_copy(update={"dimensions": dict(reversed(task.dimensions.items()))})
    assert turned == task
    assert prompt_for(turned, judge).signature != first.signature
    assert prompt_for(task, judge) is first


def test_a_change_to_one_schema_reaches_no_other():
    prompt = prompt_for(Task.load("tf1"), Judge(model="ollama/x"))
    prompt.schema["properties"].clear()
    assert prompt.schema["properties"]


def test_a_copy_of_a_judge_with_other_settings_has_its_own_signature_and_stored_form():
    judge = Judge(model="ollama/x")
    signature, stored = judge.signature, judge.public()
    warmer = judge.model_copy(update={"temperature": 1.0})
    assert warmer.signature != signature
    assert (stored.temperature, warmer.public().temperature) == (0, 1)
