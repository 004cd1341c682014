"""The pages of docs/reference that are made from the code. `UPDATE_DOCS=1 pytest -k reference` writes them."""

import ast
import inspect
import itertools
import json
import os
import typing

import pytest

import judges
from judges.auditing.kinds import BUILT_IN
from judges.auditing.kinds.base import Audit
from judges.cli.main import main
from judges.spec import answers
from judges.spec.answers.errors import Typology
from judges.spec.blocks import Block
from judges.spec.panel_spec import PanelFile
from tests.helpers import ROOT, cli

# Keys that a study stores and that no user writes.
INTERNAL = {"Judge.variables_digest", "Judge.unlearnt", "Choice.levels"}
METHODS = {"Panel": ["load", "score", "compare"], "Task": ["load"]}
WIDTH = 100


def commands():
    yield "# Commands"
    yield "This page is generated from each command's `--help`."
    for name in main.commands:
        yield f"## judges {name}"
        yield f"```text\n{cli(name, '--help').stdout}```"


def signature(name, function):
    """With no annotations, whose aliases would be spelled out in full."""
    parameters = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    arguments = str(inspect.Signature(plain))[1:-1].split(", ")
    lines = [f"{name}("]
    for argument in arguments:
        if len(lines[-1]) + len(argument) + 2 > WIDTH:
            lines[-1] = lines[-1].rstrip()
            lines.append("    ")
        lines[-1] += f"{argument}, "
    return "```text\n" + "\n".join(lines).removesuffix(", ") + ")\n```"


def described(name, function, awaited):
    yield signature(name, function)
    yield inspect.getdoc(function)
    if awaited:
        yield f"`{awaited}` takes the same arguments, and is awaited."


def python():
    yield "# Python API"
    yield (
        "This page is generated from the signatures and docstrings. [The guide](../guide/08-python.md) has examples. "
        "A function's keywords are its [command's options](commands.md), and its frames are [tables](tables.md)."
    )
    yield (
        "Later releases keep the names on this page working, with their arguments, frames and columns. More columns "
        "may be added after the present ones. Also public are the fields of `Panel`, `Task` and `Judge` that have the "
        "names of their keywords. Their other members, and the modules under `judges`, may change."
    )
    public = {name: getattr(judges, name) for name in judges.__all__}
    for name, member in public.items():
        if inspect.iscoroutinefunction(member):
            assert name.removeprefix("a") in public
            continue
        yield f"## {name}"
        if inspect.isfunction(member):
            yield from described(f"judges.{name}", member, f"a{name}" in public and f"a{name}")
            continue
        if member is judges.Panel:  # the keywords of `Task` and `Judge` are on the page of settings
            yield signature("judges.Panel", member.__init__)
        yield inspect.getdoc(member)
        for method in METHODS.get(name, ()):
            yield f"### {name}.{method}"
            awaited = hasattr(member, f"a{method}") and f"a{method}"
            yield from described(f"{name}.{method}", getattr(member, method), awaited)


def meanings(model):
    """The docstring under each field, also of the inherited ones."""
    found = {}
    for cls in reversed(model.__mro__):
        if cls.__module__.startswith("judges."):
            [definition] = ast.parse(inspect.getsource(cls)).body
            for field, below in itertools.pairwise(definition.body):
                if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                    found[field.target.id] = " ".join(below.value.value.split())
    return found


def default_of(field):
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    return "" if default in (None, (), {}) else "`{}`".format(json.dumps(default).replace('"', ""))


def keys(model, without=()):
    rows = ["| key | default | meaning |", "|---|---|---|"]
    meaning = meanings(model)
    for name, field in model.model_fields.items():
        if name in without or f"{model.__name__}.{name}" in INTERNAL:
            continue
        assert name in meaning, f"{model.__name__}.{name} needs a docstring under it"
        values = typing.get_args(field.annotation) if typing.get_origin(field.annotation) is typing.Literal else ()
        listed = ", ".join(f"`{value}`" for value in values if name != "role")
        rows.append(f"| `{name}` | {default_of(field)} | {meaning[name]}{listed and f' One of {listed}.'} |")
    return "\n".join(rows)


def settings():
    yield "# Settings"
    yield (
        "This page is generated from the classes that read task, panel and audit files. An unknown key is an error. "
        "In Python, the keywords of `Task` and `Judge` are the same keys."
    )
    yield from ("## A task file", keys(judges.Task), "### A block", keys(Block))
    for kind in answers.KINDS:
        yield from (f"### A dimension with `{kind.key}`", keys(kind))
    yield from ("Under `errors` go these keys:", keys(Typology))
    yield from ("## A panel file", keys(PanelFile), "### A judge", keys(judges.Judge))
    yield "## An audit file"
    yield (
        "To change an audit, copy its file from [`audits/`](../../audits), edit the copy, and pass it to `--only`. "
        "Only the requests that your change alters are made again. Every file has these keys:"
    )
    yield keys(Audit)
    for audit in BUILT_IN:
        name, kind = audit.name, type(audit)
        yield f"### {name}"
        yield f"Its `alteration` is `{audit.alteration}`."
        if kind.model_fields.keys() - Audit.model_fields.keys():
            yield keys(kind, without=Audit.model_fields)


@pytest.mark.parametrize("parts", [commands, python, settings], ids=lambda parts: parts.__name__)
def test_the_reference_is_current(parts):
    page = ROOT / "docs" / "reference" / f"{parts.__name__}.md"
    text = "\n\n".join(parts()) + "\n"
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(text, encoding="utf-8")
    assert page.read_text(encoding="utf-8") == text, "run `UPDATE_DOCS=1 python start.py test -k reference`"
