"""Writing that a crash or a full disk cannot leave half done."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import orjson
from platformdirs import user_state_path


def state_folder() -> Path:
    """The user's own folder for what must not travel with a study."""
    return user_state_path("judge-panel", appauthor=False)


def replace_file(path: Path, content: bytes | Iterable[bytes]) -> None:
    """After a crash the file is the old one or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_lines(path: Path) -> Iterator[bytes]:
    """Each line with its line end, which the last line of a file may lack. A missing file has no lines."""
    if path.exists():
        with path.open("rb") as file:
            for line in file:
                yield line if line.endswith(b"\n") else line + b"\n"


def read_objects(path: Path) -> Iterator[dict[str, Any]]:
    return JsonLines(path).objects()


class JsonLines:
    """A JSONL file that is made on the first write. Each line reaches the system before `add` returns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: IO[bytes] | None = None

    def lines(self) -> Iterator[bytes]:
        return read_lines(self.path)

    def objects(self) -> Iterator[dict[str, Any]]:
        """A line that a crash has torn is passed over."""
        for line in self.lines():
            try:
                value = orjson.loads(line)
            except orjson.JSONDecodeError:
                continue
            if isinstance(value, dict):
                yield value

    def add(self, value: object) -> None:
        self.add_line(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))

    def add_line(self, line: bytes) -> None:
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("a+b", buffering=0)
            if end := self._file.seek(0, os.SEEK_END):
                self._file.seek(end - 1)
                line = line if self._file.read(1) == b"\n" else b"\n" + line
        written = 0
        try:
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError as error:
            self._file.truncate(self._file.seek(0, os.SEEK_END) - written)
            raise OSError(error.errno, error.strerror, str(self.path)) from None

    def close(self) -> None:
        if self._file is not None:
            with self._file as file:
                self._file = None
                os.fsync(file.fileno())


class LinesInMemory(JsonLines):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._lines: list[bytes] = []

    def lines(self) -> Iterator[bytes]:
        return iter(self._lines)

    def add_line(self, line: bytes) -> None:
        self._lines.append(bytes(memoryview(line)))  # a copy, since what orjson returns holds 4 kB however short it is
