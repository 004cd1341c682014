"""`judges compare`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish, next_report


@click.command()
@click.argument("task")
@click.argument("items", required=False)
@options.study
@click.option("--against", metavar="SYSTEM", help="Compare each system with this one only.")
@options.flag("--all-pairs", "Compare each system with each, even where there are more than eight.")
@options.flag("--gate", "Exit 3 if a system surely loses to --against, or an audit of the pairs does not pass.")
@options.calls
@options.files
@options.systems
@options.scores_only
@options.add
@options.choice("--empty", "lowest", "Let an empty text lose to any other, with no call.  [default: refuse it]")
@options.lines
def compare(as_json: bool, **arguments: Any) -> None:
    """Ask which of two texts is better, in both orders, and rank the systems.

    TASK and ITEMS are as for `run`. The two texts of a pair come from one group, such as one prompt.
    """
    result = judges.compare(**arguments)
    finish(result, as_json, next_report(result))
