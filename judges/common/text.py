"""Small facts about text that every reader shares."""

import hashlib
import re
import unicodedata
from functools import lru_cache

_SURROGATE = re.compile("[\ud800-\udfff]")
GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}  # cells that mean "no value", in lower case
FORMULA = r"'*[=+\-@\t\r]"  # how a cell starts that a spreadsheet would run; CSV results put a ' before it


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
