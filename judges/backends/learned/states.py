"""The reader of a model's hidden states, and the features that it has kept. Only a text with none loads PyTorch."""

from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from judges.backends.faults import Fault, Permanent
from judges.backends.hub import model_folder, weights_identity
from judges.backends.learned.backend import ITEMS_AT_ONCE
from judges.backends.learned.reader import Features, Reader, Reading, Texts
from judges.common.errors import log
from judges.common.text import digest
from judges.items.items import texts_digest
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.learned import ReaderSpec
from judges.spec.prompt import Prompt
from judges.spec.task import Task

if TYPE_CHECKING:
    from judges.backends.local.states import States

_IN_MEMORY = 1024  # items, so that `compare` reads a text once for all its pairs

Halves = NDArray[np.float16]


def reader_folder(model: str, revision: str | None = None) -> Path:
    return model_folder(Judge(model=f"local/{model}", precision="int8"), revision)


class KeptFeatures:
    """A file for each item, in the user's cache folder. It may be removed at any time."""

    def __init__(self, spec: ReaderSpec, task: Task) -> None:
        reader = spec.model_dump_json(include={"revision", "layers", "under_rubric"})
        read_as = digest(reader, Prompt(task, reasons=False).signature, task.judged)
        self.folder = user_cache_path("judge-panel", appauthor=False) / "features" / read_as

    def get(self, key: str) -> Halves | None:
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(self.folder / f"{key}.npy", allow_pickle=False))
        return None

    def put(self, key: str, features: Halves) -> None:
        """A file that a kill has cut short cannot be loaded, so its item is read again."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            np.save(self.folder / f"{key}.npy", features, allow_pickle=False)
        except OSError as error:
            log.warning("Features cannot be kept in %s (%s), so they will be read again.", self.folder, error.strerror)


class StateReader(Reader):
    at_once = ITEMS_AT_ONCE

    def __init__(self, spec: ReaderSpec, task: Task, keeps: bool) -> None:
        self._spec, self._task, self._keeps = spec, task, keeps
        self._kept = KeptFeatures(spec, task)
        self._recent: OrderedDict[str, Halves] = OrderedDict()

    @cached_property
    def _states(self) -> "States":
        from judges.backends.local.states import load_states

        model, revision = str(self._spec.model), self._spec.revision
        folder = reader_folder(model, revision)
        if weights_identity(model, folder) != revision:
            said = f"its reader {model} has changed since the judge was learnt."
            raise Permanent(Cause.MODEL, f"{said} Restore that model, or learn the judge again.")
        return load_states(folder, self._spec.layers or 1, self._task, bool(self._spec.under_rubric))

    def read(self, waiting: Sequence[Texts]) -> Reading:
        keys = {texts: texts_digest(self._task, texts.fields) for texts in waiting}
        known = {texts: None if texts.afresh else self._known(key) for texts, key in keys.items()}
        done = {texts: features for texts, features in known.items() if features is not None}
        faults = {}
        if not done:
            for texts, outcome in self._states.read(waiting).items():
                if isinstance(outcome, Fault):
                    faults[texts] = outcome
                else:
                    done[texts] = outcome
                    self._note(keys[texts], outcome)
        return Reading(list(done), Features.of_measures(list(done.values())), faults)

    def _known(self, key: str) -> Halves | None:
        return self._recent[key] if key in self._recent else self._kept.get(key)

    def _note(self, key: str, features: Halves) -> None:
        self._recent[key] = features
        if len(self._recent) > _IN_MEMORY:
            self._recent.popitem(last=False)
        if self._keeps:
            self._kept.put(key, features)
