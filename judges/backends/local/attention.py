"""Attention for many texts in one pass, with no padding.

A text is cut into spans, mostly its lines. Texts that begin alike have those spans in common, so a rubric is read once.
Where a text is cut depends on that text alone, and each span attends on its own. So the arithmetic is the same in any
batch, to the last bit. That matters with 8 bits, where a rounding that falls the other way grows from layer to layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Any

import torch
import transformers

from judges.backends.local import cores

ATTENTION = "judges_spans"


@dataclass(eq=False)
class Span:
    before: tuple["Span", ...]  # the text's earlier spans
    tokens: list[int]
    done: int = 0  # how many of the tokens have been read
    cache: dict[int, torch.Tensor] = field(default_factory=dict)  # by layer: (token, key or value, head, channel)

    @property
    def start(self) -> int:
        return sum(len(span.tokens) for span in self.before)

    @property
    def unread(self) -> list[int]:
        return self.tokens[self.done :]


@dataclass(frozen=True)
class _Layer:
    index: int
    scaling: float
    window: int | None  # how many tokens back it sees
    cap: float | None  # the bound on its logits, as in Gemma 2


def _attend(layer: _Layer, span: Span, queries: torch.Tensor) -> torch.Tensor:
    keys, values = torch.cat([part.cache[layer.index] for part in (*span.before, span)]).permute(1, 2, 0, 3)
    positions = torch.arange(keys.shape[1], device=keys.device)
    distance = positions[-len(queries) :, None] - positions
    visible = (distance >= 0) & (distance < (layer.window or len(positions)))
    # The heads that share keys are stacked as rows, so that those keys are fetched once.
    sharing = queries.shape[1] // len(keys)
    stacked = queries.transpose(0, 1).reshape(len(keys), -1, queries.shape[2])
    visible = visible.repeat(sharing, 1)
    attended: torch.Tensor
    if layer.cap:
        logits = layer.cap * torch.tanh(stacked @ keys.mT * layer.scaling / layer.cap)
        attended = logits.masked_fill(~visible, -torch.inf).softmax(dim=-1) @ values
    else:
        attended = torch.nn.functional.scaled_dot_product_attention(
            stacked[None], keys[None], values[None], visible, scale=layer.scaling
        )
    return attended.reshape(-1, len(queries), attended.shape[-1]).transpose(0, 1)


def _attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    spans: Sequence[Span],
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """What transformers calls in each layer. The tensors are (1, head, token, channel), of all the unread tokens."""
    layer = _Layer(module.layer_idx, scaling or query.shape[-1] ** -0.5, sliding_window, softcap)
    cuts = list(accumulate(len(span.unread) for span in spans))[:-1]
    fresh = torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)], dim=1)
    for span, its in zip(spans, fresh.tensor_split(cuts), strict=True):
        span.cache[layer.index] = torch.cat([span.cache[layer.index][: span.done], its]) if span.done else its.clone()
    each = cores.spread if query.is_cpu else map  # Apple's GPUs take work from one thread at a time
    attended = each(partial(_attend, layer), spans, query[0].transpose(0, 1).tensor_split(cuts))
    return torch.cat(list(attended))[None], None


transformers.AttentionInterface.register(ATTENTION, _attention)
