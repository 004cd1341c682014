"""`judges tables`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish


@click.command()
@options.study
@options.flag("--check", "Compare with the study's paper_tables/, and write nothing.")
@options.choice("--format", "csv md tex", "The files to write.", "csv")
def tables(as_json: bool, **arguments: Any) -> None:
    """Compute the paper's six tables from a study's records.

    --study also takes hf:OWNER/NAME, a data set on the Hugging Face hub.
    """
    finish(judges.tables(**arguments), as_json)
