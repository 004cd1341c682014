"""The embedded preset, and what it is measured to do on each built-in task."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from judges.common.errors import InputError
from judges.common.options import command, option
from judges.spec.judge import Judge
from judges.spec.panel_spec import PRESETS, PanelFile
from judges.spec.prompt import Prompt
from judges.spec.task import Task, builtin_task
from judges.spec.yaml_files import read_config


@dataclass(frozen=True)
class Standing:
    figure: str  # reads on from "The embedded preset"
    is_useful: bool  # whether it is better than chance, and than the texts' length alone


# docs/benchmarks.md has the method of each figure.
STANDINGS = {
    "translation": Standing(
        "has a rank correlation with people of 0.79 on Romanian to English, 0.49 on Russian to English, and 0.48 on "
        "English to German",
        is_useful=True,
    ),
    "tf1_generation": Standing(
        "has a rank correlation with o3-mini of 0.44 on single fables, and 0.78 on systems", is_useful=True
    ),
    "summary": Standing("has a rank correlation with experts of 0.46 on news summaries", is_useful=True),
    "grounded": Standing(
        "has a rank correlation with people of 0.18 on whether an answer is supported, where shortness alone has 0.40",
        is_useful=False,
    ),
    "chat": Standing(
        "has a rank correlation with people of 0.12 on chat replies, which may be chance", is_useful=False
    ),
    "mqm": Standing("puts 51% of pairs of translations in the experts' order, which is chance", is_useful=False),
}
IN_PAIRS = (
    "agrees with people on 88% of LLMBar's natural pairs of chat replies, but on 34% of those in which the worse reply "
    "looks better, and so on 47% of all"
)


@cache
def preset_judges() -> tuple[Judge, ...]:
    return read_config(PRESETS["embedded"], PanelFile).judges()


def is_the_preset(judges: Iterable[Judge]) -> bool:
    """With the guard or without."""

    def unguarded(of_panel: Iterable[Judge]) -> set[str]:
        return {judge.model_copy(update={"guard": False}).signature for judge in of_panel}

    return unguarded(judges) == unguarded(preset_judges())


def standing_on(task: Task) -> Standing | None:
    """None for a task that was not measured, such as a built-in one that the user has reworded."""
    if task.name not in STANDINGS:
        return None
    is_built_in = Prompt(task, reasons=False).signature == Prompt(builtin_task(task.name), reasons=False).signature
    return STANDINGS[task.name] if is_built_in else None


def what_else(task: Task) -> str:
    """What to do where the preset is of no use."""
    larger = f"Name a larger judge, such as {option('judge', 'ollama/granite4.1:30b')} or a hosted model."
    if task.with_spans:  # these cannot be learnt
        return larger
    return f"{larger} Or import ratings of about 200 items, and {command('learn', task.name)} fits a judge to them."


def refuse_as_default(task: Task, in_pairs: bool) -> None:
    if (standing := standing_on(task)) and not standing.is_useful:
        figure = IN_PAIRS if in_pairs and task.name == "chat" else standing.figure
        raise InputError(
            f"The task {task.name} has no default judge, because the embedded preset {figure}. "
            f"{what_else(task)} To try the preset all the same, pass {option('panel', 'embedded')}."
        )
