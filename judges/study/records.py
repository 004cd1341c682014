"""One judge's record file, and the replies, failures and superseded records that lie beside it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from judges.study.disk import Appender, read_lines, read_objects, replace_file


def now() -> str:
    return datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")


def fingerprint(request: str | None, texts: str) -> str:
    """Names one request: a digest of its fixed part and settings (None for an import), and one of its texts."""
    return f"{request or 'imported'}-{texts}"


class RecordFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._records = Appender(path)
        self._replies = Appender(self._beside("replies"))
        self._failures = Appender(self._beside("failures"))
        self._opening: str | None = None

    def _beside(self, kind: str, when: str = "") -> Path:
        return self.path.parent / kind / f"{kind}{when}.{self.path.name}"

    def add(self, record: Mapping[str, Any]) -> None:
        self._records.add(record)

    def add_failure(self, failure: Mapping[str, Any]) -> None:
        self._failures.add(failure)

    def add_reply(self, attempt: dict[str, Any]) -> None:
        """Log one attempt. A first message equal to the line before's is stored as null, as it is mostly the rubric."""
        first, *rest = attempt["messages"]
        repeated, self._opening = first["content"] == self._opening, first["content"]
        self._replies.add(attempt | {"messages": [first | {"content": None}, *rest]} if repeated else attempt)

    def replies(self) -> Iterator[dict[str, Any]]:
        opening = None
        for attempt in read_objects(self._replies.path):
            first = attempt["messages"][0]
            opening = first["content"] = opening if first["content"] is None else first["content"]
            yield attempt

    def failures(self) -> Iterator[dict[str, Any]]:
        return read_objects(self._failures.path)

    def close(self) -> None:
        for file in (self._records, self._replies, self._failures):
            file.close()

    def set_aside(self, keep: Callable[[dict[str, Any]], bool]) -> tuple[set[str], int]:
        """Move to `superseded/` each torn line, repeat, and record that `keep` rejects.

        Returns the ids that stay, and the number of whole records that moved.
        """
        kept: set[str] = set()
        leaving: set[int] = set()
        moved, line = 0, b"\n"
        aside = Appender(self._beside("superseded"))
        for number, (line, record) in enumerate(read_lines(self.path)):
            if record and (key := str(record.get("item_id"))) not in kept and keep(record):
                kept.add(key)
            else:
                aside.add_line(line.rstrip(b"\n") + b"\n")
                leaving.add(number)
                moved += record is not None
        aside.close()
        if leaving or not line.endswith(b"\n"):
            lines = enumerate(read_lines(self.path))
            replace_file(self.path, (line.rstrip(b"\n") + b"\n" for n, (line, _) in lines if n not in leaving))
            if not kept:
                self.path.unlink()
        return kept, moved

    def start_afresh(self) -> int:
        """Move every record to where no later run looks for it."""
        moved = self.set_aside(lambda _: False)[1]
        if (aside := self._beside("superseded")).exists():
            aside.rename(self._beside("superseded", "-" + now().replace(":", "")))
        return moved

    def matching(self, wanted: Mapping[str, str], done: set[str], twins: Iterable["RecordFile"]) -> Iterator[bytes]:
        """Records of `wanted` requests that lie here, among the superseded, or in the judge's files for other roles.

        Their ids are added to `done`, and ids that are already in it are passed over.
        """
        for file in (self, *twins):
            for path in (file.path, file._beside("superseded")):
                for line, record in read_lines(path) if len(done) < len(wanted) else ():
                    if record and (key := str(record.get("item_id"))) not in done and _answers(record, wanted):
                        done.add(key)
                        yield line.rstrip(b"\n") + b"\n"

    def reconcile(self, wanted: Mapping[str, str], twins: Iterable["RecordFile"] = ()) -> tuple[set[str], int]:
        """Leave the file holding just the answers to `wanted`, a fingerprint per id.

        Returns the ids that have an answer, and the number of records that were moved aside.
        """
        done, moved = self.set_aside(lambda record: _answers(record, wanted))
        for line in self.matching(wanted, done, twins):
            self._records.add_line(line)
        self._records.close()
        return done, moved


def _answers(record: Mapping[str, Any], wanted: Mapping[str, str]) -> bool:
    return wanted.get(str(record.get("item_id")), "") == record.get("fingerprint")
