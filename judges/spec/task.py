"""A task: what to ask about an item."""

import re
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from judges.spec.config import Spec, read_config
from judges.spec.errors import InputError, suggest
from judges.spec.text import fold

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

OVERALL = "overall"
SHORT_NAMES = {"tf1_generation": "tf1", "tf2_translation": "tf2", "tf3_generation": "tf3"}
# Result files, score tables and records use these beside the dimensions.
_RESERVED = {
    *(OVERALL, "item_id", "system", "votes", "score", "rank", "n", "ci_low", "ci_high", "adjusted_score"),
    *("explanation", "judge", "judge_model", "rater", "group", "task", "scores", "error", "dimension"),
}


def file_safe(name: str) -> str:
    """Check a name that becomes part of file names."""
    if not re.fullmatch(r"\w[\w-]{0,59}", name):
        raise ValueError("use up to 60 letters, digits, '_' and '-', since this name goes into file names")
    return name


class Block(Spec):
    field: Text
    heading: Text
    judged: bool = False
    optional: bool = False


class Dimension(Spec):
    question: Text
    scale: tuple[int, int] | None = None
    levels: dict[str, Text] = Field(default_factory=dict)
    choices: dict[Text, Text] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.scale is None) == (self.choices is None):
            raise ValueError("give either `scale: [low, high]` or `choices`")
        if self.scale is None:
            if self.levels or len({fold(choice) for choice in self.choices or ()}) < max(2, len(self.choices or ())):
                raise ValueError("give two or more distinct choices, and no levels")
            return self
        low, high = self.scale
        if not 0 < high - low <= 100:
            raise ValueError("a scale is [low, high], with high above low by at most 100")
        for level in self.levels:
            match = re.fullmatch(r"(-?\d+)(?: *[-–] *(-?\d+))?", level)
            if not match or not all(low <= int(end) <= high for end in match.groups() if end):
                raise ValueError(f"level '{level}' is not a point or a band such as {low}-{high} on the scale")
        return self


class Task(Spec):
    name: str
    instructions: Text
    blocks: tuple[Block, ...]
    dimensions: dict[Text, Dimension] = Field(min_length=1, max_length=100)
    system_field: Text = "system"
    group_field: Text | None = None
    score_format: Literal["nested", "flat"] = "nested"
    aliases: dict[str, tuple[str, ...]] = Field(default_factory=dict)

    _name = field_validator("name")(file_safe)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(block.judged and not block.optional for block in self.blocks) != 1 or any(
            block.judged and block.optional for block in self.blocks
        ):
            raise ValueError("exactly one block must have `judged: true`, and it cannot be optional")
        fields = ["task", "item_id", self.system_field, *(block.field for block in self.blocks)]
        if len({fold(field) for field in fields}) < len(fields):
            raise ValueError("each block needs a field of its own, other than task, item_id and the system_field")
        if len({d.scale for d in self.dimensions.values() if d.scale}) > 1:
            raise ValueError("all scales of a task must share one range, since their mean is the score")
        taken = _RESERVED | {fold(field) for field in fields}
        for name in self.dimensions:
            if fold(name) in taken:
                raise ValueError(f"the name '{name}' is taken by another column; rename that dimension")
            taken.add(fold(name))
        return self

    @cached_property
    def scales(self) -> list[str]:
        """The names of the dimensions that are scales."""
        return [name for name, dimension in self.dimensions.items() if dimension.scale]

    @cached_property
    def scale(self) -> tuple[int, int]:
        """The range that the scales share; (0, 1) for a task of choices alone."""
        return next((d.scale for d in self.dimensions.values() if d.scale), (0, 1))

    @property
    def shape(self) -> dict[str, object]:
        """What a valid answer is, apart from all wording."""
        return {name: d.scale or set(d.choices or ()) for name, d in self.dimensions.items()}

    @cached_property
    def judged(self) -> str:
        return next(block.field for block in self.blocks if block.judged)


def short_name(task: str) -> str:
    return SHORT_NAMES.get(task, task)


def full_name(task: str) -> str:
    return next((full for full, short in SHORT_NAMES.items() if short == task), task)


def builtin_files(package: str) -> dict[str, Path]:
    folder = Path(str(resources.files(package)))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def task_file(name_or_path: str | Path) -> Path:
    builtin = builtin_files("judges.builtin_tasks")
    name = full_name(str(name_or_path))
    if name in builtin:
        return builtin[name]
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    raise InputError(f"'{name_or_path}' is neither a task file nor a built-in task. {suggest(name, builtin)}")


def load_task(name_or_path: str | Path) -> Task:
    return read_config(task_file(name_or_path), Task)


def bundled_samples(task: Task) -> Path | None:
    """The samples of a built-in task, which an edited copy under the same name can use too."""
    builtin = builtin_files("judges.builtin_tasks").get(task.name)
    return builtin.with_suffix(".jsonl") if builtin else None
