"""`judges init`."""

import click

import judges
from judges.cli import options
from judges.cli.output import command_line, finish


@click.command()
@click.argument("folder", default=".")
@options.as_json
def init(folder: str, as_json: bool) -> None:
    """Write a commented task.yaml and panel.yaml to edit."""
    finish(judges.init(folder), as_json, f"Edit them, then try the judges with: {command_line('check')}")
