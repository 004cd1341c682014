"""Which audits to make: by name, from a user's file or from a study's log. The key `alteration` gives the kind."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import field_validator, model_validator

from judges.auditing.kinds import BUILT_IN
from judges.auditing.kinds.base import Audit
from judges.auditing.kinds.stability import Stability
from judges.auditing.pairs import PAIR_AUDITS
from judges.common.errors import InputError, at_least, suggest
from judges.common.options import option
from judges.common.text import fold
from judges.spec.config import Spec
from judges.spec.task import Task
from judges.spec.yaml_files import read_config

_BY_ALTERATION = {audit.alteration: audit for audit in BUILT_IN}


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
        if fold(alteration) not in _BY_ALTERATION:
            raise ValueError(f"unknown alteration '{alteration}'. {suggest(alteration, _BY_ALTERATION)}")
        return fold(alteration)


def _built_in(settings: Mapping[str, Any]) -> Audit:
    return _BY_ALTERATION[_Choice.model_validate(settings).alteration]


def stored_audit(settings: Mapping[str, Any]) -> Audit:
    return _built_in(settings).model_validate(settings)


def earlier_audit(settings: Mapping[str, Any], task: Task) -> Audit:
    """An audit of a release that kept no settings. Those that its findings do not show are the built-in ones."""
    audit = stored_audit(_built_in(settings).model_dump() | dict(settings))
    default = audit.model_copy(update={"tolerance": None})  # a finding shows a tolerance whether or not one was set
    return default if task.scales and math.isclose(default.points(task), audit.points(task)) else audit


def load_audits(only: Sequence[str | Path]) -> list[Audit]:
    """The audits with these built-in names or in these files. With none named, every built-in audit."""
    built_in = {audit.name: audit for audit in BUILT_IN}
    audits: dict[str, Audit] = {}
    for name in dict.fromkeys(map(str, only or built_in)):
        if name in built_in:
            audit = built_in[name]
        elif Path(name).is_file():
            audit = read_config(Path(name), type(_BY_ALTERATION[read_config(Path(name), _Choice).alteration]))
        else:
            fix = suggest(name, built_in)
            raise InputError(f"{option('only')}: '{name}' is neither an audit file nor a built-in audit. {fix}")
        if audit.name in audits:
            raise InputError(f"{option('only')} names two audits called '{audit.name}'. Change `name` in one.")
        audits[audit.name] = audit
    return list(audits.values())


def with_a_rerun(audits: Sequence[Audit], task: Task) -> Sequence[Audit]:
    """Flips, and a shift either way, are set against those of a plain re-run. One is added where there is none."""
    sizes = [audit.sample for audit in audits if audit.needs_a_rerun(task)]
    if not sizes or any(isinstance(audit, Stability) for audit in audits):
        return audits
    return [*audits, Stability(sample=max(sizes))]


class AuditPlan:
    """A command's arguments about its audits. `sample` overrides each audit's own."""

    def __init__(self, only: Sequence[str | Path], sample: int | None, limit: int | None, seed: int) -> None:
        at_least("sample", sample, 1)
        at_least("limit", limit, 1)
        self.sample, self.limit, self.seed = sample, limit, seed
        of_scores = [name for name in only if name not in PAIR_AUDITS]
        self.names_pairs = len(of_scores) < len(only)
        self.audits = load_audits(of_scores) if of_scores or not only else []
        wanted = [*only, *(f"pair_{audit.name}" for audit in self.audits)]  # `length` brings `pair_length` with it
        self.of_pairs = [name for name in PAIR_AUDITS if name in wanted]
