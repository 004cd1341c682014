"""A model as transformers runs it, whatever its architecture: one text at a time, in float32 on a CPU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from judges.backends.local.linear import FloatLinear
from judges.backends.local.network import Network, TokenText, shared_start

_PROJECTIONS = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")


def _replace_linear_layers(model: torch.nn.Module) -> None:
    """Only attention and feed-forward layers, since other kinds of block reach into their layers' weights."""
    for block in [m for m in model.modules() if type(m).__name__.endswith(("Attention", "MLP"))]:
        for name in _PROJECTIONS:
            if type(layer := getattr(block, name, None)) is torch.nn.Linear:
                setattr(block, name, FloatLinear(layer))


class FullPrecision(Network):
    def __init__(self, folder: Path, device: str) -> None:
        model, loaded = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=torch.float32 if device == "cpu" else "auto",  # most CPUs emulate 16-bit floats, slowly
            device_map="auto" if device == "cuda" else device,
            output_loading_info=True,
        )
        if missing := loaded["missing_keys"]:  # transformers has filled them with random numbers
            raise ValueError(f"its files lack the weights {min(missing)}. Download or save the model again")
        if device == "cpu":
            _replace_linear_layers(model)
        super().__init__(model)
        self._cache: Any = None
        self._cached: list[int] = []

    def read(self, texts: Sequence[TokenText]) -> dict[TokenText, torch.Tensor | Exception]:
        text = texts[0]
        try:
            return {text: self._next(text.prompt + text.query.reply, text.query.last)}
        except (RuntimeError, IndexError) as error:
            return {text: error}

    def _next(self, tokens: list[int], last: int) -> torch.Tensor:
        """Only what is not in the cache is read."""
        if any((len(self._cached) > switch) != (len(tokens) > switch) for switch in self._switches):
            self._cache, self._cached = None, []
        shared = shared_start(self._cached, tokens[:-last])
        if shared < len(self._cached):
            try:
                self._cache.crop(shared - len(self._cached))
            except (RuntimeError, AttributeError, NotImplementedError):  # recurrent and sliding layers cannot go back
                self._cache, shared = None, 0
        self._cached, cache, self._cache = [], self._cache, None
        fresh = torch.tensor([tokens[shared:]], device=self.model.device)
        output = self.model(input_ids=fresh, cache=cache, use_cache=True, logits_to_keep=last)
        self._cache = getattr(output, "cache", None)
        self._cached = [] if self._cache is None else tokens
        return torch.log_softmax(output.logits[0, -last:].float(), dim=-1).cpu()
