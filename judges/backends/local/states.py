"""A model's hidden states as an item's features. No layer above those that are wanted is loaded.

The features are two mean states at the last of those layers: of the judged text, and of the tokens after the item.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
import transformers
from jinja2 import TemplateError
from numpy.typing import NDArray
from safetensors import SafetensorError

from judges.backends.faults import Fault, Permanent
from judges.backends.learned.reader import Texts
from judges.backends.local.attention import Span
from judges.backends.local.chat import Chat
from judges.backends.local.cores import torch_on_one_thread
from judges.backends.local.eight_bit import EightBit
from judges.backends.local.loading import ARCHITECTURES
from judges.backends.local.network import TokenText, best_device, shared_start
from judges.spec.causes import Cause
from judges.spec.prompt import Prompt
from judges.spec.task import Task

Outcome = NDArray[np.float16] | Fault

_LONGEST_WINDOW = 512  # tokens
_BLANK = "\u2400"  # in place of a text, to find where that text lies among a prompt's tokens
_LOAD_ERRORS = (OSError, ValueError, RuntimeError, SafetensorError, TemplateError, AttributeError)


def _cannot_load(folder: Path, error: Exception) -> Permanent:
    return Permanent(Cause.MODEL, f"{folder} cannot be loaded as a reader: {str(error)[:300]}")


def layers_and_kind(folder: Path) -> tuple[int, bool]:
    """How many layers a model has, and whether it can read under the rubric."""
    try:
        config = transformers.AutoConfig.from_pretrained(folder)
        return int(config.get_text_config().num_hidden_layers), config.model_type in ARCHITECTURES
    except _LOAD_ERRORS as error:
        raise _cannot_load(folder, error) from None


def load_states(folder: Path, layers: int, task: Task, under_rubric: bool = True) -> "States":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return (UnderTheRubric if under_rubric else InWindows)(folder, layers, task)
    except _LOAD_ERRORS as error:
        raise _cannot_load(folder, error) from None


class States(ABC):
    @abstractmethod
    def read(self, waiting: Sequence[Texts]) -> dict[Texts, Outcome]:
        """Make one pass over some of the texts, the first ones first. Returns the outcome of each that it finished."""


def _features(states: torch.Tensor, *parts: slice | torch.Tensor) -> Outcome:
    """Each token's state is first brought to one size, since a few are far larger than the rest."""
    normalised = states / states.square().mean(dim=-1, keepdim=True).sqrt()
    means = torch.cat([normalised[part].mean(dim=0) for part in parts])
    if not means.isfinite().all():
        return Fault(Cause.MODEL, "the model failed on this text: its numbers overflowed")
    return means.cpu().numpy().astype(np.float16)


def _failed(error: Exception) -> Fault:
    return Fault(Cause.MODEL, f"the model failed on this text: {str(error)[:300]}")


@dataclass(frozen=True)
class _Prompted:
    text: TokenText
    judged: slice
    closing: slice


class UnderTheRubric(States):
    """A language model with 8-bit weights reads the prompt that it would get as a judge, up to the answer."""

    def __init__(self, folder: Path, layers: int, task: Task) -> None:
        self._prompt = Prompt(task, reasons=False)
        self._chat = Chat(folder)
        self._frame = self._tokens({block.field: _BLANK for block in task.blocks})
        with torch_on_one_thread():
            self._network = EightBit(folder, best_device(), self._chat, layers)
        self._network.model.base_model.layers[-1].register_forward_hook(_keep_states, with_kwargs=True)
        self._open: WeakKeyDictionary[Texts, _Prompted] = WeakKeyDictionary()

    def _tokens(self, fields: Mapping[str, str]) -> list[int]:
        return self._chat.prompt(self._prompt.messages(fields))

    def _prompted(self, fields: Mapping[str, str]) -> _Prompted:
        tokens, without = self._tokens(fields), self._tokens({**fields, self._prompt.task.judged: _BLANK})
        start = min(shared_start(tokens, without), len(tokens) - 1)
        end = max(len(tokens) - shared_start(tokens[::-1], without[::-1]), start + 1)
        closing = max(shared_start(tokens[::-1], self._frame[::-1]), 1)
        return _Prompted(TokenText(tokens), slice(start, end), slice(-closing, None))

    def read(self, waiting: Sequence[Texts]) -> dict[Texts, Outcome]:
        for texts in waiting:
            if texts not in self._open:
                self._open[texts] = self._prompted(texts.fields)
            if (length := len(self._open[texts].text.prompt)) > self._network.context:
                said = f"its {length:,} tokens do not fit the reader's context of {self._network.context:,}."
                return {texts: Fault(Cause.CONTEXT, f"{said} Shorten the text, or use the reader `fast`.")}
        texts_of = {self._open[texts].text: texts for texts in waiting}
        with torch.inference_mode(), torch_on_one_thread():
            ended = self._network.read(list(texts_of))
            return {texts_of[text]: self._outcome(texts_of[text], outcome) for text, outcome in ended.items()}

    def _outcome(self, texts: Texts, of_network: torch.Tensor | Exception) -> Outcome:
        prompted = self._open.pop(texts)
        if isinstance(of_network, Exception):
            return _failed(of_network)
        states = torch.cat([span.states for span in self._network.spans_of(prompted.text)])
        return _features(states, prompted.judged, prompted.closing)


def _keep_states(_module: Any, _given: Any, keywords: Mapping[str, Any], output: Any) -> None:
    spans: Sequence[Span] = keywords["spans"]
    states = output[0] if isinstance(output, tuple) else output
    for span, of_span in zip(spans, states[0].split([len(span.unread) for span in spans]), strict=True):
        span.states = of_span.clone()  # a view would keep the whole pass in memory


class InWindows(States):
    """Any other model, such as an encoder, reads the item alone, a window at a time, at full precision.

    All of the item's tokens take the place of those after it.
    """

    def __init__(self, folder: Path, layers: int, task: Task) -> None:
        self._task, self._layers = task, layers
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        config = transformers.AutoConfig.from_pretrained(folder)
        config.num_hidden_layers = layers
        model = transformers.AutoModel.from_pretrained(folder, config=config, dtype=torch.float32)
        self._model = (model.get_encoder() if config.is_encoder_decoder else model).to(best_device()).eval()
        self._window = min(self._tokenizer.model_max_length, _LONGEST_WINDOW)

    def read(self, waiting: Sequence[Texts]) -> dict[Texts, Outcome]:
        try:
            with torch.inference_mode():
                return {waiting[0]: self._read(waiting[0].fields)}
        except (RuntimeError, IndexError, ValueError) as error:
            return {waiting[0]: _failed(error)}

    def _read(self, fields: Mapping[str, str]) -> Outcome:
        task = self._task
        context = f"{task.context_of(fields)}\n\n".lstrip()
        windows = self._tokenizer(
            context + fields[task.judged],
            truncation=True,
            max_length=self._window,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            split_special_tokens=True,
        )
        of_windows = [
            self._model(input_ids=torch.tensor([tokens], device=self._model.device), output_hidden_states=True)
            for tokens in windows["input_ids"]
        ]
        states = torch.cat([each.hidden_states[self._layers][0] for each in of_windows])
        is_judged = torch.tensor([end > len(context) for window in windows["offset_mapping"] for _, end in window])
        return _features(states, is_judged if is_judged.any() else slice(None), slice(None))
