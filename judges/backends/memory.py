"""This machine's memory."""

import ctypes
import platform

from judges.backends.faults import Permanent
from judges.common.errors import log
from judges.spec.causes import Cause
from judges.spec.judge import Judge

_BESIDE_WEIGHTS = 1.7e9  # bytes, for the libraries and the texts that are being read
_IS_GLIBC = platform.libc_ver()[0] == "glibc"


def check_memory(judge: Judge, file_bytes: int) -> None:
    """Refuse a model that cannot fit, and warn of one that does not fit beside what else is running."""
    import psutil  # like torch, an optional extra

    from judges.backends.local.network import best_device

    device = best_device()
    if device == "cuda":  # it has memory of its own, where Apple's GPUs use the machine's
        return
    parameters = file_bytes / 2  # nearly every model is published with 16-bit weights
    as_int8 = parameters + _BESIDE_WEIGHTS
    in_full = (4 if device == "cpu" else 2) * parameters + _BESIDE_WEIGHTS
    needed = as_int8 if judge.precision == "int8" else in_full
    memory = psutil.virtual_memory()
    if needed > memory.total:
        fix = "Choose a smaller model, or one on a server."
        if as_int8 <= memory.total:
            fix = f"With `precision: int8` in a panel file it needs about {as_int8 / 1e9:.1f} GB."
        raise Permanent(
            Cause.MODEL,
            f"it needs about {needed / 1e9:.1f} GB of memory, and this machine has {memory.total / 1e9:.1f} GB. {fix}",
        )
    if needed > memory.available:
        said = "%s needs about %.1f GB of memory, and only %.1f GB is free. Close other programs, or it will be slow."
        log.warning(said, judge.model, needed / 1e9, memory.available / 1e9)


def release_freed_memory() -> None:
    """glibc keeps the large blocks that were freed between two that are in use. Loading a model leaves gigabytes."""
    if _IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
