"""Having a reader read the examples and their copies."""

import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import islice

import numpy as np

from judges.backends.faults import Fault
from judges.backends.learned.reader import Features, Reader, Texts
from judges.common.errors import log
from judges.engine.progress import LOG_SECONDS
from judges.spec.task import Task


def read_all(
    reader: Reader, task: Task, items: Sequence[Mapping[str, str]], says_progress: bool = True
) -> tuple[Features | None, dict[int, Fault]]:
    """The features of the items that can be read, in their order, and by place the faults of the others."""
    place_of = {Texts(fields): place for place, fields in enumerate(items)}
    # Texts that begin alike are read together, since a model then reads their common start once.
    unread = iter(sorted(place_of, key=lambda texts: [texts.fields.get(block.field, "") for block in task.blocks]))
    waiting: list[Texts] = []
    parts: list[Features] = []
    places: list[int] = []
    faults: dict[int, Fault] = {}
    progress = _Progress(len(items))
    while waiting := waiting + list(islice(unread, reader.at_once - len(waiting))):
        reading = reader.read(waiting)
        if reading.texts:
            parts.append(reading.features)
            places += [place_of[texts] for texts in reading.texts]
        faults |= {place_of[texts]: fault for texts, fault in reading.faults.items()}
        ended = {*reading.texts, *reading.faults}
        waiting = [texts for texts in waiting if texts not in ended]
        if says_progress:
            progress.note(len(places) + len(faults))
    return (Features.stacked(parts).of_rows(np.argsort(places)) if parts else None), faults


class _Progress:
    def __init__(self, total: int) -> None:
        self._total = total
        self._said_at = time.monotonic()
        self._done = 0

    def note(self, done: int) -> None:
        """The pace is that since the last line, because kept features take no time."""
        now = time.monotonic()
        if now - self._said_at >= LOG_SECONDS and self._done < done < self._total:
            left = timedelta(seconds=round((self._total - done) * (now - self._said_at) / (done - self._done)))
            pace = f", {left} left" if self._done else ""
            log.info("Read %s of %s texts%s. What is read is kept.", f"{done:,}", f"{self._total:,}", pace)
            self._said_at, self._done = now, done
