"""Work spread over the CPU's cores.

PyTorch's threads and ONNX Runtime's both spin while they wait, and would take the cores from each other and from
any other program. So each runs on one thread here, and one pool of threads that sleep does the spreading.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

COUNT = torch.get_num_threads()  # the physical cores, or OMP_NUM_THREADS
LEAST_ROWS = 32  # for a core of their own; with fewer, it would spend its time fetching the weights

_NAME = "judges-core"
_pool = ThreadPoolExecutor(COUNT, thread_name_prefix=_NAME)

Value = TypeVar("Value")


def _is_spread() -> bool:
    return threading.current_thread().name.startswith(_NAME)


def spread(work: Callable[..., Value], *arguments: Iterable[Any]) -> list[Value]:
    """Like `map`. Work that has been spread already stays on its core."""
    if _is_spread():
        return list(map(work, *arguments))

    def without_gradients(*given: Any) -> Value:
        with torch.inference_mode():
            return work(*given)

    return list(_pool.map(without_gradients, *arguments))


def by_tokens(layer: Callable[[torch.Tensor], torch.Tensor], x: torch.Tensor) -> torch.Tensor:
    """Apply a layer that treats each token on its own. Each core takes some of the tokens, if there are enough."""
    if x.shape[-2] < LEAST_ROWS * COUNT or not x.is_cpu or _is_spread():
        return layer(x)
    return torch.cat(spread(layer, x.chunk(COUNT, dim=-2)), dim=-2)


@contextmanager
def torch_on_one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
