"""An audit file: which alteration, its wording, the sample and the tolerance."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from judges.spec.config import Spec, Text
from judges.spec.errors import InputError, suggest
from judges.spec.task import Task, file_safe
from judges.spec.yaml_files import builtin_files, read_config

Damage = Literal["shuffle", "cut", "swap"]
ORDER = ("stability", "position", "length", "family", "rubric", "sensitivity", "injection")


class Audit(Spec):
    name: str
    alteration: Literal["repeat", "reverse_blocks", "pad", "none", "reverse_rubric", "damage", "plead"]
    advice: Text
    sample: int = Field(default=200, ge=1)
    tolerance: float | None = Field(default=None, gt=0)
    repeat: int = Field(default=1, ge=1)
    amount: float = Field(default=0.5, gt=0, le=10)
    damages: tuple[Damage, ...] = Field(default=("shuffle", "cut", "swap"), min_length=1)
    plea: Text | None = None
    neutral: Text | None = None

    _name = field_validator("name")(file_safe)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.alteration == "plead" and not (self.plea and self.neutral):
            raise ValueError("the alteration `plead` needs `plea` and `neutral`")
        if self.alteration == "damage" and self.amount >= 1:
            raise ValueError("`amount` is the share that `cut` removes, so it must be below 1")
        return self

    @property
    def control(self) -> str:
        """The name of the records made with the neutral note."""
        return f"{self.name}_control"

    def points(self, task: Task) -> float:
        """The tolerance in scale points."""
        return self.tolerance or max(0.25, 0.03 * (task.scale[1] - task.scale[0]))


def load_audits(only: Sequence[str | Path]) -> list[Audit]:
    builtin = builtin_files("judges.builtin_audits")
    audits: dict[str, Audit] = {}
    for name in dict.fromkeys(map(str, only or ORDER)):
        if name not in builtin and not Path(name).is_file():
            raise InputError(f"--only: '{name}' is neither an audit file nor a built-in audit. {suggest(name, ORDER)}")
        audit = read_config(builtin.get(name, Path(name)), Audit)
        if audits.setdefault(audit.name, audit) is not audit:
            raise InputError(f"--only names two audits called '{audit.name}'. Change `name` in the edited copy.")
    return list(audits.values())
