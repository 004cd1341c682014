"""`judges review`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import command_line, finish


@click.command()
@click.argument("task")
@options.study
@click.option("--sample", type=int, default=100, show_default=True, metavar="N", help="Items on the sheet.")
@options.flag("--disputed", "Take the items that split the panel, or set it against a baseline.")
@options.seed
@options.choice("--format", "xlsx csv", "The kind of sheet.", "xlsx")
@options.flag("--pairs", "Put two texts on each row, and ask which is better.  [default: where only pairs are judged]")
def review(as_json: bool, **arguments: Any) -> None:
    """Write a blind rating sheet for people."""
    result = judges.review(**arguments)
    of_pairs = ["--pairs"] if "item_id" not in result["sheet"].columns else []
    back = command_line(
        "import",
        arguments["task"],
        result["file"].item(),
        *of_pairs,
        "--role",
        "human",
        "--name",
        "RATER",
        "--study",
        result.study,
    )
    finish(result, as_json, f"Give each rater a copy. Read each back with: {back}")
