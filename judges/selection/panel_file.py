"""The chosen panel as a panel file."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from judges.common.errors import InputError, some
from judges.common.options import option
from judges.common.text import digest
from judges.selection.choosing import Selection
from judges.spec.addresses import UNKNOWN
from judges.spec.judge import Judge
from judges.spec.panel import TaskPanel
from judges.study.disk import replace_file
from judges.study.folder import Study
from judges.study.trust import unnamed_message, was_named

_NO_KEY = "A key is copied here only as the name of its variable. Give `api_key: ${VARIABLE}` where one is missing."


def reachable_panel(study: Study, selection: Selection, named: Mapping[str, Judge], all_named: bool) -> TaskPanel:
    """The chosen panel, with only such addresses and variables as the user has named before.

    Whoever uses a panel file names its judges, and so trusts them. `named` has those of the user's own panel file, and
    `all_named` says that the user named the study's manifest.
    """
    chosen, votes = selection.panel, selection.candidates.study_votes
    judges, unnamed = {}, []
    for label, stored in chosen.judges.items():
        imported = votes.judges[label].imported
        if not imported and (all_named or was_named(study, stored)):
            judge = stored
        elif label in named:
            judge = named[label]
        elif imported:
            facts = {"base_url": (UNKNOWN,), "family": stored.family, "aliases": stored.aliases}
            judge = Judge.named(stored.model, stored.role).model_copy(update=facts)
        else:
            unnamed.append(stored)
            continue
        price = named.get(label, stored).price or stored.price
        seat = {"role": stored.role, "weight": stored.weight, "sample": None}
        judges[label] = judge.model_copy(update=seat | {"price": price})
    if unnamed:
        raise InputError(unnamed_message(study, unnamed))
    return replace(chosen, judges=judges, system_families=study.entry(votes.task.name).system_families)


def write_panel(path: Path, panel: TaskPanel) -> tuple[str, list[str]]:
    """Returns what was done, and warnings. A file that someone wrote is kept: it may be the only list of the judges."""
    done, warnings = f"Wrote the chosen panel to {path}.", []
    if path.exists() and (old := path.read_bytes()) != _signed(old.decode(errors="replace").partition("\n")[2]):
        copies = (path.with_stem(f"{path.stem}.before-select-{number}") for number in count(1))
        copy = next(each for each in copies if not each.exists())
        replace_file(copy, old)
        done += f" The file that was there is now {copy}."
    replace_file(path, _content(panel))
    if unreachable := [label for label, judge in panel.judges.items() if UNKNOWN in judge.base_url]:
        warnings.append(
            f"The records of {some(unreachable)} were imported, so {path} does not say where they run. It cannot be "
            f"used until it does. Fill in each `base_url` there, or pass a panel file that has them with "
            f"{option('panel')}."
        )
    return done, warnings


def _signed(text: str) -> bytes:
    """Under a first line that shows whether it has been edited since."""
    return f"# Written by `judges select` ({digest(text)[:8]}).\n{text}".encode()


def _content(panel: TaskPanel) -> bytes:
    content: dict[str, Any] = {"aggregate": panel.aggregate}
    if panel.dispute_gap is not None:
        content |= {"arbiter": "disputes", "dispute_gap": float(panel.dispute_gap)}
    if panel.system_families:
        content["system_families"] = dict(panel.system_families)
    content["panel"] = []
    for label, judge in panel.judges.items():
        named = judge if label == judge.model else judge.model_copy(update={"name": label})
        worked_out = {"variables_digest", "unlearnt", *(["revision"] if judge.is_learned else [])}
        content["panel"].append(named.public().model_dump(mode="json", exclude_defaults=True, exclude=worked_out))
    return _signed(f"# {_NO_KEY}\n" + yaml.safe_dump(content, sort_keys=False, allow_unicode=True))
