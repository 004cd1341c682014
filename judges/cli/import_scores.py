"""`judges import`."""

from typing import Any

import click

import judges
from judges.cli import options
from judges.cli.output import finish, next_report


@click.command("import")
@click.argument("task")
@click.argument("file")
@options.study
@click.option("--items", metavar="FILE", help="The items that were scored: ids, systems, and texts if there are any.")
@options.choice("--role", "primary arbiter baseline specialist human", "What these judges are to the study.", "primary")
@click.option("--name", help="The judge's name.  [default: the judge_model or rater column, else the file's name]")
@click.option(
    "--scale", metavar="LOW-HIGH", help="People rated on a scale of their own, such as 0-100, or z for z-scores."
)
@options.flag("--pairs", "FILE holds verdicts on pairs: the group, first, second, verdict, and judge or rater.")
@options.facts
@options.files
@options.systems
def import_scores(as_json: bool, **arguments: Any) -> None:
    """Add scores made elsewhere, by models or by people.

    FILE holds records, a table with item_id and a column per dimension or a column overall, or WMT's MQM ratings.
    """
    result = judges.import_scores(**arguments)
    finish(result, as_json, next_report(result))
