"""A panel: which judges to ask."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, get_args

from pydantic import Field

from judges.spec.config import Spec
from judges.spec.errors import InputError, log, some, suggest
from judges.spec.families import canonical_family, infer_family
from judges.spec.judge import VOTING, Judge
from judges.spec.secrets import load_env
from judges.spec.task import full_name
from judges.spec.text import trim
from judges.spec.yaml_files import read_config

Aggregate = Literal["median", "mean", "expected"]
AGGREGATES: tuple[Aggregate, ...] = get_args(Aggregate)
PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}


class Panel(Spec):
    panel: tuple[Judge, ...] = ()
    baselines: tuple[Judge, ...] = ()
    proprietary_baselines: tuple[Judge, ...] = ()
    specialists: tuple[Judge, ...] = ()
    specialized_baseline: tuple[Judge, ...] = ()
    aggregate: Aggregate = "median"
    system_families: dict[str, str] = Field(default_factory=dict)

    def judges(self, task: str | None = None) -> list[Judge]:
        """Every judge that takes the task, with the role that its list gives it."""
        listed = [
            *self.panel,
            *(j.model_copy(update={"role": "baseline"}) for j in self.baselines + self.proprietary_baselines),
            *(j.model_copy(update={"role": "specialist"}) for j in self.specialists + self.specialized_baseline),
        ]
        return [j for j in listed if not (task and j.tasks) or task in map(full_name, j.tasks)]


def load_panel(name_or_path: str | Path) -> Panel:
    preset = PRESETS.get(str(name_or_path))
    path = preset or Path(name_or_path)
    if not path.is_file():
        raise InputError(f"'{path}' is neither a panel file nor a preset. {suggest(str(path), PRESETS)}")
    load_env(path.parent)
    panel = read_config(path, Panel)
    if not panel.judges():
        raise InputError(f"{path} lists no judge. Add one under `panel:`; `judges init` writes an example.")
    if any(judge.role == "human" for judge in panel.panel):
        raise InputError(f"{path}: a model cannot have the role human. People's scores come by `judges import`.")
    if preset:
        try:
            for judge in panel.baselines:
                judge.key()
        except InputError as error:
            log.warning("The preset's baselines are left out: %s", error)
            return panel.model_copy(update={"baselines": ()})
    return panel


def label_judges(judges: Iterable[Judge]) -> dict[str, Judge]:
    """Each judge by its `judge_model`: the model, or where a model is listed again, a name that sets it apart."""
    judges = list(judges)
    listed = Counter(judge.model for judge in judges)
    labelled: dict[str, Judge] = {}
    for judge in judges:
        wanted = judge.name if judge.name and listed[judge.model] > 1 else judge.model
        labelled[unused_label(wanted, labelled)] = judge
    return labelled


def unused_label(wanted: str, taken: Iterable[str]) -> str:
    taken = set(taken)
    return next(x for x in (wanted, *(f"{wanted}#{n}" for n in range(2, len(taken) + 2))) if x not in taken)


def system_families(systems: Iterable[str], judges: Iterable[Judge], given: Mapping[str, str]) -> dict[str, str | None]:
    declared = {judge.known_family for judge in judges if judge.known_family}
    stated = {trim(system): canonical_family(family) for system, family in given.items()}
    return {system: stated.get(system) or infer_family(system, declared) for system in systems}


def family_warnings(judges: Mapping[str, Judge], systems: Mapping[str, str | None]) -> list[str]:
    voters = [judge.known_family for judge in judges.values() if judge.role in VOTING]
    warnings = [
        f"The {family} family holds {n} of the panel's {len(voters)} votes, so it decides the median alone. "
        "Add a judge from another family."
        for family, n in Counter(voters).items()
        if family and n > 1 and 2 * n > len(voters)
    ]
    for label, judge in judges.items():
        if own := [system for system, family in systems.items() if family and family == judge.known_family]:
            warnings.append(
                f"{label} shares the {judge.known_family} family with {some(own, 3)}, which it scores and may favour. "
                "`judges audit --only family` tests that."
            )
    return warnings
