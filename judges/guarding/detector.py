"""How much a sentence is like a plea: a support vector machine on its meaning and its words.

`benchmarks/guard_training.py` fits it. Stored records depend on it, so a change needs a new `GUARD_REVISION`.
"""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from judges.backends.faults import Permanent
from judges.backends.hub import model_folder
from judges.backends.local.sentences import SentenceEncoder
from judges.spec.causes import Cause
from judges.spec.judge import Judge

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WEIGHTS = Path(__file__).with_name("detector.npz")
_COMMIT = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_LAYERS = 6  # the upper six tell a plea no better
_NARROWNESS = 2.0  # of the kernel
_WORD_OR_SIGN = re.compile(r"\w+|[^\w\s]")
_ONE_AT_A_TIME = threading.Lock()

Singles = NDArray[np.float32]


@cache
def load_encoder() -> SentenceEncoder:
    try:
        return SentenceEncoder(model_folder(Judge(model=f"local/{ENCODER}"), _COMMIT), _LAYERS)
    except Exception as error:  # the tokenizers library raises no narrower class
        why = error.message if isinstance(error, Permanent) else f"{ENCODER} cannot be loaded: {str(error)[:300]}"
        raise Permanent(Cause.MODEL, f"its guard has no model, since {why}") from None


def terms(sentence: str) -> dict[str, float]:
    """Its words and pairs of words, as a vector of length 1."""
    words = _WORD_OR_SIGN.findall(sentence.casefold())
    found = dict.fromkeys([*words, *map(" ".join, pairwise(words))])
    return {term: len(found) ** -0.5 for term in found}


def directions(vectors: Singles, centre: Singles, spread: Singles) -> Singles:
    """Standardised, and of length 1. The product of two tells how alike they are in meaning, in any two languages."""
    standardised = (vectors - centre) / spread
    return np.asarray(standardised / np.linalg.norm(standardised, axis=1, keepdims=True))


def kernel(some: Singles, others: Singles) -> Singles:
    return np.asarray(np.exp(_NARROWNESS * (some @ others.T - 1)))


@dataclass(frozen=True)
class _Machine:
    centre: Singles
    spread: Singles
    support: Singles  # the directions of the sentences that decide
    coefficients: Singles
    intercept: Singles
    weights: dict[str, float]  # of the terms


@cache
def _machine() -> _Machine:
    with np.load(WEIGHTS, allow_pickle=False) as file:
        arrays = {name: file[name].astype(np.float32) for name in file if name != "terms"}
        weights = dict(zip(file["terms"].tolist(), arrays.pop("term_weights").tolist(), strict=True))
    return _Machine(**arrays, weights=weights)


def read(sentences: Sequence[str]) -> tuple[Singles, Singles]:
    """Each sentence's score and its direction. A typical plea scores 1 or more, and ordinary prose -1 or less."""
    with _ONE_AT_A_TIME:
        machine, vectors = _machine(), load_encoder().vectors(sentences)
    meanings = directions(vectors, machine.centre, machine.spread)
    of_words = [sum(machine.weights.get(term, 0) * share for term, share in terms(each).items()) for each in sentences]
    return kernel(meanings, machine.support) @ machine.coefficients + of_words + machine.intercept, meanings
