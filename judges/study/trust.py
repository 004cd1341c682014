"""Which of a study's judges this user has named. No other is called.

Anyone can write a manifest, so the list lies outside the study, in the user's own state folder. It holds only digests.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from judges.common.errors import log
from judges.common.options import option
from judges.spec.config import FROM_FILE, explain
from judges.spec.judge import PROMPTS, Judge
from judges.spec.secrets import VARIABLE
from judges.study import layout
from judges.study.disk import state_folder
from judges.study.store import Store

_REACHING = ("model", "provider", "base_url", "api_key", "extra_body")
_BEGUN_HERE = "begun-here"


def _reach(judge: Judge) -> str:
    """The settings that decide what a judge contacts or loads, and which variables it reads."""
    settings: dict[str, Any] = judge.public().model_dump(mode="json", exclude_defaults=True, exclude=set(PROMPTS))
    return json.dumps({key: each for key, each in settings.items() if key in _REACHING or VARIABLE.search(str(each))})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _folder(store: Store) -> Path:
    return state_folder() / "named" / _digest(ascii(store.manifest.id))


def _is_noted(store: Store, name: str) -> bool:
    """A list that lies inside the study may have come with it. One that cannot be read holds nothing."""
    folder = _folder(store)
    return os.access(folder / name, os.F_OK) and not folder.resolve().is_relative_to(store.root.resolve())


def is_own(store: Store) -> bool:
    """Whether this user named its first judges."""
    return _is_noted(store, _BEGUN_HERE)


def was_named(store: Store, judge: Judge) -> bool:
    return _is_noted(store, _digest(_reach(judge)))


def note_named(store: Store, judges: Iterable[Judge]) -> None:
    """Let later commands call these judges again. The study's next update stores its id."""
    store.manifest.id = store.manifest.id or uuid.uuid4().hex
    names = [_digest(_reach(judge)) for judge in judges if not judge.withheld]
    if all(member.imported for _, member in store.manifest.everyone()):
        names.append(_BEGUN_HERE)
    folder = _folder(store)
    try:
        for name in names:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()
    except OSError as error:
        log.info("Later commands will need their judges named: cannot write to %s (%s).", folder, error.strerror)


def is_manifest_of(store: Store, panel: object) -> bool:
    """A user names the judges that a study lists by giving its manifest as the panel."""
    return isinstance(panel, str | Path) and Path(panel).resolve() == (store.root / layout.MANIFEST).resolve()


def unnamed_message(store: Store, judges: Iterable[Judge]) -> str:
    listed = "; ".join(map(_reach, judges))
    variables = ", and the value of each variable above," if VARIABLE.search(listed) else ""
    return (
        f"{store.root} lists judges that you have not named for it on this machine, so they are not used: {listed}. "
        f"Calling them sends the items and your key{variables} to these models and addresses. "
        f"If you trust them, repeat the command with {option('panel', str(store.root / layout.MANIFEST))}. "
        f"Or name judges of your own with {option('judge')} or {option('panel')}."
    )


def stored_judges(store: Store, stored: Mapping[str, Judge], named: bool) -> dict[str, Judge]:
    """A manifest's judges, ready to be called or else withheld. With `named`, the user has just named them all."""
    unnamed = {label: judge for label, judge in stored.items() if not named and not was_named(store, judge)}
    why = unnamed_message(store, unnamed.values())
    return {
        label: judge.withhold(why) if label in unnamed else _filled_in(label, judge) for label, judge in stored.items()
    }


def _filled_in(label: str, judge: Judge) -> Judge:
    try:
        return Judge.model_validate(judge.public().model_dump(), context=FROM_FILE)
    except ValidationError as error:
        fault = explain(error)[1]
    fix = f"Or name the judges again, with {option('judge')} or {option('panel')}."
    return judge.withhold(f"The study's judge {label} cannot be called as it is stored: {fault}. {fix}")
