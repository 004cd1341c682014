"""Attention for many texts in one pass, with no padding.

A text is cut into spans, mostly its lines. Texts that begin alike have those spans in common, so a rubric is read once.
Where a text is cut depends on that text alone, and each span attends on its own. So the arithmetic is the same in any
batch, to the last bit. That matters with 8 bits, where a rounding that falls the other way grows from layer to layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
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


def _attend(span: Span, layer: int, queries: torch.Tensor, scaling: float | None, window: int | None) -> torch.Tensor:
    keys, values = torch.cat([part.cache[layer] for part in (*span.before, span)]).permute(1, 2, 0, 3)
    positions = torch.arange(keys.shape[1], device=keys.device)
    distance = positions[-len(queries) :, None] - positions
    visible = (distance >= 0) & (distance < (window or len(positions)))
    # The heads that share keys are stacked as rows, so that those keys are fetched once.
    sharing = queries.shape[1] // len(keys)
    stacked = queries.transpose(0, 1).reshape(len(keys), -1, queries.shape[2])
    attended = torch.nn.functional.scaled_dot_product_attention(
        stacked[None], keys[None], values[None], visible.repeat(sharing, 1), scale=scaling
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
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """What transformers calls in each layer. The tensors are (1, head, token, channel), of all the unread tokens."""
    layer = module.layer_idx
    cuts = list(accumulate(len(span.unread) for span in spans))[:-1]
    fresh = torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)], dim=1)
    for span, its in zip(spans, fresh.tensor_split(cuts), strict=True):
        span.cache[layer] = torch.cat([span.cache[layer][: span.done], its]) if span.done else its.clone()
    attended = cores.spread(
        lambda span, queries: _attend(span, layer, queries, scaling, sliding_window),
        spans,
        query[0].transpose(0, 1).tensor_split(cuts),
    )
    return torch.cat(attended)[None], None


transformers.AttentionInterface.register(ATTENTION, _attention)
