"""`judges show`."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from judges.api.inputs import TaskLike, open_study, open_task
from judges.api.result import Result
from judges.auditing.log import current_marks
from judges.exams.questions import BENCHMARKS, LETTERS, stored_questions
from judges.exams.records import TakenExam
from judges.items.frames import PathLike
from judges.pairs.comparison import verdicts_frame
from judges.pairs.preferences import current_verdicts
from judges.spec.errors import InputError, some
from judges.spec.record import Record
from judges.spec.verdict import answer_text
from judges.study import layout
from judges.study.folder import Study
from judges.study.layout import STANDARD
from judges.study.manifest import PairsEntry
from judges.study.ratings import current_records
from judges.study.records import RecordFile, as_asked, read_records

_ATTEMPTS: dict[str, Any] = {
    "judge": str,
    "setup": str,
    "messages": pl.List(pl.Struct({"role": pl.String, "content": pl.String})),
    "reply": str,
    "reasoning": str,
    "finish": str,
    "fault": str,
    "served_model": str,
    "timestamp": str,
}
_SCORES = {"judge": str, "dimension": str, "score": str, "expected": float, "reason": str}
_ANSWERS = {"judge": str, "setup": str, "answer": str, "right": bool}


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
    attempts: list[dict[str, Any]] = []
    scores = []
    for label, member in entry.judges.items():
        attempts += _attempts(study.file(member.files[0]), key, label, STANDARD)
        current = current_marks(study, items, label)
        for audit in member.audits:
            file = study.file(layout.audit_records(name, audit, study.stem(label)))
            attempts += (each for each in _attempts(file, key, label, audit) if each["fingerprint"] in current)
        task = entry.task.as_rated(member.scale, member.whole_item)
        for record in current_records(study, member, items):
            if record.item_id != key:
                continue
            verdict = record.verdict(task)
            for dimension, answer in verdict.answers.items():
                if answer is not None:
                    expected = (verdict.expected or {}).get(dimension)
                    scores.append((label, dimension, answer_text(answer), expected, verdict.reasons.get(dimension)))
    verdicts = {}
    for label, member in (entry.pairs or PairsEntry()).judges.items():
        verdicts[label] = [each for each in current_verdicts(study, member, items) if key in (each.first, each.second)]
        marks = {(each.item_id, as_asked(each.fingerprint)) for each in verdicts[label]}
        for attempt in study.file(member.files[0]).replies():
            if (attempt["item_id"], attempt["fingerprint"]) in marks:
                attempts.append({"judge": label, "setup": attempt["item_id"], **attempt})
    return {
        "item": pl.DataFrame([items.fields(key)]),
        "attempts": pl.DataFrame(attempts, _ATTEMPTS),
        "scores": pl.DataFrame(scores, _SCORES, orient="row"),
        "verdicts": verdicts_frame(verdicts),
    }


def _question(study: Study, benchmark: str, wanted: str) -> dict[str, pl.DataFrame]:
    questions = {question.id: question for question in stored_questions(study, benchmark)}
    question = questions[_find(wanted, questions, study)]
    key = LETTERS[question.key]
    attempts: list[dict[str, Any]] = []
    scores = []
    exam = TakenExam(study, benchmark, only=[question])
    for label, member in exam.members.items():
        for setup in (STANDARD, *member.audits):
            attempts += _attempts(exam.file(label, setup), question.id, label, setup)
            for record in exam.records(label, setup).values():
                scores.append((label, setup, record.answer or None, record.answer == key))
                if member.imported:  # there was no attempt here, only the recorded reply
                    attempts.append({"judge": label, "setup": setup, "messages": [], "reply": record.reply})
    options = dict(zip(LETTERS, question.options, strict=False))
    return {
        "item": pl.DataFrame([{"item_id": question.id, "question": question.text, **options, "key": key}]),
        "attempts": pl.DataFrame(attempts, _ATTEMPTS),
        "scores": pl.DataFrame(scores, _ANSWERS, orient="row"),
    }
