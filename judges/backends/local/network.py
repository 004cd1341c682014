"""What a neural network is asked, whatever its precision."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch


@dataclass(frozen=True)
class Query:
    """Asks for the log probabilities of what follows each of the `last` tokens of a prompt and its reply so far."""

    reply: list[int]
    last: int = 1


Value = TypeVar("Value")
Steps = Generator[Query, torch.Tensor, Value]  # work that yields queries, and is sent their log probabilities


@dataclass(eq=False)
class TokenText:
    """One request's prompt, and what it is waiting to be told."""

    prompt: list[int]
    query: Query = field(default_factory=lambda: Query([]))


class Network(ABC):
    def __init__(self, model: Any) -> None:
        self.model = model  # of transformers
        config = model.config.get_text_config()
        self.context = int(getattr(config, "max_position_embeddings", 1 << 30))  # the most tokens that it takes
        rope = getattr(config, "rope_parameters", None) or {}
        kinds = [rope, *(of_layers for of_layers in rope.values() if isinstance(of_layers, dict))]
        # The lengths beyond which `longrope` encodes every position of a text anew, its first ones too.
        self._switches = [of["original_max_position_embeddings"] for of in kinds if of.get("rope_type") == "longrope"]

    @abstractmethod
    def read(self, texts: Sequence[TokenText]) -> dict[TokenText, torch.Tensor | Exception]:
        """Make one pass over some of the texts, the first ones first. Returns the outcome of each query it finished."""


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def shared_start(*sequences: Sequence[int]) -> int:
    """The length of the start that they all have."""
    differing = (n for n, tokens in enumerate(zip(*sequences, strict=False)) if len(set(tokens)) > 1)
    return next(differing, min(map(len, sequences)))
