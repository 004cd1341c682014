"""Audits by name, from a user's file or from a study's log. The key `alteration` says which kind each is."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import field_validator, model_validator

from judges.auditing.kinds import BUILT_IN
from judges.auditing.kinds.base import Audit
from judges.common.errors import InputError, suggest
from judges.common.options import option
from judges.common.text import fold
from judges.spec.config import Spec
from judges.spec.task import Task
from judges.spec.yaml_files import read_config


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

    @property
    def built_in(self) -> Audit:
        """The built-in audit of this kind."""
        return _by_alteration()[self.alteration]


def _by_alteration() -> dict[str, Audit]:
    return {audit.alteration: audit for audit in BUILT_IN}


def stored_audit(settings: Mapping[str, Any]) -> Audit:
    return _Choice.model_validate(settings).built_in.model_validate(settings)


def earlier_audit(settings: Mapping[str, Any], task: Task) -> Audit:
    """An audit of a release that kept no settings. Those that its findings do not show are the built-in ones."""
    audit = stored_audit(_Choice.model_validate(settings).built_in.model_dump() | dict(settings))
    default = audit.model_copy(update={"tolerance": None})  # a finding shows a tolerance whether or not one was set
    return default if task.scales and math.isclose(default.points(task), audit.points(task)) else audit


def load_audits(only: Sequence[str | Path]) -> list[Audit]:
    """The audits with these built-in names or in these files. With none named, every built-in audit."""
    built_in = {audit.name: audit for audit in BUILT_IN}
    audits: dict[str, Audit] = {}
    for name in dict.fromkeys(map(str, only or built_in)):
        if name not in built_in and not Path(name).is_file():
            raise InputError(
                f"{option('only')}: '{name}' is neither an audit file nor a built-in audit. {suggest(name, built_in)}"
            )
        audit = built_in.get(name) or read_config(Path(name), type(read_config(Path(name), _Choice).built_in))
        if audit.name in audits:
            raise InputError(
                f"{option('only')} names two audits called '{audit.name}'. Change `name` in the edited copy."
            )
        audits[audit.name] = audit
    return list(audits.values())
