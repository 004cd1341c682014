"""Score text with a panel of open-weight judges, and learn how far the result can be trusted.

The public API is exactly `__all__`. Each name is imported on first use, so the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from judges.api.audit import aaudit, audit
    from judges.api.check import acheck, check
    from judges.api.exam import aexam, exam
    from judges.api.import_scores import import_scores
    from judges.api.init import init
    from judges.api.report import report
    from judges.api.result import Result
    from judges.api.review import review
    from judges.api.run import arun, run
    from judges.api.show import show
    from judges.api.tables import tables
    from judges.spec.errors import InputError, JudgesError

__all__ = [
    "InputError",
    "JudgesError",
    "Result",
    "aaudit",
    "acheck",
    "aexam",
    "arun",
    "audit",
    "check",
    "exam",
    "import_scores",
    "init",
    "report",
    "review",
    "run",
    "show",
    "tables",
]

_HOMES = {"InputError": "spec.errors", "JudgesError": "spec.errors", "Result": "api.result"}
_HOMES |= {f"a{name}": f"api.{name}" for name in ("audit", "check", "exam", "run")}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'judges' has no attribute '{name}'")
    return getattr(import_module(f"judges.{_HOMES.get(name, f'api.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
