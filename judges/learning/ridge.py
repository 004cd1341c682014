"""Ridge regression in folds. It is solved on the examples' inner products, since they are far fewer than the features.

An altered copy is a further row: its features less its original's, with the target 0. So the fit is drawn towards
weights under which the alteration changes nothing.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge

from judges.backends.learned.heads import Scaling
from judges.backends.learned.reader import Features
from judges.stats.arrays import TINY, Floats, Ints, codes

PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0)  # where a row of features has a length of about 1
_INNER_FOLDS = 3
_MOST_TO_CHOOSE_BY = 600  # examples; the best penalty hardly depends on their number
_INTERCEPT = 10.0  # the square of a constant feature, which is large so that it is hardly penalised
_COPY_WEIGHT = 2.0  # beside 200 examples; with more it grows, so that the copies keep their say
_MEASURES_BESIDE_WORDS = 0.07  # their share of a row's squared length
_COMMON = 0.03  # of the rows; a word in more of them is multiplied faster in a dense matrix


@dataclass(frozen=True)
class Fit:
    """A head, as a weighted sum of the design's rows."""

    rows: Ints
    coefficients: Floats  # (row, output)
    means: Floats


class Design:
    """The examples' rows, and after them those of the copies."""

    def __init__(self, examples: Features, copies: Features, originals: Ints) -> None:
        """`originals` has the example of each copy. No label plays a part here."""
        self.size = len(examples.measures)
        self._examples_of_rows = np.concatenate([np.arange(self.size), originals])
        words = sparse.vstack([examples.words, copies.words], "csr")
        columns = np.flatnonzero(np.bincount(words.indices) > 1).astype(np.int32)  # a lone word teaches nothing
        spreads = examples.measures.std(axis=0)
        self.scaling = Scaling(examples.measures.mean(axis=0), np.where(spreads > 1e-6, spreads, 1), columns)

        copy_weight = _COPY_WEIGHT * max(self.size / 200, 1) ** 0.5
        own, altered = self.scaling.measures(examples), self.scaling.measures(copies)
        self._measures = np.vstack([own, copy_weight * (altered - own[originals])])
        own, altered = examples.words[:, columns], copies.words[:, columns]
        self._words = sparse.vstack([own, copy_weight * (altered - own[originals])], "csc")
        share = _MEASURES_BESIDE_WORDS if examples.words.shape[1] else 1.0
        self._measure_weight = share / examples.measures.shape[1]
        self._word_weight = 1 / 2  # words and pairs of words each have the length 1
        self._products = self._inner_products()

    def _inner_products(self) -> Floats:
        is_common = np.diff(self._words.indptr) > _COMMON * len(self._measures)
        common, rare = self._words[:, is_common].toarray(), self._words[:, ~is_common]
        dense = np.hstack([self._measure_weight**0.5 * self._measures, self._word_weight**0.5 * common])
        products = np.asarray(dense @ dense.T + self._word_weight * (rare @ rare.T), dtype=float)
        products[: self.size, : self.size] += _INTERCEPT
        return products

    def fit(self, examples: Ints, targets: Floats, penalty: float) -> Fit:
        """Learn from these examples and their copies. `targets` has a row for every example."""
        copies = self.size + np.flatnonzero(np.isin(self._examples_of_rows[self.size :], examples))
        rows, means = np.concatenate([examples, copies]), targets[examples].mean(axis=0)
        wanted = np.vstack([targets[examples] - means, np.zeros((len(copies), len(means)))])
        ridge = KernelRidge(penalty, kernel="precomputed").fit(self._products[np.ix_(rows, rows)], wanted)
        return Fit(rows, ridge.dual_coef_, means)

    def predict(self, fit: Fit, examples: Ints) -> Floats:
        return np.asarray(self._products[np.ix_(examples, fit.rows)] @ fit.coefficients + fit.means)

    def weights(self, fit: Fit) -> tuple[Floats, Floats, Floats]:
        """The same head as weights of the measures, weights of the words and intercepts, which hold no example."""
        coefficients = np.zeros((len(self._measures), len(fit.means)))
        coefficients[fit.rows] = fit.coefficients
        return (
            self._measure_weight * (self._measures.T @ coefficients),
            self._word_weight * (self._words.T @ coefficients),
            fit.means + _INTERCEPT * coefficients[: self.size].sum(axis=0),
        )


class CrossFit:
    """A fit for each fold, to some outputs that the same examples have labels for."""

    def __init__(self, design: Design, targets: Floats, folds: Ints) -> None:
        self._design, self._targets, self._folds = design, targets, folds
        self._labelled = labelled = np.flatnonzero(~np.isnan(targets).any(axis=1))
        self._taught_by = [labelled[folds[labelled] != fold] for fold in range(folds.max() + 1)]
        self._penalties = [self._best_penalty(examples[:_MOST_TO_CHOOSE_BY]) for examples in self._taught_by]
        self._fits = list(map(self._fit, self._taught_by, self._penalties))

    def _fit(self, examples: Ints, penalty: float) -> Fit:
        """A head's own level is the mean of the labels that it saw, and so is too low for a fold with high ones.

        That would cost 0.02 in rho at 200 labels. So each head is shifted until its mean over all the examples is the
        mean of all the labels. This one figure is common to every item, so it can raise no correlation.
        """
        fit = self._design.fit(examples, self._targets, penalty)
        gap = (self._targets[self._labelled] - self._design.predict(fit, self._labelled)).mean(axis=0)
        return replace(fit, means=fit.means + gap)

    def _best_penalty(self, examples: Ints) -> float:
        """It is chosen in further folds of these examples, so the held-out fold has no say."""
        design, targets = self._design, self._targets
        inner = codes(self._folds[examples]) % _INNER_FOLDS
        if not inner.any():  # one large group fills the sample
            return PENALTIES[len(PENALTIES) // 2]
        variances = np.maximum(targets[examples].var(axis=0), TINY)

        def error(penalty: float, fold: int) -> float:
            fit, tested = design.fit(examples[inner != fold], targets, penalty), examples[inner == fold]
            return float(np.sum((design.predict(fit, tested) - targets[tested]) ** 2 / variances))

        return min(PENALTIES, key=lambda penalty: sum(error(penalty, fold) for fold in np.unique(inner)))

    def weights(self) -> tuple[Floats, ...]:
        """Those of `Design.weights`, each with a row for each fold."""
        return tuple(map(np.array, zip(*map(self._design.weights, self._fits), strict=True)))

    def held_out(self) -> Floats:
        return self._each_fold_by(self._fits)

    def held_out_with_part(self, part: int, parts: int) -> Floats:
        """The same, had each fit learnt from only one of so many parts of its examples."""
        fewer = [np.array_split(examples, parts)[part] for examples in self._taught_by]
        return self._each_fold_by(list(map(self._fit, fewer, self._penalties)))

    def _each_fold_by(self, fits: list[Fit]) -> Floats:
        outputs = np.zeros(self._targets.shape)
        for fold, fit in enumerate(fits):
            tested = np.flatnonzero(self._folds == fold)
            outputs[tested] = self._design.predict(fit, tested)
        return outputs
