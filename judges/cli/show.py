"""`judges show`."""

from typing import Any

import click

import judges
from judges.cli import options, views
from judges.cli.output import finish, say


@click.command()
@click.argument("task")
@click.argument("item_id")
@options.study
def show(as_json: bool, **arguments: Any) -> None:
    """Print the exact prompts, replies and scores of one item or question."""
    finish(judges.show(**arguments), as_json, _tables)


def _tables(result: "judges.Result") -> None:
    for name, value in result["item"].row(0, named=True).items():
        say(f"{name}: {value}")
    printed: dict[str, str] = {}
    for attempt in result["attempts"].to_dicts():
        title = f"{attempt['judge']}, {attempt['setup']}"
        say(f"\n===== {title}")
        for message in attempt["messages"]:
            earlier = printed.get(message["content"])
            say(f"--- {message['role']}" + (f" (the same as for {earlier})" if earlier else f"\n{message['content']}"))
            printed.setdefault(message["content"], title)
        for part in ("reasoning", "reply", "fault"):
            if attempt[part]:
                say(f"--- {part}\n{attempt[part]}")
    say("")
    views.show(result, "scores", "Scores", most=1000)
