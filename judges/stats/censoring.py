"""Scores that crowd an end of the scale, carried beyond it by a censored normal (Tobit) model."""

import numpy as np
from scipy.special import log_ndtr

from judges.stats.arrays import Floats, Ints, centred, means_by, present

LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
MOST_STEPS = 50


def uncensored(scores: Floats, systems: Ints, shared_spread: bool) -> Floats:
    """One rater's scores, adjusted so that each system's mean is what it would be on a scale with no ends.

    The rater's highest score is read as "this or more", and its lowest as "this or less". Each score becomes its
    system's fitted mean plus its own influence on that mean, so the spread of the result shows the error of the fit.
    A system with no score between the ends cannot be fitted, and keeps its scores.

    With `shared_spread` the systems have one standard deviation, which misleads where they really differ in it.
    Without, each has its own, which misleads where a few broken texts are all that lies below a ceiling.
    """
    levels = np.unique(scores[present(scores)])
    if len(levels) < 3:
        return scores
    half_steps = np.minimum(np.diff(levels), 1) / 2  # a 10 stands for anything from 9.5 up
    values = np.clip(scores, levels[0] + half_steps[0], levels[-1] - half_steps[-1])
    sides = np.select([scores == levels[-1], scores == levels[0]], [1.0, -1.0])
    fitted = present(scores) & np.isin(systems, systems[present(scores) & (sides == 0)])
    parts = [fitted]
    if not shared_spread:
        parts = [fitted & (systems == system) for system in np.unique(systems[fitted])]

    adjusted = scores.copy()
    for part in parts:
        if sides[part].any():
            labels = np.unique(systems[part], return_inverse=True)[1]
            adjusted[part] = _means_plus_influences(values[part], sides[part], labels)
    return adjusted


def _means_plus_influences(values: Floats, sides: Floats, labels: Ints) -> Floats:
    """Fit a mean for each label and one spread, by Newton's method on the log-likelihood.

    `sides` is 1 where the truth is at least the value, -1 where it is at most that, and 0 where it is equal.
    The parameters are Olsen's, `location` = mean / sd and `precision` = 1 / sd, in which there is a single peak.
    """
    centre, unit = values.mean(), values.std()
    values = (values - centre) / unit
    exact = sides == 0
    location = means_by(values, labels)
    precision = 1.0
    for _ in range(MOST_STEPS):
        z = precision * values - location[labels]
        inverse_mills = np.exp(-(z**2) / 2 - LOG_ROOT_TWO_PI - log_ndtr(-sides * z))
        by_location = np.where(exact, z, sides * inverse_mills)  # each score's gradient
        by_precision = exact / precision - by_location * values
        curvature = np.where(exact, 1, by_location * (by_location - z))

        # The information matrix is diagonal but for the precision, so it is solved by eliminating the locations.
        information = np.bincount(labels, curvature)
        coupling = np.bincount(labels, curvature * values) / information
        remaining = curvature @ values**2 + exact.sum() / precision**2 - information @ coupling**2
        on_precision = (by_precision + coupling[labels] * by_location) / remaining

        precision_step = max(on_precision.sum(), -precision / 2)
        location_step = np.bincount(labels, by_location) / information + coupling * precision_step
        if max(abs(precision_step), np.abs(location_step).max()) < 1e-7:
            break
        precision += precision_step
        location += location_step

    means = location / precision
    on_mean = (by_location / information[labels] + (coupling - means)[labels] * on_precision) / precision
    return np.asarray(centre + unit * (means[labels] + np.bincount(labels)[labels] * centred(on_mean, labels)))
