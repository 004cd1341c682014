"""The answers that a study holds for an exam."""

from collections.abc import Mapping, Sequence

from judges.exams.questions import LETTERS, Question
from judges.exams.sitting import STANDARD
from judges.spec.record import ExamRecord
from judges.study import layout
from judges.study.disk import read_objects
from judges.study.folder import Study

Records = dict[str, ExamRecord]  # by question id
Answers = dict[str, int | None]  # the option chosen, by question id; None for a reply that gives none


def exam_records(study: Study, benchmark: str, setup: str, label: str, questions: Sequence[Question]) -> Records:
    """The records that are about the questions as they are now."""
    content = {question.id: question.content for question in questions}
    records = {}
    for fields in read_objects(study.root / layout.exam_records(benchmark, setup, study.stem(label))):
        record = ExamRecord.model_validate(fields)
        if content.get(record.item_id) == record.question:
            records[record.item_id] = record
    return records


def standard_records(study: Study, benchmark: str, questions: Sequence[Question]) -> dict[str, Records]:
    """Each judge's records in the standard set-up."""
    labels = study.manifest.exams[benchmark].judges
    return {label: exam_records(study, benchmark, STANDARD, label, questions) for label in labels}


def chosen_options(records: Mapping[str, ExamRecord]) -> Answers:
    return {key: LETTERS.index(record.answer) if record.answer else None for key, record in records.items()}
