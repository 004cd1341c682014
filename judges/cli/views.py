"""The tables that more than one command prints."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from judges.api.result import Result


def show(
    result: "Result", name: str, title: str, *columns: str, digits: int = 2, most: int = 60, **equal: object
) -> None:
    """Print one frame, if the result has it: the rows whose columns are `equal` to these values."""
    from judges.reporting.terminal import print_table

    if name in result:
        frame = result[name].filter(**equal) if equal else result[name]
        for task in frame["task"].unique(maintain_order=True) if "task" in frame.columns else [None]:
            rows = frame.filter(task=task).drop("task") if task else frame
            print_table(f"{title}: {task}" if task else title, rows, columns, digits, most)


def ranking(result: "Result") -> None:
    first = ("rank", "system", "score", "ci_low", "n")
    rest = [name for name in result["ranking"].columns if name not in first] if "ranking" in result else []
    show(result, "ranking", "Ranking", *first, *rest)
    labels(result)


def labels(result: "Result") -> None:
    show(
        result,
        "suspects",
        "Doubtful questions",
        "item_id",
        "key",
        "agreed_answer",
        "agreeing",
        "examined",
        "panel_class",
        "people_class",
        most=10,
    )
    show(result, "detection", "Flagged questions against people's labels")


def unfinished(result: "Result") -> None:
    if "calls" in result and (result["calls"]["failed"].sum() or result["calls"]["not_asked"].sum()):
        show(result, "calls", "Calls", "judge", "reused", "new", "failed", "not_asked")
