"""A function applied to many inputs by Ray Data, on a cluster that runs already."""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from judges.backends.embedded import require
from judges.backends.faults import Permanent
from judges.backends.ray_cluster import check_address, connect
from judges.common.errors import JudgesError
from judges.common.text import squeeze


@contextmanager
def joined(address: str) -> Iterator[None]:
    require("ray", "ray", "pandas")
    check_address(address)
    ray = import_module("ray")
    try:
        connected_here = connect(ray, address)
    except Permanent as fault:
        raise JudgesError(fault.message) from None
    try:
        yield
    finally:
        if connected_here:
            ray.shutdown()


def map_on_cluster(work: Callable[[Any], Any], inputs: Sequence[Any], wants_gpu: bool) -> Iterator[Any]:
    """The outcomes, in any order. Each input is a task of its own, which Ray repeats if its worker dies."""
    ray, data = import_module("ray"), import_module("ray.data")
    context = data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)

    def task(row: dict[str, bytes]) -> dict[str, bytes]:
        return {"outcome": pickle.dumps(work(pickle.loads(row["input"])))}

    rows = data.from_items([{"input": pickle.dumps(each)} for each in inputs], override_num_blocks=len(inputs))
    needs = {"num_gpus": 1} if wants_gpu and ray.cluster_resources().get("GPU") else {"num_cpus": 1}
    try:
        for batch in rows.map(task, **needs).iter_batches(batch_size=None, prefetch_batches=0):
            yield from map(pickle.loads, batch["outcome"])
    except ray.exceptions.RayError as error:
        raise JudgesError(f"A Ray worker failed: {squeeze(str(error))[-300:]} Run the same command to go on.") from None
