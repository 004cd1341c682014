"""`judges exam`."""

from typing import Any

import click

import judges
from judges.cli import options, views
from judges.cli.output import finish, next_report


@click.command()
@click.argument("benchmark")
@click.argument("questions")
@options.study
@click.option(
    "--predictions", metavar="PATH", help="Mark the answers recorded in this file or folder, and call no model."
)
@options.flag("--direct", "In mmlu-pro, ask for the letter with no reasoning.")
@options.flag("--instruct", "Add an instruction and more tokens, for chat and reasoning models.")
@options.flag("--robustness", "Repeat a sample with other wordings, and with the options rotated.")
@click.option("--sample", type=int, default=200, show_default=True, metavar="N", help="Questions for --robustness.")
@options.calls
@options.files
def exam(as_json: bool, **arguments: Any) -> None:
    """Give the judges a multiple-choice benchmark, or mark recorded answers.

    BENCHMARK is mmlu, mmlu-pro or mmlu-redux. QUESTIONS is a file or folder in its own format, or hf:OWNER/NAME.
    """
    result = judges.exam(**arguments)
    finish(result, as_json, _tables, next_report(result))


def _tables(result: "judges.Result") -> None:
    import polars as pl

    from judges.reporting.terminal import print_table

    marks = ("accuracy", "ci_low", "n", "unanswered")
    if "exam" in result:
        if result["exam"]["judge"].n_unique() == 1 and result["exam"]["subject"].n_unique() > 2:
            print_table(
                "By subject", result["exam"].filter(pl.col("subject") != "all", subset="all"), ("subject", *marks), 3
            )
        for (subset,), rows in result["exam"].filter(subject="all").group_by("subset", maintain_order=True):
            print_table(
                f"Accuracy on {subset} questions", rows.sort("accuracy", descending=True), ("rank", "judge", *marks), 3
            )
    if "errors" in result:
        worst = result["errors"].sort(pl.col("subject") != "all", "error_rate", descending=[False, True])
        print_table("Questions that people faulted", worst, ("subject", "flawed", "n", "error_rate", "ci_low"), most=6)
    views.show(result, "robustness", "Accuracy over wordings and rotations", digits=3)
    views.labels(result)
    views.unfinished(result)
