"""`judges export`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish


@click.command()
@click.argument("task")
@click.argument("file")
@click.option("--where", metavar="SQL", help='Keep the rows that meet a condition, such as "overall >= 4".')
@options.study
def export(as_json: bool, **arguments: Any) -> None:
    """Write the items with all their columns, answers and reasons. No model is called.

    FILE may end in .jsonl, .json, .csv or .tsv (each may be .gz), or in .parquet, .arrow or .xlsx.
    """
    finish(judges.export(**arguments), as_json)
