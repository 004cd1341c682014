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
    from judges.reporting.terminal import print_table  # slow to import, and --help does not need it

    if "exam" in result:
        exam = result["exam"]
        marks = ("accuracy", "ci_low", "n", "unanswered")
        if exam["judge"].n_unique() == 1 and exam["subject"].n_unique() > 2:
            print_table("By subject", exam.filter(subset="all").remove(subject="all"), ("subject", *marks), 3)
        for (subset,), rows in exam.filter(subject="all").group_by("subset", maintain_order=True):
            title = f"Accuracy on {subset} questions"
            if "mean of subjects" in rows["average"]:
                title += " (mean of subjects)"
            print_table(title, rows.sort("accuracy", descending=True), ("rank", "judge", *marks), 3)
    if "errors" in result:
        errors = result["errors"]
        worst = errors.remove(subject="all").sort("error_rate", descending=True)
        columns = ("subject", "flawed", "n", "error_rate", "ci_low")
        print_table("Questions that people faulted", errors.filter(subject="all").vstack(worst), columns, most=6)
    views.show(result, "robustness", "Accuracy over wordings and rotations", digits=3)
    views.labels(result)
    views.unfinished(result)
