"""Small facts about text that every reader shares."""

import gzip
import hashlib
import io
import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import TextIO

import chardet

from judges.spec.errors import log

_SAMPLE_BYTES = 16 << 20
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "mac-roman", "cp932", "cp949", "gb18030"),
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
FORMULA = r"'*[=+\-@\t\r]"  # how a cell starts that a spreadsheet would run; CSV results put a ' before it


def unpacked_name(path: Path) -> Path:
    """`items.jsonl` for `items.jsonl.gz`, and any other path as it is."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def open_text(path: Path, newline: str | None = None) -> TextIO:
    """Open a user's file in the encoding that it was saved in. By default every kind of line end reads as a newline."""
    opener = gzip.open if path.suffix.lower() == ".gz" else io.open
    with opener(path, "rb") as file:
        found = chardet.detect(file.read(_SAMPLE_BYTES), max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)[
            "encoding"
        ]
    encoding = "utf-8" if found in (None, "ascii") else str(found)
    if not encoding.lower().startswith("utf"):
        log.warning("%s was read as %s. If letters look wrong, save it as UTF-8.", path, encoding)
    return opener(path, "rt", encoding=encoding, newline=newline)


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


def printable(text: str) -> str:
    """Text for a terminal: characters that could move the cursor or reorder a line are spelled out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
