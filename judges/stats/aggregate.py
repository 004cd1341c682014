"""From the members' votes to the panel's answer. A missing vote is NaN."""

from collections.abc import Sequence

import numpy as np

from judges.stats.arrays import TINY, Floats, Mask, ScoreRange, row_means

Weights = Sequence[float]  # one for each judge; with none, all count alike


def panel_answers(votes: Floats, numeric: Sequence[bool], median: bool, weights: Weights = ()) -> Floats:
    """Combine (judges, items, dimensions) votes into (items, dimensions) answers.

    A numeric dimension takes the median or the mean, and any other the majority. An answer is NaN unless more than
    half of the judges voted.
    """
    answers = combine(votes.reshape(len(votes), -1), median, weights).reshape(votes.shape[1:])
    for column, is_numeric in enumerate(numeric):
        if not is_numeric:
            answers[:, column] = majority(votes[:, :, column], weights=weights)
    return answers


def overall_score(
    answers: Sequence[Floats], ranges: Sequence[ScoreRange], weights: Sequence[float], onto: ScoreRange
) -> Floats:
    """The weighted mean of the answers on several dimensions, each mapped from its own range onto one."""
    bottom, top = onto
    mapped = []
    for values, (low, high) in zip(answers, ranges, strict=True):
        mapped.append(values if (low, high) == onto else bottom + (values - low) * (top - bottom) / (high - low))
    return np.asarray(np.round(np.average(mapped, axis=0, weights=weights), 13))  # so that 4 is not 3.999999999999999


def combine(votes: Floats, median: bool, weights: Weights = ()) -> Floats:
    """The median (the midpoint of an even number) or the mean of (judges, items) votes."""
    if len(set(weights)) > 1:
        return _with_quorum(votes, _weighted(votes, median, weights))
    ordered = np.sort(votes, axis=0)  # gaps go last, and the result cannot depend on the judges' order
    if not median:
        return _with_quorum(votes, row_means(ordered))
    voters = (~np.isnan(votes)).sum(axis=0)
    middle = np.take_along_axis(ordered, np.array([(voters - 1) // 2, voters // 2]), axis=0)
    return _with_quorum(votes, middle.mean(axis=0))


def with_gaps_at(value: float, votes: Floats, judges: Mask, median: bool, weights: Weights = ()) -> Floats:
    """What `combine` would give if every missing vote of these judges were this value."""
    return combine(np.where(np.isnan(votes) & judges[:, None], value, votes), median, weights)


def _weighted(votes: Floats, median: bool, weights: Weights) -> Floats:
    """With whole weights, this is what the judges would get by voting that many times each."""
    order = np.argsort(votes, axis=0)
    ordered = np.take_along_axis(votes, order, axis=0)
    counted = np.asarray(weights)[order] * ~np.isnan(ordered)
    shares = counted / np.maximum(counted.sum(axis=0), TINY)
    if not median:
        return np.asarray(np.round(np.nansum(shares * ordered, axis=0), 13))
    reached = np.round(shares.cumsum(axis=0), 9)
    middle = np.array([(reached >= 0.5).argmax(axis=0), (reached > 0.5).argmax(axis=0)])
    return np.asarray(np.take_along_axis(ordered, middle, axis=0).mean(axis=0))


def majority(votes: Floats, quorum: bool = True, weights: Weights = ()) -> Floats:
    """The choice with the most of the (judges, items) votes. A tie is NaN."""
    choices = range(int(np.nanmax(votes, initial=0)) + 1)
    per_judge = np.asarray(weights) if len(weights) else np.ones(len(votes))
    counts = np.round([per_judge @ (votes == choice) for choice in choices], 9)
    has_one_winner = (counts == counts.max(axis=0)).sum(axis=0) == 1
    winners = np.where(has_one_winner & counts.any(axis=0), counts.argmax(axis=0), np.nan)
    return _with_quorum(votes, winners) if quorum else winners


def spread(votes: Floats) -> Floats:
    """The highest vote less the lowest; NaN where there is none."""
    return np.asarray(np.fmax.reduce(votes, axis=0) - np.fmin.reduce(votes, axis=0))


def disputes(votes: Floats, nominal: Sequence[bool], gap: float) -> Mask:
    """Where (judges, items, dimensions) votes are more than `gap` apart, differ on a choice, or lack an answer."""
    unasked = np.isnan(votes).all(axis=(0, 1)) & ~np.isnan(votes).all()  # imports may lack a whole dimension
    settled = (np.ptp(votes, axis=0) <= np.where(nominal, 0, gap)) | unasked
    return np.asarray(~settled.all(axis=1))


def outcomes(preferences: Floats) -> Floats:
    """Preferences from 0 to 1 as a win (1), a tie (0.5) or a loss (0)."""
    return np.asarray((np.sign(np.round(preferences - 0.5, 9)) + 1) / 2)


def pair_disputes(preferences: Floats) -> Mask:
    """Where (judges, pairs) preferences do not all name the same winner."""
    won = outcomes(preferences)
    return np.asarray(~((won == 1).all(axis=0) | (won == 0).all(axis=0)))


def _with_quorum(votes: Floats, answers: Floats) -> Floats:
    voters = (~np.isnan(votes)).sum(axis=0)
    return np.where(2 * voters > len(votes), answers, np.nan)
