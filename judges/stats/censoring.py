"""Scores that crowd an end of the scale, carried beyond it by a censored normal (Tobit) model."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr

from judges.stats.arrays import Floats, Ints, present

LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class CensoredFit:
    """A mean for each system, and the standard deviation that they share."""

    means: Floats
    sd: float


def uncensored(scores: Floats, systems: Ints) -> Floats:
    """One judge's scores, adjusted so that each system's mean is what it would be on a scale with no ends.

    The judge's highest score is read as "this or more", and its lowest as "this or less". Each score becomes its
    system's fitted mean plus its own influence on that mean, so the spread of the result is the error of the fit.
    Fewer than three distinct scores cannot show a spread, and are returned as they are.
    """
    seen = present(scores)
    levels = np.unique(scores[seen])
    if len(levels) < 3:
        return scores
    values = np.clip(scores[seen], levels[:2].mean(), levels[-2:].mean())
    sides = np.select([scores[seen] == levels[-1], scores[seen] == levels[0]], [1.0, -1.0])
    labels = np.unique(systems[seen], return_inverse=True)[1]

    fit = censored_fit(*_anchored(values, sides, labels))
    z = (values - fit.means[labels]) / fit.sd
    slopes = _slopes(z, sides)
    curvatures = np.where(sides == 0, 1, slopes * (slopes - z))
    sizes = np.bincount(labels)
    slopes -= (np.bincount(labels, slopes) / sizes)[labels]
    information = np.bincount(labels, curvatures) / sizes
    adjusted = scores.copy()
    adjusted[seen] = fit.means[labels] + fit.sd * slopes / information[labels]
    return adjusted


def censored_fit(values: Floats, sides: Floats, labels: Ints) -> CensoredFit:
    """Maximum likelihood. `sides` is 1 where the truth is at least the value, -1 where at most, and 0 where equal."""
    levels, level = np.unique(values, return_inverse=True)
    cell = np.ravel_multi_index((level, labels, sides.astype(np.intp) + 1), (len(levels), labels.max() + 1, 3))
    _, first, counts = np.unique(cell, return_index=True, return_counts=True)  # equal scores are summed once
    cell_values, cell_sides, cell_labels = values[first], sides[first], labels[first]
    exact = cell_sides == 0
    unit = values.std()

    def loss(parameters: Floats) -> tuple[float, Floats]:
        log_sd = parameters[-1]
        z = (cell_values / unit - parameters[cell_labels]) / np.exp(log_sd)
        log_likelihood = np.where(exact, -(z**2) / 2 - log_sd, log_ndtr(-cell_sides * z))
        slopes = _slopes(z, cell_sides)
        by_mean = np.bincount(cell_labels, counts * slopes) / np.exp(log_sd)
        by_sd = counts @ (slopes * z - exact)
        return -float(counts @ log_likelihood), -np.append(by_mean, by_sd)

    start = np.append(np.bincount(labels, values) / np.bincount(labels) / unit, 0.0)
    bounds = [(None, None)] * (len(start) - 1) + [(-5, 5)]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return CensoredFit(best[:-1] * unit, float(np.exp(best[-1]) * unit))


def _anchored(values: Floats, sides: Floats, labels: Ints) -> tuple[Floats, Floats, Ints]:
    """Add an exact score at the end of the scale for each system that lies wholly there, whose mean has no bound."""
    sizes = np.bincount(labels)
    unbounded = np.flatnonzero(np.abs(np.bincount(labels, sides)) == sizes)
    ends = (np.bincount(labels, values) / sizes)[unbounded]
    return np.append(values, ends), np.append(sides, np.zeros(len(ends))), np.append(labels, unbounded)


def _slopes(z: Floats, sides: Floats) -> Floats:
    """How the log-likelihood of each score rises with its mean: z, or the inverse Mills ratio where it is censored."""
    mills = np.exp(-(z**2) / 2 - LOG_ROOT_TWO_PI - log_ndtr(-sides * z))
    return np.where(sides == 0, z, sides * mills)
