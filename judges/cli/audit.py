"""`judges audit`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish, next_report


@click.command()
@click.argument("task")
@click.argument("items", required=False)
@options.study
@click.option(
    "--only",
    default="",
    metavar="A,B",
    help="Built-in audits, such as position,length, or audit files.  [default: all that are built in]",
)
@click.option("--sample", type=int, metavar="N", help="Items per audit.  [default: 200]")
@options.flag("--gate", "Exit 3 on a finding that is fail, inconclusive or uninformative, and 1 if nothing was tested.")
@options.calls
@options.files
@options.systems
@options.scores_only
def audit(as_json: bool, **arguments: Any) -> None:
    """Test each judge for bias, and print its scorecard."""
    result = judges.audit(**arguments)
    finish(result, as_json, next_report(result))
