"""Printing: results to standard output, and everything else to standard error."""

import json
import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

import click

from judges.spec.errors import log

if TYPE_CHECKING:
    from judges.api.result import Result


def say(text: str, err: bool = False) -> None:
    from judges.spec.text import printable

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
            say({logging.WARNING: "warning: ", logging.ERROR: "error: "}.get(record.levelno, "") + message, err=True)


def command_line(*words: object) -> str:
    """A command to type, in the way that this one was started."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"{os.environ.get('JUDGES_COMMAND', 'judges')} {join(map(str, words))}"


def finish(
    result: "Result", as_json: bool, tables: Callable[["Result"], None] | None = None, then: str = ""
) -> NoReturn:
    """Print the result and the next thing to do, and exit with its status."""
    if as_json:
        frames = {name: frame.fill_nan(None).to_dicts() for name, frame in result.items()}
        print(json.dumps(frames, allow_nan=False), flush=True)
    elif "estimate" in result:
        from judges.reporting.terminal import print_table

        print_table("Estimate", result["estimate"], gap="unknown")
    elif tables:
        tables(result)
    for sentence in result.summary:
        say(sentence, err=as_json)
    for warning in result.warnings:
        log.warning("%s", warning)
    if then and "estimate" not in result:
        say(then, err=as_json)
    raise click.exceptions.Exit(result.status)


def next_report(result: "Result") -> str:
    return f"The study is in {result.study}. Next: {command_line('report', '--study', result.study)}"
