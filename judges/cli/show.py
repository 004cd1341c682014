"""`judges show`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish


@click.command()
@click.argument("task")
@click.argument("item_id")
@options.study
def show(as_json: bool, **arguments: Any) -> None:
    """Print the exact prompts, replies and scores of one item or question."""
    finish(judges.show(**arguments), as_json)
