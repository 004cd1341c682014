"""From the members' votes to the panel's answer. A missing vote is NaN."""

from collections.abc import Sequence

import numpy as np

from judges.stats.arrays import Floats, Scale, row_means


def panel_answers(votes: Floats, numeric: Sequence[bool], median: bool) -> Floats:
    """Combine (judges, items, dimensions) votes into (items, dimensions) answers.

    A numeric dimension takes the median or the mean, and any other the majority. An answer is NaN unless more than
    half of the judges voted.
    """
    answers = np.empty(votes.shape[1:])
    for column, is_numeric in enumerate(numeric):
        if is_numeric:
            answers[:, column] = combine(votes[:, :, column], median)
        else:
            answers[:, column] = majority(votes[:, :, column])
    return answers


def overall_score(answers: Sequence[Floats], ranges: Sequence[Scale], weights: Sequence[float], onto: Scale) -> Floats:
    """The weighted mean of the answers on several dimensions, each mapped from its own range onto one."""
    bottom, top = onto
    mapped = []
    for values, (low, high) in zip(answers, ranges, strict=True):
        mapped.append(values if (low, high) == onto else bottom + (values - low) * (top - bottom) / (high - low))
    return np.asarray(np.round(np.average(mapped, axis=0, weights=weights), 13))  # so that 4 is not 3.999999999999999


def combine(votes: Floats, median: bool) -> Floats:
    """The median (the midpoint of an even number) or the mean of (judges, items) votes."""
    ordered = np.sort(votes, axis=0)  # gaps go last, and the result cannot depend on the judges' order
    if not median:
        return _with_quorum(votes, row_means(ordered))
    voters = (~np.isnan(votes)).sum(axis=0)
    items = np.arange(votes.shape[1])
    lower = ordered[(voters - 1) // 2, items]
    upper = ordered[voters // 2, items]
    return _with_quorum(votes, (lower + upper) / 2)


def majority(votes: Floats, quorum: bool = True) -> Floats:
    """The choice with the most of the (judges, items) votes. A tie is NaN."""
    choices = range(int(np.nanmax(votes, initial=0)) + 1)
    counts = np.array([(votes == choice).sum(axis=0) for choice in choices])
    has_one_winner = (counts == counts.max(axis=0)).sum(axis=0) == 1
    winners = np.where(has_one_winner & counts.any(axis=0), counts.argmax(axis=0), np.nan)
    return _with_quorum(votes, winners) if quorum else winners


def spread(votes: Floats) -> Floats:
    """The highest vote less the lowest; NaN where there is none."""
    return np.asarray(np.fmax.reduce(votes, axis=0) - np.fmin.reduce(votes, axis=0))


def _with_quorum(votes: Floats, answers: Floats) -> Floats:
    voters = (~np.isnan(votes)).sum(axis=0)
    return np.where(2 * voters > len(votes), answers, np.nan)
