"""The answers that a study holds for an exam."""

from collections.abc import Mapping, Sequence

from judges.exams.asking import ROBUSTNESS, STANDARD, exam_record
from judges.exams.cut_replies import cut_calls
from judges.exams.questions import LETTERS, Question
from judges.spec.record import ExamRecord
from judges.study import layout
from judges.study.disk import read_objects
from judges.study.folder import Study
from judges.study.records import as_asked, fingerprint

ROTATIONS = {STANDARD: 0} | {setup.name: setup.rotation for setup in ROBUSTNESS if setup.rotation}

Records = dict[str, ExamRecord]  # by question id
Answers = dict[str, int | None]  # the option chosen, by question id; None for a reply that gives none


def exam_records(study: Study, benchmark: str, setup: str, label: str, questions: Sequence[Question]) -> Records:
    """The records that are about the questions as they are now, less those of replies that were cut short."""
    by_id = {question.id: question for question in questions}
    cut = cut_calls(study, benchmark, setup, label)
    records = {}
    for fields in read_objects(study.root / layout.exam_records(benchmark, setup, study.stem(label))):
        record = ExamRecord.model_validate(fields)
        if (record.item_id, as_asked(record.fingerprint)) in cut:
            continue
        if record.item_id in by_id and by_id[record.item_id].content == record.question:
            records[record.item_id] = read_again(record, by_id[record.item_id], benchmark, setup)
    return records


def read_again(record: ExamRecord, question: Question, benchmark: str, setup: str) -> ExamRecord:
    """Answers are read from the stored replies, so a better rule applies to old records with no new call."""
    # A record does not say whether reasoning was asked for, but a leading letter was accepted only if it was not.
    was_leading = record.shown_answer != "" and record.reply.lstrip(" \n(*")[:1].upper() == record.shown_answer
    reasons = benchmark == "mmlu-pro" and not was_leading
    again = exam_record(question, record.reply, reasons, ROTATIONS.get(setup, 0))
    return record.model_copy(update={"answer": again.answer, "shown_answer": again.shown_answer})


def standard_records(study: Study, benchmark: str, questions: Sequence[Question]) -> dict[str, Records]:
    """Each judge's records in the standard set-up."""
    labels = study.manifest.exams[benchmark].judges
    return {label: exam_records(study, benchmark, STANDARD, label, questions) for label in labels}


def left_cut(study: Study, benchmark: str, label: str, records: Records) -> set[str]:
    """The questions that a judge has no record for because its reply, under its present settings, was cut short."""
    request = study.manifest.exams[benchmark].judges[label].request
    calls = cut_calls(study, benchmark, STANDARD, label)
    return {key for key, mark in calls if key not in records and mark.startswith(fingerprint(request, ""))}


def chosen_options(records: Mapping[str, ExamRecord]) -> Answers:
    return {key: LETTERS.index(record.answer) if record.answer else None for key, record in records.items()}
