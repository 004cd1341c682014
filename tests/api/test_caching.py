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


def test_a_judge_whose_extra_body_is_changed_in_place_is_another_judge():
    judge = Judge(model="ollama/x", extra_body={"options": {"seed": 1}})
    signature, stored = judge.signature, judge.public()
    judge.extra_body["options"]["seed"] = 2
    assert judge.signature != signature
    assert [each.extra_body["options"]["seed"] for each in (stored, judge.public())] == [1, 2]


def test_a_question_that_is_changed_in_place_reaches_the_prompt():
    task, judge = Task.load("tf1").model_copy(deep=True), Judge(model="ollama/x")
    signature = prompt_for(task, judge).signature
    name, dimension = next(iter(task.dimensions.items()))
    task.dimensions[name] = dimension.model_copy(update={"question": "Does it rhyme?"})
    assert "Does it rhyme?" in prompt_for(task, judge).rubric
    assert prompt_for(task, judge).signature != signature
