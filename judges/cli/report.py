"""`judges report`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish


@click.command()
@options.study
@options.aggregate
@options.facts
@options.by
def report(as_json: bool, **arguments: Any) -> None:
    """Write results/ and report.html from the records. No model is called."""
    result = judges.report(**arguments)
    finish(
        result,
        as_json,
        f"Open {result.study / 'report.html'}. The tables and charts are in {result.study / 'results'}.",
    )
