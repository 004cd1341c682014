"""Small facts about text that every reader shares."""

import codecs
import gzip
import hashlib
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from judges.spec.errors import InputError
from judges.spec.options import option

_UNDECODED = "\udfff"  # marks the bytes that are no text, since no text file decodes to half a surrogate pair
codecs.register_error("judges.mark", lambda error: (_UNDECODED, getattr(error, "end", 0)))
_SURROGATE = re.compile("[\ud800-\udfff]")
GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}  # cells that mean "no value", in lower case
FORMULA = r"'*[=+\-@\t\r]"  # how a cell starts that a spreadsheet would run; CSV results put a ' before it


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


def well_formed(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON allows and UTF-8 does not."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def trim(name: str) -> str:
    """A name without the differences that nobody can see."""
    return unicodedata.normalize("NFC", name).strip().strip("\u200b\ufeff")


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """The form in which names of columns and keys are compared: `Moral Clarity ` is `moral_clarity`."""
    return re.sub(r"[\s_-]+", "_", trim(name).casefold())


def squeeze(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def digest(*parts: str) -> str:
    """A short, stable name for a sequence of texts. Stored studies depend on it."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(b"%d:%b" % (len(part), part.encode()))
    return hashed.hexdigest()[:20]


def unguard_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and re.match(FORMULA, text) else text
