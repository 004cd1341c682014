"""Attention for many texts in one pass, with no padding.

A text is cut into spans, mostly its lines. Texts that begin alike have those spans in common, so a rubric is read once.
Where a text is cut depends on that text alone, and each span attends on its own. So the arithmetic is the same in any
batch, to the last bit. That matters with 8 bits, where a rounding that falls the other way grows from layer to layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import torch
import transformers

from judges.backends.local import cores, products

ATTENTION = "judges_spans"
_NO_STATES = torch.empty(0)


@dataclass(eq=False)
class Span:
    before: tuple["Span", ...]  # the text's earlier spans
    tokens: list[int]
    done: int = 0  # how many of the tokens have been read
    cache: dict[int, torch.Tensor] = field(default_factory=dict)  # by layer: (key or value, head, token, channel)
    states: torch.Tensor = _NO_STATES  # (token, channel) after the last layer, where a learned judge reads them

    @cached_property
    def start(self) -> int:
        return self.before[-1].end if self.before else 0

    @property
    def end(self) -> int:
        return self.start + len(self.tokens)

    @property
    def unread(self) -> list[int]:
        return self.tokens[self.done :]


@dataclass(frozen=True)
class _Layer:
    index: int
    scaling: float
    window: int | None  # how many tokens back it sees
    cap: float | None  # the bound on its logits, as in Gemma 2


def _mask(queries: int, keys: int, window: int | None, device: torch.device) -> torch.Tensor:
    """What is added to the logits: 0 where a query sees a key, and minus infinity elsewhere."""
    hidden = torch.full((queries, keys), -torch.inf, device=device)
    later = hidden.triu(keys - queries + 1)
    return later + hidden.tril(keys - queries - window) if window else later


def _attend(layer: _Layer, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """The tensors are (head, token, channel). The queries are those of the last tokens."""
    # The heads that share keys are stacked as rows, so that those keys are fetched once.
    stacked = queries.reshape(len(keys), -1, queries.shape[2])
    mask = _mask(queries.shape[1], keys.shape[1], layer.window, keys.device).repeat(len(queries) // len(keys), 1)
    if layer.cap:
        logits = layer.cap * torch.tanh(stacked @ keys.mT * layer.scaling / layer.cap)
        attended = (logits + mask).softmax(dim=-1) @ values
    elif stacked.is_cpu:
        attended = products.attended(stacked * layer.scaling, keys, values, mask)
    else:
        attended = torch.nn.functional.scaled_dot_product_attention(
            stacked[None], keys[None], values[None], mask, scale=layer.scaling
        )
    return attended.reshape(*queries.shape[:2], -1)


def _runs(spans: Sequence[Span]) -> list[list[Span]]:
    """The spans, in runs that follow one another in a text."""
    runs: list[list[Span]] = []
    for span in spans:
        if runs and runs[-1][-1] in span.before:
            runs[-1].append(span)
        else:
            runs.append([span])
    return runs


def _attend_run(layer: _Layer, queries: dict[Span, torch.Tensor], run: list[Span]) -> list[torch.Tensor]:
    """The keys and values are joined once for a run, and each span takes those up to its own end."""
    keys, values = torch.cat([span.cache[layer.index] for span in (*run[-1].before, run[-1])], dim=2)
    return [_attend(layer, queries[span], keys[:, : span.end], values[:, : span.end]) for span in run]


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
    lengths = [len(span.unread) for span in spans]
    for span, fresh in zip(spans, torch.split(torch.cat([key, value]), lengths, dim=2), strict=True):
        read = [span.cache[layer.index][:, :, : span.done]] if span.done else []
        span.cache[layer.index] = torch.cat([*read, fresh], dim=2)
    queries = dict(zip(spans, torch.split(query[0], lengths, dim=1), strict=True))
    each = cores.spread if query.is_cpu else map  # Apple's GPUs take work from one thread at a time
    attended = each(partial(_attend_run, layer, queries), _runs(spans))
    return torch.cat([part.transpose(0, 1) for run in attended for part in run])[None], None


transformers.AttentionInterface.register(ATTENTION, _attention)
