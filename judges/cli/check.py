"""`judges check`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish


@click.command()
@click.argument("task", default="tf1")
@click.argument("items", required=False)
@options.study
@options.judges
@options.files
@options.systems
def check(as_json: bool, **arguments: Any) -> None:
    """Try each judge on the longest item, and say what works and what to fix."""
    finish(judges.check(**arguments), as_json)
