"""A vector for each sentence, from the lower layers of an encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from tokenizers import Tokenizer

from judges.backends.local.cores import torch_on_one_thread

_MOST_TOKENS = 512
_AT_ONCE = 16


class SentenceEncoder:
    def __init__(self, folder: Path, layers: int) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.enable_padding()
        self._model = transformers.AutoModel.from_pretrained(folder, num_hidden_layers=layers).eval()

    def vectors(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """The mean state of each sentence's tokens. Those of like length are read together, so little is padded."""
        by_length = np.argsort(list(map(len, sentences)), kind="stable")
        vectors = np.zeros((len(sentences), self._model.config.hidden_size), np.float32)
        with torch.inference_mode(), torch_on_one_thread():
            for start in range(0, len(sentences), _AT_ONCE):
                places = by_length[start : start + _AT_ONCE]
                encoded = self._tokenizer.encode_batch([sentences[place] for place in places])
                mask = torch.tensor([each.attention_mask for each in encoded])
                states = self._model(torch.tensor([each.ids for each in encoded]), mask).last_hidden_state
                vectors[places] = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        return vectors
