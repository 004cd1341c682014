"""Score text with a panel of open-weight judges, and learn how far the result can be trusted.

The public API is exactly `__all__`. Each name is imported on first use, so the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from judges.api.audit import aaudit, audit
    from judges.api.check import acheck, check
    from judges.api.compare import acompare, compare
    from judges.api.diff import diff
    from judges.api.exam import aexam, exam
    from judges.api.export import export
    from judges.api.filter import filter
    from judges.api.import_scores import import_scores
    from judges.api.init import init
    from judges.api.learn import learn
    from judges.api.panel import Panel
    from judges.api.report import report
    from judges.api.result import Result
    from judges.api.review import review
    from judges.api.run import arun, run
    from judges.api.select import select
    from judges.api.show import show
    from judges.api.tables import tables
    from judges.common.errors import InputError, JudgesError
    from judges.spec.judge import Judge
    from judges.spec.task import Task

__all__ = [
    "InputError",
    "Judge",
    "JudgesError",
    "Panel",
    "Result",
    "Task",
    "aaudit",
    "acheck",
    "acompare",
    "aexam",
    "arun",
    "audit",
    "check",
    "compare",
    "diff",
    "exam",
    "export",
    "filter",
    "import_scores",
    "init",
    "learn",
    "report",
    "review",
    "run",
    "select",
    "show",
    "tables",
]

# Any other name is in the file of its command, as `run` and `arun` are in api/run.py.
_MODULES = {"InputError": "common.errors", "JudgesError": "common.errors", "Judge": "spec.judge", "Task": "spec.task"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'judges' has no attribute '{name}'")
    command = name[1:] if name[1:] in __all__ else name.lower()
    module = _MODULES.get(name, f"api.{command}")
    return getattr(import_module(f"judges.{module}"), name)


def __dir__() -> list[str]:
    return __all__
