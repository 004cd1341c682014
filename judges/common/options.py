"""How a message names an option: as an argument in Python, and as a flag on the command line."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_on_command_line = ContextVar("on_command_line", default=False)
_FUNCTIONS = {"import": "import_scores"}  # the commands whose function has another name


@contextmanager
def naming_flags() -> Iterator[None]:
    """Messages that are made inside this block name flags and commands."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def option(name: str, value: object = None) -> str:
    """`option("limit", 5)` is `limit=5` or `--limit 5`. With no value it is `limit=` or `--limit`."""
    if not _on_command_line.get():
        return f"{name}=" if value is None else f"{name}={_literal(value)}"
    flag = "--" + name.removesuffix("_").replace("_", "-")  # Python keeps the word `from` for itself
    if value is None or value is True:
        return flag
    if isinstance(value, Mapping):
        return " ".join(f"{flag} {key}={column}" for key, column in value.items())
    return f"{flag} {value}"


def argument(name: str) -> str:
    """A positional argument: `items=` or `ITEMS`."""
    return name.upper() if _on_command_line.get() else f"{name}="


def command(name: str, *arguments: str, **options: object) -> str:
    """`command("run", "tf1")` is `judges.run("tf1")` or `judges run tf1`, between backquotes."""
    named = [option(key, value) for key, value in options.items()]
    if _on_command_line.get():
        return "`" + " ".join(["judges", name, *arguments, *named]) + "`"
    listed = ", ".join([*map(_literal, arguments), *named])
    return f"`judges.{_FUNCTIONS.get(name, name)}({listed})`"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | dict) else str(value)
