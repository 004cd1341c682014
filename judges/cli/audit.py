"""`judges audit`."""

from typing import Any

import click

import judges
from judges.cli import options, views
from judges.cli.output import finish, next_report, say


@click.command()
@click.argument("task")
@click.argument("items", required=False)
@options.study
@click.option(
    "--only",
    default="",
    metavar="A,B",
    help="Built-in audits, such as position,length, or audit files.  [default: all that are built in]",
)
@click.option("--sample", type=int, metavar="N", help="Items per audit.  [default: 200]")
@options.flag("--gate", "Exit 3 on a finding that is fail, inconclusive or uninformative.")
@options.calls
@options.files
@options.systems
@options.scores_only
def audit(as_json: bool, **arguments: Any) -> None:
    """Test each judge for bias, and print its scorecard."""
    result = judges.audit(**arguments)
    finish(result, as_json, _tables, next_report(result))


def _tables(result: "judges.Result") -> None:
    from judges.reporting.scorecard import notes, scorecard_rows
    from judges.reporting.terminal import print_table

    for (judge,), findings in result["findings"].group_by("judge", maintain_order=True):
        columns = ("audit", "dimension", "effect", "ci_low", "n", "failed_calls", "outcome", "beside")
        print_table(f"Scorecard: {judge} (effects in scale points)", scorecard_rows(findings), columns, most=1000)
        for note in notes(findings):
            say(f"{note['audit']}: {note['outcome']}{note['where']}. {note['advice']}")
            if note["moved_most"] and note["outcome"] != "pass":
                say(f"    Moved most: {note['moved_most']}")
        say("")
    views.unfinished(result)
