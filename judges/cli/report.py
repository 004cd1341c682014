"""`judges report`."""

from typing import Any

import click

import judges
from judges.cli import options, views
from judges.cli.output import finish


@click.command()
@options.study
@options.aggregate
@options.facts
def report(as_json: bool, **arguments: Any) -> None:
    """Write results/ and report.html from the records. No model is called."""
    result = judges.report(**arguments)
    finish(
        result,
        as_json,
        _tables,
        f"Open {result.study / 'report.html'}. The tables and charts are in {result.study / 'results'}.",
    )


def _tables(result: "judges.Result") -> None:
    views.ranking(result)
    views.show(
        result,
        "neighbours",
        "Neighbours that cannot be told apart",
        "system_a",
        "system_b",
        "difference",
        "more_items",
        "reason",
        separable=False,
    )
    views.show(result, "diagnosis", "Agreement", "dimension", "alpha", "alpha_within", "reading")
    correlations = ("item_rho", "ci_low", "rho_within", "n", "system_rho")
    views.show(result, "baselines", "Against baselines", "judge", "baseline", *correlations, dimension="overall")
    views.show(result, "people", "Against people", "judge", "against", "sample", *correlations, dimension="overall")
    views.show(
        result, "corrected", "On the people's scale", "system", "estimate", "ci_low", "n", "worth", dimension="overall"
    )
    views.show(
        result, "exam", "Accuracy", "judge", "subset", "accuracy", "ci_low", "n", "unanswered", digits=3, subject="all"
    )
