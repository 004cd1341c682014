"""`judges run`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish, next_report


@click.command()
@click.argument("task")
@click.argument("items", required=False)
@options.study
@options.calls
@options.files
@options.systems
@options.aggregate
@options.scores_only
@options.choice("--arbiter", "always disputes", "When the arbiter is asked.", "always")
@click.option(
    "--dispute-gap",
    type=float,
    metavar="POINTS",
    help="Primaries further apart than this are in dispute.  [default: 0]",
)
@options.choice(
    "--until-settled",
    "best",
    "Stop scoring a system once another surely beats it. Groups are then taken in a random order, by --limit too.",
)
@options.add
@options.choice("--empty", "lowest", "Give an empty text the lowest answer, with no call.  [default: refuse it]")
@options.by
@options.lines
def run(as_json: bool, **arguments: Any) -> None:
    """Score items with a panel, and rank the systems.

    TASK is a task file, or tf1, tf2, tf3, translation, mqm, chat, grounded, summary or label_check. Without ITEMS,
    the study's items are used, or else the task's own samples.
    """
    result = judges.run(**arguments)
    finish(result, as_json, next_report(result))
