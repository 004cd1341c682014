"""Reading audit files. A file's `alteration` says which kind of audit it sets up."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import field_validator, model_validator

from judges.auditing.kinds import KINDS
from judges.auditing.kinds.base import Audit
from judges.spec.config import Spec
from judges.spec.errors import InputError, suggest
from judges.spec.options import option
from judges.spec.task import Task
from judges.spec.text import fold
from judges.spec.yaml_files import builtin_files, read_config


class _Choice(Spec):
    """The one key that is read before the kind of audit is known."""

    alteration: str

    @model_validator(mode="before")
    @classmethod
    def _nothing_else(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        return {key: value for key, value in data.items() if fold(str(key)) == "alteration"}

    @field_validator("alteration")
    @classmethod
    def _known(cls, alteration: str) -> str:
        if fold(alteration) not in _by_alteration():
            raise ValueError(f"unknown alteration '{alteration}'. {suggest(alteration, _by_alteration())}")
        return fold(alteration)


def _by_alteration() -> dict[str, type[Audit]]:
    return {kind.key: kind for kind in KINDS.values()}


def read_audit(path: Path) -> Audit:
    alteration = read_config(path, _Choice).alteration
    return read_config(path, _by_alteration()[alteration])


def stored_audit(settings: Mapping[str, Any]) -> Audit:
    return _by_alteration()[_Choice.model_validate(settings).alteration].model_validate(settings)


def earlier_audit(settings: Mapping[str, Any], task: Task) -> Audit:
    """An audit of a release that kept no settings. Those that its findings do not show are the built-in ones."""
    name = next(name for name, kind in KINDS.items() if kind.key == settings["alteration"])
    audit = stored_audit(load_audits([name])[0].model_dump() | dict(settings))
    default = audit.model_copy(update={"tolerance": None})  # a finding shows a tolerance whether or not one was set
    return default if task.scales and math.isclose(default.points(task), audit.points(task)) else audit


def load_audits(only: Sequence[str | Path]) -> list[Audit]:
    """The audits with these built-in names or in these files. With none named, every built-in audit."""
    builtin = builtin_files("judges.builtin_audits")
    audits: dict[str, Audit] = {}
    for name in dict.fromkeys(map(str, only or KINDS)):
        if name not in builtin and not Path(name).is_file():
            raise InputError(
                f"{option('only')}: '{name}' is neither an audit file nor a built-in audit. {suggest(name, KINDS)}"
            )
        audit = read_audit(builtin.get(name, Path(name)))
        if audit.name in audits:
            raise InputError(
                f"{option('only')} names two audits called '{audit.name}'. Change `name` in the edited copy."
            )
        audits[audit.name] = audit
    return list(audits.values())
