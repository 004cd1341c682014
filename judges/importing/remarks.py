"""What a row says beside its answer: a rater's reasons, or that the call which should have given the answer failed."""

from collections.abc import Iterable, Mapping, Sequence

from judges.importing.score_cells import GAPS
from judges.items.columns import Reading, Table
from judges.items.problems import pass_over
from judges.items.rows import Row
from judges.spec.errors import InputError, count, some
from judges.spec.options import option
from judges.spec.text import fold, unguard_cell, well_formed

REASON = "reason"
_WORDS = (REASON, "note", "comment", "remark", "explanation", "justification", "rationale")
_REMARKS = [*_WORDS, *(f"{word}s" for word in _WORDS), "reasoning", "feedback"]
_ERRORS = ("error", "errors", "error_message", "error_msg", "error_code", "exception", "failure", "failed")
_CANCELLED = "was_cancelled"  # in Label Studio
_NO_ERROR = {*GAPS, "false", "no", "0", "0.0", "ok", "[]", "{}"}
_STATUSES = ("status", "assignmentstatus")
_SUCCESSES = ("success", "succeeded", "ok")
_TELLING = {*_ERRORS, _CANCELLED, *_STATUSES, *_SUCCESSES}
_ABOUT_THE_CALL = ("metadata", "meta", "response")
_FAILED = {"error", "errored", "failed", "failure", "timeout", "timed_out", "cancelled", "canceled"}
_WITHDRAWN = {"discarded", "rejected", "skipped", "draft"}  # a person's rating, in an annotation tool


def reason_field(dimension: str) -> str:
    return f"{dimension}_{REASON}"


def remark_fields(
    others: Mapping[str, Sequence[str]], reading: Reading, dimensions: Iterable[str] = ()
) -> dict[str, list[str]]:
    """The fields for reasons, with their column names. A name that stands for one of the `others` is left to it."""
    fields = {REASON: _REMARKS}
    for name in dimensions:
        fields[reason_field(name)] = [fold(each) for word in _REMARKS for each in (f"{name}_{word}", f"{word}_{name}")]
    mapped = set(map(fold, reading.map))
    taken = {fold(column) for name, columns in others.items() if fold(name) not in mapped for column in columns}
    return {
        name: [column for column in columns if column not in taken]
        for name, columns in fields.items()
        if name not in others
    }


def remark(table: Table, row: Row, field: str = REASON) -> str:
    """All that a row says in the columns of one such field."""
    cells = [table.cell(row, field), *(row.cells.get(column) for column in table.other_names(field))]
    said = [part for cell in cells for part in (cell if isinstance(cell, list) else [cell])]
    texts = [unguard_cell(well_formed(str(text))) for text in said if isinstance(text, str)]
    return joined(text for text in texts if text.strip().lower() not in GAPS)


def joined(reasons: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(reason for reason in reasons if reason.strip()))


def _reports_a_failure(name: str, cell: object) -> bool:
    if name in _ABOUT_THE_CALL and isinstance(cell, Mapping):
        return any(_reports_a_failure(fold(str(key)), part) for key, part in cell.items())
    if name not in _TELLING:
        return False
    word = str(cell).strip().lower()
    if name in _SUCCESSES:
        return word in ("false", "no", "0", "0.0")
    return fold(word) in _FAILED | _WITHDRAWN if name in _STATUSES else word not in _NO_ERROR


class Failures:
    """The rows that report a failed call or a withdrawn rating. One that has an answer too can be read in two ways."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._places: list[str] = []
        self._answered: dict[str, list[str]] = {}  # places, by the column that reports the failure

    def holds(self, row: Row, has_answer: bool) -> bool:
        """Whether this row is one of them. It is then counted."""
        for column, cell in row.cells.items():
            if column not in self._table.columns.values() and _reports_a_failure(column, cell):
                self._places.append(row.place)
                if has_answer:
                    self._answered.setdefault(column, []).append(row.place)
                return True
        return False

    def settle(self, answer: str, skip: bool) -> None:
        if self._answered and not skip:
            column, places = next(iter(self._answered.items()))
            raise InputError(
                f"{self._table.source} has {count(len(places), 'row')} with both a {answer} and an error or "
                f"withdrawal under '{column}' ({some(places, 3)}). To leave their {answer}s out, pass "
                f"{option('skip_invalid', True)}. If '{column}' only remarks on the text, pass "
                f"{option('map', {REASON: column})} to count them."
            )
        pass_over(self._table.source, self._places, "row", "with a failed call")
