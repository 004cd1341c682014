"""A file of score records as columns, with a row per record."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from judges.spec.answers.base import Marked
from judges.spec.record import ScoreRecord
from judges.spec.task import Task
from judges.spec.verdict import unnest
from judges.stats.arrays import Floats, Ints
from judges.study.disk import read_lines, read_objects
from judges.study.index import Index, content_key
from judges.study.published import published_rows

USAGE = ("input_tokens", "output_tokens", "latency_ms")


class State(IntEnum):
    VALID = 0
    ERROR = 1  # a published record of a failed call
    OFF_THE_SCALE = 2


@dataclass(frozen=True)
class ScoreFile:
    """A gap is NaN, and so is all of a record that is not valid."""

    ids: list[str]
    fingerprints: list[str | None]
    states: Ints
    scores: Floats
    expected: Floats
    usage: Floats  # columns as in USAGE
    spans: dict[str, list[list[Marked] | None]]  # by dimension


def numbers(task: Task, scores: Any) -> list[float]:
    """Stored scores as a row of an array. Raises ValueError for a score that the task does not allow."""
    row = []
    for name, dimension in task.dimensions.items():
        value = unnest(scores.get(name)) if isinstance(scores, dict) else None
        row.append(np.nan if value is None else dimension.to_number(dimension.check(value, whole=False)))
    return row


def score_rows(path: Path, imported: bool) -> Iterator[dict[str, Any]]:
    return published_rows(path) if imported and path.exists() else read_objects(path)


def score_file(index: Index, root: Path, file: str, task: Task, imported: bool) -> ScoreFile:
    """From the index, or else from the file."""
    key = content_key([root / file])
    read_as = f"{task.model_dump_json(include={'dimensions'})} {imported}"  # what the scores are checked against
    entry = index.read(file, key)
    if not entry or entry["read_as"] != read_as:
        values, figures = _read(root / file, task, imported)
        values["read_as"] = read_as
        index.write(file, key, values, figures)
        entry = values | {"figures": figures}
    width = len(task.dimensions)
    table = np.frombuffer(entry["figures"]).reshape(-1, 2 * width + len(USAGE))
    scores, expected, usage = np.split(table, [width, 2 * width], axis=1)
    states = np.array(entry["states"], np.intp)
    return ScoreFile(entry["ids"], entry["fingerprints"], states, scores, expected, usage, entry["spans"])


def _read(path: Path, task: Task, imported: bool) -> tuple[dict[str, Any], bytes]:
    """The file as an entry of the index. `StoredCalls` reads that too, and needs to know if a line is torn."""
    ids, fingerprints, states, figures = [], [], [], array("d")
    spans: dict[str, list[list[Marked] | None]] = {name: [] for name in task.with_spans}
    for record in map(ScoreRecord.model_validate, score_rows(path, imported)):
        state, row = _figures(task, record)
        ids.append(record.item_id)
        fingerprints.append(record.fingerprint)
        states.append(state)
        figures.extend(row or [np.nan] * (2 * len(task.dimensions) + len(USAGE)))
        for name, marked in spans.items():
            errors = unnest((record.scores or {}).get(name))
            marked.append(errors if isinstance(errors, list) else None)
    is_whole = len(ids) == sum(1 for _ in read_lines(path))
    values = {"ids": ids, "fingerprints": fingerprints, "states": states, "spans": spans, "is_whole": is_whole}
    return values, figures.tobytes()


def _figures(task: Task, record: ScoreRecord) -> tuple[State, list[float] | None]:
    """A valid record's scores, then its expected scores, then its usage."""
    if record.error or not record.scores:
        return State.ERROR, None
    try:
        scores = numbers(task, record.scores)
        expected = numbers(task, record.expected_scores) if record.expected_scores else [np.nan] * len(scores)
    except ValueError:
        return State.OFF_THE_SCALE, None
    if record.expected_scores:
        for column in map(list(task.dimensions).index, task.with_spans):  # by the weights as they are now
            expected[column] = scores[column]
    usage = [record.input_tokens, record.output_tokens, record.latency_ms]
    return State.VALID, [*scores, *expected, *(np.nan if used is None else used for used in usage)]
