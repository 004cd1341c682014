"""`judges show`."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from judges.analysis.exams.records import exam_records
from judges.api.inputs import TaskLike, open_study, open_task
from judges.api.result import Result
from judges.exams.asking import BENCHMARKS, STANDARD
from judges.exams.questions import LETTERS, stored_questions
from judges.reading.frames import PathLike
from judges.spec.errors import InputError, some
from judges.spec.record import Record
from judges.spec.verdict import reasons_in, unnest
from judges.study import layout
from judges.study.folder import Study
from judges.study.ratings import current_records
from judges.study.records import RecordFile, as_asked, read_records

_ATTEMPTS: dict[str, Any] = {
    **{"judge": str, "setup": str, "messages": pl.List(pl.Struct({"role": pl.String, "content": pl.String}))},
    **dict.fromkeys(("reply", "reasoning", "finish", "fault", "served_model", "timestamp"), str),
}


def show(task: TaskLike, item_id: str, *, study: PathLike | None = None) -> Result:
    """One item or question: the frames `item`, `attempts` (the exact messages and replies) and `scores`.

    `task` may be a benchmark. The start of an id will do, where only one id starts so.
    """
    if str(task) in BENCHMARKS:
        folder = open_study(study, str(task))
        return Result(folder.root, _question(folder, str(task), item_id))
    folder, spec = open_task(task, study)
    return Result(folder.root, _item(folder, spec.name, item_id))


def _find(wanted: str, ids: Iterable[str], study: Study) -> str:
    ids = list(ids)
    starting = [item_id for item_id in ids if item_id.startswith(wanted)]
    if wanted in starting or len(starting) == 1:
        return min(starting, key=len)
    if starting:
        raise InputError(f"Several ids start with '{wanted}': {some(starting, 3)}. Give more of it.")
    raise InputError(f"{study.root} has no such item '{wanted}'. Its ids: {some(ids, 3) or 'none'}.")


def _attempts(file: RecordFile, key: str, label: str, setup: str) -> Iterator[dict[str, Any]]:
    """The attempts at the request that the record answers or, with no record, at the last one that was made."""
    attempts = [attempt for attempt in file.replies() if attempt["item_id"] == key]
    record = next((record for record in read_records(file.path, Record) if record.item_id == key), None)
    if not attempts:
        return
    latest = as_asked(record.fingerprint) if record else attempts[-1]["fingerprint"]
    for attempt in attempts:
        if attempt["fingerprint"] == latest:
            yield {"judge": label, "setup": setup, **attempt}


def _item(study: Study, name: str, wanted: str) -> dict[str, pl.DataFrame]:
    entry = study.entry(name)
    items = study.items(entry.task)
    key = _find(entry.reviews.codes.get(wanted, wanted), items or (), study)
    assert items
    attempts, scores = [], []
    for label, seat in entry.judges.items():
        files = {STANDARD: seat.files[0]} | {
            a: str(layout.audit_records(name, a, study.stem(label))) for a in seat.audits
        }
        attempts += [
            attempt for setup, path in files.items() for attempt in _attempts(study.file(path), key, label, setup)
        ]
        for record in (r for r in current_records(study, seat, items) if r.item_id == key and r.scores):
            reasons, expected = reasons_in(entry.task, record.scores or {}), record.expected_scores or {}
            for dimension in entry.task.dimensions:
                if (score := unnest((record.scores or {}).get(dimension))) is not None:
                    scores.append((label, dimension, str(score), expected.get(dimension), reasons.get(dimension)))
    return {
        "item": pl.DataFrame([items.fields(key)]),
        "attempts": pl.DataFrame(attempts, _ATTEMPTS),
        "scores": pl.DataFrame(
            scores, {"judge": str, "dimension": str, "score": str, "expected": float, "reason": str}, orient="row"
        ),
    }


def _question(study: Study, benchmark: str, wanted: str) -> dict[str, pl.DataFrame]:
    questions = {question.id: question for question in stored_questions(study, benchmark)}
    question = questions[_find(wanted, questions, study)]
    attempts, scores = list[dict[str, Any]](), []
    for label, seat in study.manifest.exams[benchmark].judges.items():
        for setup in (STANDARD, *seat.audits):
            file = study.file(layout.exam_records(benchmark, setup, study.stem(label)))
            attempts += _attempts(file, question.id, label, setup)
            for record in exam_records(study, benchmark, setup, label, [question]).values():
                scores.append((label, setup, record.answer or None, record.answer == LETTERS[question.key]))
                if seat.imported:
                    attempts.append({"judge": label, "setup": setup, "messages": [], "reply": record.reply})
    options = {LETTERS[n]: option for n, option in enumerate(question.options)}
    return {
        "item": pl.DataFrame(
            [{"item_id": question.id, "question": question.text, **options, "key": LETTERS[question.key]}]
        ),
        "attempts": pl.DataFrame(attempts, _ATTEMPTS),
        "scores": pl.DataFrame(scores, {"judge": str, "setup": str, "answer": str, "right": bool}, orient="row"),
    }
