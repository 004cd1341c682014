"""Linear layers that stand in for PyTorch's."""

import scipy.linalg
import torch

from judges.backends.local import cores
from judges.backends.local.products import ZERO, Product, as_bytes
from judges.backends.memory import release_freed_memory

_LARGEST = 127
_BLOCK = 32  # inputs that are rotated together
_PART = 8_000_000  # weights that one thread converts at a time, which bounds the memory that loading takes
_SMALL = 1_000_000  # weights; with fewer, a product takes less time than waking a thread
_IN_CACHE = 250_000  # weights that the CPU's cache holds through the steps of rounding
_ROTATION = torch.tensor(scipy.linalg.hadamard(_BLOCK) / _BLOCK**0.5, dtype=torch.float32)
_rotate_on_cpu = Product(_ROTATION.T)


def _parts(weights: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """A layer's outputs, in as many parts for each core."""
    if weights.numel() < _SMALL:
        return (weights,)
    rounds = -(-weights.numel() // (_PART * cores.COUNT))
    return weights.chunk(rounds * cores.COUNT)


def _multiply(products: list[Product], rows: torch.Tensor) -> torch.Tensor:
    if len(products) == 1:
        return products[0](rows)
    return torch.cat(cores.spread(lambda product: product(rows), products), dim=1)


def _rotated(rows: torch.Tensor) -> torch.Tensor:
    """A few of a layer's inputs are far larger than the rest, and rounding would leave the rest next to nothing.

    A Hadamard rotation spreads them over their neighbours. The weights are rotated too, so the product is the same.
    """
    if rows.shape[1] % _BLOCK:
        return rows
    blocks = rows.reshape(-1, _BLOCK)
    return (_rotate_on_cpu(blocks) if rows.is_cpu else blocks @ _ROTATION.to(rows.device)).view_as(rows)


def _largest(rows: torch.Tensor) -> torch.Tensor:
    """The largest absolute value of each row, and never 0."""
    return torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True)).clamp_(min=1e-20)


def quantized(weights: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Signed bytes, and a scale for each output.

    An x86 CPU without VNNI adds neighbouring products in 16 bits. The scale keeps that sum from overflowing, so every
    CPU computes the same product.
    """
    integers, scales = torch.empty(weights.shape, dtype=torch.int8), torch.empty(len(weights), 1)
    step = max(1, _IN_CACHE // weights.shape[1])
    for start in range(0, len(weights), step):
        rows = slice(start, start + step)
        rotated = _rotated(weights[rows].float())
        neighbours = rotated[:, :-1:2] + rotated[:, 1::2]
        scales[rows] = torch.maximum(_largest(rotated), _largest(neighbours)) / _LARGEST
        integers[rows] = as_bytes(rotated, scales[rows]).sub_(ZERO).view(torch.int8)
    return integers, scales.flatten()


class FloatLinear(torch.nn.Module):
    """Float32 on a CPU. PyTorch packs the weights anew for each pass, which doubles the time of a short one."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self._products = cores.spread(Product, _parts(linear.weight.detach()))
        self._outputs = linear.out_features
        self.bias = linear.bias
        release_freed_memory()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = _multiply(self._products, x.flatten(end_dim=-2)).view(*x.shape[:-1], self._outputs)
        return y if self.bias is None else y + self.bias


class Int8Linear(torch.nn.Module):
    """8-bit weights and inputs. Each token has its own scale, so no token's result depends on another's."""

    def __init__(self, weights: torch.Tensor, bias: torch.Tensor | None, device: str) -> None:
        super().__init__()
        self._bias = None if bias is None else bias.to(device, torch.float32, copy=True)
        self._outputs = len(weights)
        self._on_cpu = device == "cpu"
        if self._on_cpu:
            self._products = cores.spread(lambda part: Product(*quantized(part)), _parts(weights))
        else:
            integers, scales = zip(*cores.spread(quantized, _parts(weights)), strict=True)
            self._integers, self._scales = torch.cat(integers).to(device), torch.cat(scales).to(device)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return cores.by_tokens(self._forward, x)

    def _forward(self, x: torch.Tensor) -> torch.Tensor:
        rows = _rotated(x.flatten(end_dim=-2))
        scales = _largest(rows) / _LARGEST
        if self._on_cpu:
            y = _multiply(self._products, as_bytes(rows, scales))
        else:
            y = ((rows / scales).round_() @ self._integers.float().T).mul_(self._scales)
        y = y.mul_(scales).view(*x.shape[:-1], self._outputs)
        return y if self._bias is None else y + self._bias
