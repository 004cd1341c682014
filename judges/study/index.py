"""A cache of what was read from a study's large files, so that a later command need not parse them again.

An entry is used only while its files hold the very bytes that it was made from. The folder may be removed at any time.
"""

import hashlib
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import orjson
import xxhash

from judges.spec.text import digest
from judges.spec.version import VERSION
from judges.study import layout
from judges.study.disk import replace_file

LEAST_BYTES = 1_000_000  # smaller files are read quickly enough


def content_key(files: Sequence[Path], *about: str) -> str | None:
    """Names the files' contents, how they are read, and this release. It is None for files too small to index."""
    if sum(file.stat().st_size for file in files if file.exists()) < LEAST_BYTES:
        return None
    return digest(VERSION, *about, *map(_checksum, files))


def _checksum(path: Path) -> str:
    if not path.exists():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


class Index:
    def __init__(self, root: Path) -> None:
        self._folder = root / layout.INDEX
        self.may_write = False  # so a command that only reads the study leaves it as it is

    def _path(self, name: str) -> Path:
        return self._folder / f"{digest(name)}.npz"

    def read(self, name: str, key: str | None) -> dict[str, Any] | None:
        """The entry that was written under this name and key. One that is absent, stale or damaged is None."""
        if key is None:
            return None
        with suppress(OSError, EOFError, ValueError, KeyError, BadZipFile), np.load(self._path(name)) as stored:
            if stored["key"] == key:
                arrays = {part: stored[part] for part in stored.files if part not in ("key", "json")}
                return arrays | dict(orjson.loads(stored["json"].tobytes()))
        return None

    def write(self, name: str, key: str | None, entry: Mapping[str, Any]) -> None:
        """Each value is an array, or else what JSON can hold."""
        if key is None or not self.may_write:
            return
        arrays: dict[str, Any] = {part: value for part, value in entry.items() if isinstance(value, np.ndarray)}
        rest = orjson.dumps({part: value for part, value in entry.items() if part not in arrays})
        content = io.BytesIO()
        np.savez(content, key=key, json=np.frombuffer(rest, np.uint8), **arrays)
        with suppress(OSError):  # a command can do without it
            replace_file(self._path(name), content.getvalue())
