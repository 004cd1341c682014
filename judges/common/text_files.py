"""Opening users' text files. No encoding is guessed."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from judges.common.errors import InputError
from judges.common.options import option

_UNDECODED = "\udfff"  # marks the bytes that are no text, since no text file decodes to half a surrogate pair
codecs.register_error("judges.mark", lambda error: (_UNDECODED, getattr(error, "end", 0)))


def unpacked_name(path: Path) -> Path:
    """`items.jsonl` for `items.jsonl.gz`, and any other path as it is."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise InputError(
            f"{option('encoding', name)} is not known. Give a name such as utf-8, utf-16, cp1252 or shift_jis."
        ) from None


@contextmanager
def open_text(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[TextIO]:
    """Open a user's file. By default every kind of line end reads as a newline.

    `encoding` is None for a file that must be UTF-8, because no option can name another.
    """
    try:
        with _open(path, encoding or "utf-8", newline, "strict") as file:
            yield file
    except UnicodeError:
        raise not_text(path, _undecoded_line(path, encoding or "utf-8", newline), encoding) from None


def not_text(path: Path, line: int, encoding: str | None) -> InputError:
    other = (
        f". Or, if all the command's text files have one encoding, name it with {option('encoding')}, "
        f"as in {option('encoding', 'cp1252')}"
    )
    return InputError(
        f"{path}, line {line}: this is not {(encoding or 'utf-8').upper()} text. "
        f"Save the file as UTF-8{other if encoding else ''}."
    )


def _open(path: Path, encoding: str, newline: str | None, errors: str) -> TextIO:
    opener = gzip.open if path.suffix.lower() == ".gz" else io.open
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding  # with or without a byte order mark
    return opener(path, "rt", encoding=codec, errors=errors, newline=newline)


def _undecoded_line(path: Path, encoding: str, newline: str | None) -> int:
    """The decoder reads ahead, so its own error does not tell the line."""
    line = 1
    with suppress(UnicodeError), _open(path, encoding, newline, "judges.mark") as file:
        while text := file.read(1 << 16):
            sound, found, _ = text.partition(_UNDECODED)
            line += sound.count("\n")
            if found:
                break
    return line
