"""Lines on the screen: results go to standard output, and everything else to standard error."""

import logging
import sys

from judges.common.errors import one_line, printable

_PREFIXES = {logging.WARNING: "warning: ", logging.ERROR: "error: "}


def say(text: str, err: bool = False) -> None:
    """One line, whatever the names in it hold."""
    say_lines(one_line(text), err)


def say_lines(text: str, err: bool = False) -> None:
    print(printable(text), file=sys.stderr if err else sys.stdout, flush=True)


class Notices(logging.Handler):
    """Says each thing once. A result's own warnings wait until its tables are printed."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self.said and not hasattr(record, "final"):
            self.said.add(message)
            say(_PREFIXES.get(record.levelno, "") + message, err=True)
