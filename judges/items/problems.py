"""Accounting for the rows that are not read: each is refused by its place, or passed over with a count and a reason."""

import unicodedata
from collections.abc import Iterable, Sequence

from judges.common.errors import InputError, count, indented, log, some
from judges.common.options import option
from judges.common.text import fold

MAX_INVALID = 100_000
_WIDESPREAD = 0.1  # the share of rows from which one kind of fault is taken for a fault of the whole file
_MOST_INVALID = "Most rows are invalid, so the file is probably not laid out as expected. Check what each column holds."


class Invalid(ValueError):
    """A row or a cell cannot be read. `cause` says what is wrong with the whole file, if many rows fail this way."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


class Problems:
    """The invalid rows, or cells, of one file."""

    def __init__(self, source: object, noun: str, skipping: str) -> None:
        self._source = source
        self._noun = noun
        self._skipping = skipping  # what `skip_invalid` would do
        self._listed: list[str] = []
        self._rows: set[str] = set()
        self._rows_by_cause: dict[str, set[str]] = {}

    def add(self, place: str, error: ValueError, column: str = "") -> None:
        self._listed.append(f"{place}, {column}: {error}" if column else f"{place}: {error}")
        self._rows.add(place)
        if isinstance(error, Invalid) and error.cause:
            self._rows_by_cause.setdefault(error.cause, set()).add(place)
        if len(self._listed) > MAX_INVALID:
            raise InputError(
                f"{self._source} has over {count(MAX_INVALID, f'invalid {self._noun}')}, which is too many to skip. "
                "Correct or remove them. The first are:",
                *indented(self._listed[:5]),
            )

    def settle(self, total: int, skip: bool) -> None:
        """Refuse a file of `total` rows, or warn and go on. Skipping is not suggested for a misread file."""
        if not self._listed:
            return
        invalid = f"{self._source} has {count(len(self._listed), f'invalid {self._noun}')}:"
        cause, skip_invalid = self._common_cause(total), option("skip_invalid", True)
        if not skip:
            fix = cause or f"Correct that, or pass {skip_invalid} to {self._skipping}."
            raise InputError(invalid, *indented(self._listed), fix)
        listed = some(self._listed, separator="; ")
        log.warning("%s %s. %s: going on, to %s.", invalid, listed, skip_invalid, self._skipping)
        if cause:
            log.warning("%s: what is left may be misread too. %s", self._source, cause)

    def _common_cause(self, total: int) -> str:
        if self._rows_by_cause:
            cause, rows = max(self._rows_by_cause.items(), key=lambda pair: len(pair[1]))
            if len(rows) == total or len(rows) >= max(2, _WIDESPREAD * total):
                return cause
        return _MOST_INVALID if len(self._rows) > max(1, total / 2) else ""


def pass_over(source: object, places: Sequence[str], noun: str, reason: str, most: int = 3) -> None:
    """Say that some rows or files are not read, as in "passed over 2 rows with no score (line 4, line 9)"."""
    if places:
        log.warning("%s: passed over %s %s (%s).", source, count(len(places), noun), reason, some(places, most))


def warn_of_lookalikes(source: object, names: Iterable[str], plural: str) -> None:
    """`alpha` and `ALPHA` stay two names, but they were probably meant as one."""
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        spellings.setdefault(skeleton(name), []).append(name)
    for alike in spellings.values():
        if len(alike) > 1:
            typed = some([f"'{name}'" for name in alike], separator=" and ") + " are typed almost alike"
            log.warning("%s: %s, and count as different %s. If they are one, spell them alike.", source, typed, plural)


def skeleton(name: str) -> str:
    """A name without its case, spacing, letter widths and final full stop."""
    return fold(unicodedata.normalize("NFKC", name)).replace("_", "").removesuffix(".")
