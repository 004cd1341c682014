"""The changes that can be made to one exam of a study. `Study.updating_exam` makes several of them as one."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from judges.spec.judge import Judge
from judges.spec.record import ExamRecord, now
from judges.study import layout
from judges.study.disk import read_lines
from judges.study.manifest import ExamEntry, Manifest, Member
from judges.study.stored_calls import StoredCalls
from judges.study.superseding import reconcile, set_aside
from judges.study.transaction import Transaction


class ExamUpdate:
    def __init__(self, manifest: Manifest, files: Transaction, benchmark: str) -> None:
        self._manifest = manifest
        self._files = files
        self._benchmark = benchmark
        self._members = manifest.exams.setdefault(benchmark, ExamEntry()).judges

    def set_questions(self, content: bytes) -> None:
        self._files.write(layout.questions(self._benchmark), content)

    def add_judge(
        self, standard: StoredCalls[Any], others: dict[str, StoredCalls[Any]], departures: Iterable[str], fresh: bool
    ) -> None:
        """Get ready for a judge's replies. `others` are its further set-ups, by name."""
        for calls in (standard, *others.values()):
            reconcile(self._files, calls, fresh)
        request = standard.requests.digest
        earlier = self._members.get(standard.label)
        setups = list(others)
        if not setups and earlier and earlier.request == request and not fresh:
            setups = earlier.audits
        self._members[standard.label] = Member(
            judge=standard.judge.public(), files=[], request=request, audits=setups, notes=list(departures)
        )

    def add_recorded(self, label: str, records: Sequence[ExamRecord], note: str, source: str | None) -> None:
        """Add answers that were recorded elsewhere. What they replace moves aside."""
        path = layout.exam_records(self._benchmark, layout.STANDARD, self._manifest.stem(label))
        ids = {record.item_id for record in records}
        set_aside(self._files, path, lambda record: record.fingerprint is None and record.item_id not in ids)
        about = {"judge_model": label, "task": self._benchmark, "timestamp": now()}
        lines = (record.model_copy(update=about).line() for record in records)
        self._files.write(path, chain(read_lines(self._files.current(path)), lines))
        self._members[label] = Member(
            judge=Judge.named(label, "primary"), files=[str(path)], notes=[note], source=source
        )
