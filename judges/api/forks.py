"""polars waits for ever in a process that was forked after its threads had started. Work that needs them is refused."""

import multiprocessing
import os
import threading
from functools import cache

from judges.common.errors import JudgesError

_IMPORTED_IN = os.getpid()
_PATIENCE = 5  # seconds, for what takes a millisecond


def check_not_forked() -> None:
    may_be_forked = os.getpid() != _IMPORTED_IN or multiprocessing.parent_process() is not None
    if may_be_forked and not _polars_answers(os.getpid()):
        raise JudgesError(
            "This process was forked after polars had run, so polars would hang in it. Start worker processes with "
            '`multiprocessing.get_context("spawn")`, or use threads.'
        )


@cache
def _polars_answers(_process: int) -> bool:
    import polars as pl  # only a worker pays for this before its first request

    trial = threading.Thread(target=pl.LazyFrame({"n": [1, 2]}).group_by("n").len().collect, daemon=True)
    trial.start()
    trial.join(_PATIENCE)
    return not trial.is_alive()
