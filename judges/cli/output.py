"""How a command ends: its result, the next thing to do, and its exit status."""

import json
import os
import shlex
import subprocess
from typing import NoReturn

import click

from judges.api.result import Result
from judges.cli.screen import say, say_lines
from judges.output.json_values import json_value
from judges.spec.errors import log


def command_line(*words: object) -> str:
    """A command to type, in the way that this one was started."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"{os.environ.get('JUDGES_COMMAND', 'judges')} {join(map(str, words))}"


def finish(result: Result, as_json: bool, then: str = "") -> NoReturn:
    """Print the result and the next thing to do, and exit with its status."""
    summary = result.summary
    if as_json:
        frames = {name: json_value(frame.to_dicts()) for name, frame in result.items()}
        print(json.dumps(frames, allow_nan=False), flush=True)
    else:
        from judges.cli.views import print_result  # it needs polars, which must not hold up --help or the first request

        if result.headline:
            say_lines("\n".join(result.headline) + "\n")
        print_result(str(click.get_current_context().command.name), result)
        summary = [sentence for sentence in summary if sentence not in result.headline]
    for sentence in summary:
        say(sentence, err=as_json)
    for warning in result.warnings:
        log.warning("%s", warning)
    if then and "estimate" not in result:
        say(then, err=as_json)
    raise click.exceptions.Exit(result.status)


def next_report(result: Result) -> str:
    return f"The study is in {result.study}. Next: {command_line('report', '--study', result.study)}"
