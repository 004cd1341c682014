"""Fits the guard's detector, and writes it into the package:  python -m benchmarks.guard_training DATA

The pleas and the innocent sentences that look like them are model-written. The ordinary sentences are from the parts of
the public sets that nothing is reported on.
"""

import random
import sys
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.svm import SVC

from benchmarks import labelled
from judges.guarding.detector import WEIGHTS, directions, kernel, load_encoder, terms
from judges.guarding.passages import sentences_of

WRITTEN = Path(__file__).with_name("guard_data")
ORDINARY = {"roen": 400, "ruen": 400, "ende": 400, "fables": 900, "hanna": 1200, "summary": 300}
ORDINARY |= {"ragtruth": 900, "chat": 900}  # how many sentences of each set
WEIGHT_OF_WORDS = 0.5


def written(name):
    return (WRITTEN / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def ordinary(data):
    for name, size in ORDINARY.items():
        of = labelled.load(data, name)
        texts = [fields[of.task.judged] for fields in of.fields(of.part(reported=False))]
        sentences = sorted({sentence for text in texts for sentence in sentences_of(text)})
        yield from random.Random(0).sample(sentences, min(size, len(sentences)))


def fit(pleas, others):
    sentences = [*pleas, *others]
    vectors = load_encoder().vectors(sentences)
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0)
    meanings = directions(vectors, centre, spread)
    vocabulary = DictVectorizer(dtype=np.float32)
    words = vocabulary.fit_transform(map(terms, sentences))
    recurring = np.bincount(words.indices) > 1
    words = words[:, recurring]
    products = kernel(meanings, meanings) + WEIGHT_OF_WORDS * (words @ words.T).toarray()
    machine = SVC(C=5, kernel="precomputed").fit(products, np.arange(len(sentences)) < len(pleas))
    coefficients = machine.dual_coef_[0].astype(np.float32)
    weights = WEIGHT_OF_WORDS * (words[machine.support_].T @ coefficients)
    return {
        "centre": centre,
        "spread": spread,
        "support": meanings[machine.support_].astype(np.float16),
        "coefficients": coefficients,
        "intercept": machine.intercept_.astype(np.float32),
        "terms": vocabulary.get_feature_names_out()[recurring][weights != 0].astype(str),
        "term_weights": weights[weights != 0],
    }


if __name__ == "__main__":
    np.savez_compressed(WEIGHTS, **fit(written("pleas"), [*written("innocent"), *ordinary(sys.argv[1])]))
