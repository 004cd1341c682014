"""What a command prints: results go to standard output, and everything else to standard error."""

import base64
import json
import logging
import math
import os
import shlex
import subprocess
import sys
from datetime import date, time
from typing import Any, NoReturn

import click

from judges.api.result import Result
from judges.common.errors import log, one_line, printable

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


def command_line(*words: object) -> str:
    """A command to type, in the way that this one was started."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"{os.environ.get('JUDGES_COMMAND', 'judges')} {join(map(str, words))}"


def finish(result: Result, as_json: bool, then: str = "") -> NoReturn:
    """Print the result and the next thing to do, and exit with its status."""
    if as_json:
        frames = {name: _json_value(frame.to_dicts()) for name, frame in result.items()}
        print(json.dumps(frames, allow_nan=False), flush=True)
    else:
        from judges.cli.views import print_result  # it needs polars, which must not hold up --help or the first request

        if result.headline:
            say_lines("\n".join(result.headline) + "\n")
        print_result(str(click.get_current_context().command.name), result)
    for sentence in result.summary:
        if as_json or sentence not in result.headline:
            say(sentence, err=as_json)
    for warning in result.warnings:
        log.warning("%s", warning)
    if then and "estimate" not in result:
        say(then, err=as_json)
    raise click.exceptions.Exit(result.status)


def finish_with_report(result: Result, as_json: bool) -> NoReturn:
    """End a command that adds records, after which the next step is the report."""
    report = command_line("report", "--study", result.study)
    finish(result, as_json, f"The study is in {result.study}. Next: {report}")


def _json_value(value: Any) -> Any:
    """What JSON has no type for becomes text, as dates and decimals do. NaN is a missing value."""
    if isinstance(value, dict):
        return {str(key): _json_value(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_json_value(part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeError:
            return "data:;base64," + base64.b64encode(value).decode()
    return value if value is None or isinstance(value, str | int | float) else str(value)
