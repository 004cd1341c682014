"""A list on disk, since a file of scores with their texts and reasons may be larger than the memory."""

import pickle
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import suppress
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Spool(Generic[Value]):
    """A list whose values lie in a temporary file. Each reading of a value gives a copy of it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed with this object
        self._offsets = array("q", [0])  # where each value starts, and where the last one ends

    def append(self, value: Value) -> int:
        """Returns the value's number."""
        if self._file.tell() != self._offsets[-1]:  # a seek would flush the buffer, so it is done only after a read
            self._file.seek(self._offsets[-1])
        self._offsets.append(self._offsets[-1] + self._file.write(pickle.dumps(value)))
        return len(self) - 1

    def __getitem__(self, number: int) -> Value:
        start, end = self._offsets[number], self._offsets[number + 1]
        self._file.seek(start)
        value: Value = pickle.loads(self._file.read(end - start))
        return value

    def __iter__(self) -> Iterator[Value]:
        """The values that it has now."""
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __del__(self) -> None:
        with suppress(AttributeError, OSError):  # on a full disk, the file may be unmade or partly unwritten
            self._file.close()
