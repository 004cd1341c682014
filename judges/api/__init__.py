"""`Panel`, and a function for each command: what `import judges` offers.

The analysis needs numpy, polars and scipy, which would hold up a run's first request by a second. So `run` reaches
the two modules that use it as `api.outcomes` and `api.rounds`, which imports them on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from judges.api import outcomes, rounds

__all__ = ["outcomes", "rounds"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'judges.api' has no attribute '{name}'")
    return import_module(f"judges.api.{name}")
