"""`judges exam`."""

from typing import Any

import click

import judges
from judges.cli import options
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
    finish(result, as_json, next_report(result))
