"""`judges diff`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish


@click.command()
@click.argument("old", metavar="OLD_STUDY")
@click.argument("new", metavar="NEW_STUDY")
@click.option(
    "--tolerance",
    type=float,
    default=0.0,
    metavar="POINTS",
    help="A fall of up to this much is let pass.  [default: 0]",
)
@options.flag("--gate", "Exit 3 if a system surely fell, and 1 if that cannot be told.")
@options.as_json
def diff(as_json: bool, **arguments: Any) -> None:
    """Show each system's change from one study to another. No model is called."""
    finish(judges.diff(**arguments), as_json)
