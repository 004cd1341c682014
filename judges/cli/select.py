"""`judges select`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish


@click.command()
@click.argument("task")
@options.study
@click.option("--out", metavar="FILE", help="Write the chosen panel to this panel file.")
@click.option(
    "--within", type=float, default=0.02, show_default=True, help="The agreement that a cheaper plan may give up."
)
@click.option(
    "--epsilon",
    type=float,
    default=0.15,
    show_default=True,
    help="A judge's head start over a person, in the alternative annotator test.",
)
@click.option(
    "--against", metavar="JUDGE", help="Let this judge stand in for people.  [default: people, or a baseline]"
)
@options.flag("--pairs", "Go by the verdicts on pairs, where scores have labels too.")
@click.option("--panel", metavar="FILE", help="A panel file with prices, and with the addresses of imported judges.")
def select(as_json: bool, **arguments: Any) -> None:
    """Find the cheapest panel that agrees with people. No model is called."""
    finish(judges.select(**arguments), as_json)
