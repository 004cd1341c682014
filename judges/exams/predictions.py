"""Answers recorded elsewhere, joined to the questions and stored as records."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from judges.exams.questions import FIELDS, LETTERS, Question, content_digest, data_files, options_in
from judges.exams.sitting import STANDARD, Sitting, answer_fields
from judges.reading.columns import Reading, Table, open_table
from judges.reading.rows import Row
from judges.spec.errors import InputError, count, log, refuse_or_skip, some
from judges.spec.judge import Judge
from judges.spec.text import well_formed
from judges.study import layout
from judges.study.disk import read_objects, replace_file
from judges.study.folder import Study
from judges.study.manifest import Member
from judges.study.records import now

RECORDED = "recorded elsewhere"

# A reply in full outranks a letter that someone else's scorer took from it, which may be a guess.
_FIELDS = FIELDS | {
    "reply": ["reply", "generated_text", "model_outputs", "response", "output", "prediction", "pred"],
    "judge_model": ["judge_model", "model"],
}
_NOT_MODELS = {"answer_index", "src", "source", "potential_reason", "id", "index"}


def _replies(table: Table, row: Row) -> Iterator[tuple[str, Any]]:
    """Each model's reply in a row: one in a `reply` column, or a column per model."""
    if "reply" in table.columns:
        name = table.label(row, "judge_model") or re.sub(
            r"^(replies|predictions|model_outputs)_", "", Path(table.source).stem
        )
        yield name, table.cell(row, "reply")
    else:
        skipped, spelled = {*table.columns.values(), *_NOT_MODELS}, row.spelled()
        yield from ((spelled[name], cell) for name, cell in row.cells.items() if name not in skipped)


def read_predictions(
    source: Path, sitting: Sitting, questions: list[Question], reading: Reading
) -> dict[str, dict[str, dict[str, Any]]]:
    """The record fields of each model, by question id."""
    by_id = {question.id: [question] for question in questions}
    by_content: dict[str, list[Question]] = {}
    for question in questions:
        by_content.setdefault(question.content, []).append(question)
    found: dict[str, dict[str, dict[str, Any]]] = {}
    strangers = 0
    for path in data_files(source):
        table, problems = open_table(path, _FIELDS, reading, also=list(FIELDS)), []
        by_text = {"question", "choices"} <= table.columns.keys()
        if not by_text:
            table.require("question_id")
        for row in table.rows:
            try:
                if row.fault:
                    raise ValueError(row.fault)
                if by_text:
                    matches = by_content.get(
                        content_digest(str(table.cell(row, "question")), options_in(table.cell(row, "choices"))), []
                    )
                else:
                    matches = by_id.get(table.label(row, "question_id"), [])
                strangers += not matches
                for model, reply in _replies(table, row) if matches else ():
                    answers, text = found.setdefault(model, {}), well_formed(str(reply or ""))
                    if re.fullmatch(r"\s*\d\s*", text):
                        raise ValueError(
                            f"{model} answers '{text.strip()}'; write letters ({LETTERS[:4]}...), since counting may"
                            " start at 0 or 1"
                        )
                    if not by_text and matches[0].id in answers:
                        raise ValueError(f"{model} answers question {matches[0].id} twice")
                    for question in matches:
                        answers.setdefault(question.id, answer_fields(question, text, sitting.reasons))
            except ValueError as error:
                problems.append(f"{row.place}: {error}")
        refuse_or_skip(path, problems, "row", reading.skip_invalid, "leave those rows out")
    if remarks := [model for model, answers in found.items() if not any(a["answer"] for a in answers.values())]:
        log.warning("%s: %s never names an option, so it is not taken for a model.", source, some(remarks))
        found = {model: answers for model, answers in found.items() if model not in remarks}
    if not found:
        raise InputError(
            f"No answer in {source} matches a question. Give `question_id`, or `question` and `choices`, and the"
            " replies."
        )
    if strangers:
        log.info("%s in %s are for other questions, and are passed over.", count(strangers, "row"), source)
    return found


def store_predictions(study: Study, benchmark: str, label: str, answers: dict[str, dict[str, Any]]) -> Member:
    """Add recorded answers. What they replace moves aside."""
    path = layout.exam_records(benchmark, STANDARD, study.stem(label))
    study.file(path).set_aside(
        lambda record: record.get("fingerprint") is None and record.get("item_id") not in answers
    )
    unknown = dict.fromkeys(("input_tokens", "output_tokens", "latency_ms"))
    records = list(read_objects(study.root / path)) + [
        {
            "item_id": key,
            "judge_model": label,
            "task": benchmark,
            **fields,
            **unknown,
            "timestamp": now(),
            "error": None,
            "fingerprint": None,
        }
        for key, fields in answers.items()
    ]
    replace_file(study.root / path, (orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records))
    return Member(judge=Judge.named(label, "primary"), files=[str(path)], notes=[RECORDED])
