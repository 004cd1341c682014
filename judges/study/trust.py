"""Which of a study's judges this user has named. No other is called.

Anyone can write a manifest, so the list lies outside the study, in the user's own state folder. It holds only digests.
"""

import hashlib
import json
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from platformdirs import user_state_path
from pydantic import ValidationError

from judges.spec.config import FROM_FILE, explain
from judges.spec.errors import log
from judges.spec.judge import PROMPTS, Judge
from judges.spec.options import option
from judges.spec.secrets import VARIABLE
from judges.study import layout
from judges.study.folder import Study

_REACHING = ("model", "provider", "base_url", "api_key", "extra_body")


def _reach(judge: Judge) -> str:
    """The settings that decide what a judge contacts or loads, and which variables it reads."""
    settings: dict[str, Any] = judge.public().model_dump(mode="json", exclude_defaults=True, exclude=set(PROMPTS))
    return json.dumps({key: each for key, each in settings.items() if key in _REACHING or VARIABLE.search(str(each))})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _folder(study: Study) -> Path:
    return user_state_path("judge-panel", appauthor=False) / "named" / _digest(ascii(study.manifest.id))


def is_own(study: Study) -> bool:
    """Whether the user has named any judge for it. A list that lies inside the study may have come with it."""
    folder = _folder(study)
    return folder.is_dir() and not folder.resolve().is_relative_to(study.root.resolve())


def was_named(study: Study, judge: Judge) -> bool:
    return is_own(study) and (_folder(study) / _digest(_reach(judge))).exists()


def note_named(study: Study, judges: Iterable[Judge]) -> None:
    """Let later commands call these judges again. The study's next update stores its id."""
    study.manifest.id = study.manifest.id or uuid.uuid4().hex
    try:
        for judge in judges:
            if not judge.withheld:
                _folder(study).mkdir(parents=True, exist_ok=True)
                (_folder(study) / _digest(_reach(judge))).touch()
    except OSError as error:
        log.info(
            "Later commands will need their judges named: cannot write to %s (%s).", _folder(study), error.strerror
        )


def is_manifest_of(study: Study, panel: object) -> bool:
    """A user names the judges that a study lists by giving its manifest as the panel."""
    return isinstance(panel, str | Path) and Path(panel).resolve() == (study.root / layout.MANIFEST).resolve()


def unnamed_message(study: Study, judges: Iterable[Judge]) -> str:
    listed = "; ".join(map(_reach, judges))
    return (
        f"{study.root} lists judges that you have not named for it on this machine, so they are not used: {listed}. "
        "Calling them sends the items, your key and each ${VARIABLE} above to these models and addresses. "
        f"If you trust them, repeat the command with {option('panel', str(study.root / layout.MANIFEST))}. "
        f"Or name judges of your own with {option('judge')} or {option('panel')}."
    )


def stored_judges(study: Study, stored: Mapping[str, Judge], named: bool) -> dict[str, Judge]:
    """A manifest's judges, ready to be called or else withheld. With `named`, the user has just named them all."""
    unnamed = {label: judge for label, judge in stored.items() if not named and not was_named(study, judge)}
    why = unnamed_message(study, unnamed.values())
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
