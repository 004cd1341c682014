"""The two ways in which an exam changes a study: judges sit it, or answers that were recorded elsewhere come in."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import PurePosixPath

from judges.exams.asking import Exam
from judges.exams.predictions import RECORDED, read_predictions
from judges.exams.questions import Question, questions_file
from judges.items.columns import Reading
from judges.items.frames import Rows, path_digest
from judges.spec.judge import Judge
from judges.spec.record import ExamRecord, now
from judges.study import layout
from judges.study.disk import read_lines
from judges.study.driver import CallOptions, Work
from judges.study.layout import STANDARD
from judges.study.manifest import ExamEntry, Member
from judges.study.page import remove_page
from judges.study.recording import Batch
from judges.study.store import Store
from judges.study.superseding import reconcile, set_aside
from judges.study.transaction import Transaction


class ExamRun(Work):
    def __init__(
        self,
        store: Store,
        judges: Mapping[str, Judge],
        options: CallOptions,
        exam: Exam,
        asked: Sequence[Question],
        repeated: Sequence[Question],
    ) -> None:
        """The questions `repeated` are asked in every set-up."""
        super().__init__(store, judges, options)
        self._exam, self._asked, self._repeated = exam, asked, repeated
        self._calls = {
            label: exam.calls_by_setup(store, label, judge, repeated, options.fresh) for label, judge in judges.items()
        }

    def possible_calls(self) -> Batch:
        return [
            (stored, [question.id for question in (self._asked if setup == STANDARD else self._repeated)])
            for by_setup in self._calls.values()
            for setup, stored in by_setup.items()
        ]

    def stages(self) -> Iterator[Batch]:
        fresh = self.options.fresh
        with _updating(self.store, self._exam) as (files, members):
            for label, by_setup in self._calls.items():
                for stored in by_setup.values():
                    reconcile(files, stored, fresh)
                judge, request = self.judges[label], by_setup[STANDARD].requests.digest
                setups = [setup for setup in by_setup if setup != STANDARD]
                if not setups and not fresh and label in members and members[label].request == request:
                    setups = members[label].audits
                notes = list(self._exam.departures(judge))
                members[label] = Member(judge=judge.public(), files=[], request=request, audits=setups, notes=notes)
        yield self.possible_calls()


def add_predictions(study: Store, exam: Exam, asked: Sequence[Question], rows: Rows, reading: Reading) -> None:
    """Store the recorded answers to the questions `asked`. What they replace moves aside."""
    source = path_digest(rows)
    earlier = study.manifest.exams.get(exam.benchmark, ExamEntry()).judges
    from_elsewhere = [label for label, member in earlier.items() if member.source != source]
    recorded = read_predictions(rows, exam, asked, reading, from_elsewhere)
    with _updating(study, exam) as (files, members):
        for label, records in recorded.items():
            path = layout.exam_records(exam.benchmark, STANDARD, study.stem(label))
            _replace(files, path, records, {"judge_model": label, "task": exam.benchmark, "timestamp": now()})
            judge = Judge.named(label, "primary")
            members[label] = Member(judge=judge, files=[str(path)], notes=[RECORDED], source=source)


def _replace(files: Transaction, path: PurePosixPath, records: Sequence[ExamRecord], about: Mapping[str, str]) -> None:
    """Only recorded answers to other questions stay."""
    ids = {record.item_id for record in records}
    set_aside(files, path, lambda record: record.fingerprint is None and record.item_id not in ids)
    lines = (record.model_copy(update=about).line() for record in records)
    files.write(path, chain(read_lines(files.current(path)), lines))


@contextmanager
def _updating(study: Store, exam: Exam) -> Iterator[tuple[Transaction, dict[str, Member]]]:
    """One update, which stores the exam's questions. It gives the files and the exam's judges, to be changed."""
    with study.changing_manifest() as files:
        remove_page(files)
        files.write(layout.questions(exam.benchmark), questions_file(exam.question_set.questions))
        yield files, study.manifest.exams.setdefault(exam.benchmark, ExamEntry()).judges
