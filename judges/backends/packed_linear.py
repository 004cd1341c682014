"""Faster linear layers for x86 CPUs.

Reading a score takes a pass over some ten tokens, and the default kernels repack each weight matrix on every such
pass. Packing them once, for oneDNN, halves that time; the arithmetic stays float32.
"""

import platform

import torch


class _Packed(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 16)
        self._bias = linear.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y: torch.Tensor = torch.ops.mkldnn._linear_pointwise(x, self.weight, self._bias, "none", [], "")
        return y


def pack_linear_layers(model: torch.nn.Module) -> None:
    """Only attention and feed-forward layers, since other kinds of block reach into their layers' weights."""
    if not torch._C._has_mkldnn or platform.machine().lower() not in ("x86_64", "amd64"):
        return
    for block in [m for m in model.modules() if type(m).__name__.endswith(("Attention", "MLP"))]:
        for name in ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"):
            if type(layer := getattr(block, name, None)) is torch.nn.Linear:
                setattr(block, name, _Packed(layer))
