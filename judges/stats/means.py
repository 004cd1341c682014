"""Means and differences whose intervals treat a group of items as one draw."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from judges.stats.arrays import LEVEL, MIN_GROUPS, TINY, Estimate, Floats, Ints, means_by, present

POWER = 0.8


def from_influence(value: float, influence: Floats, groups: Ints) -> Estimate:
    """An estimate whose error is the sum of `influence`, a term per item: the cluster-robust standard error."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], influence)
    if len(totals) < MIN_GROUPS:
        return Estimate(value, len(influence), reason=f"no interval: fewer than {MIN_GROUPS} groups")
    return Estimate(
        value, len(influence), math.sqrt(totals @ totals * len(totals) / (len(totals) - 1)), len(totals) - 1
    )


def mean(values: Floats, groups: Ints | None = None) -> Estimate:
    """The mean over items. With one item a group, its interval is the usual t interval."""
    keep = present(values)
    if not keep.any():
        return Estimate(None, reason="no scores")
    values, groups = values[keep], np.flatnonzero(keep) if groups is None else groups[keep]
    return from_influence(float(values.mean()), (values - values.mean()) / len(values), groups)


def welch(a: Estimate, b: Estimate) -> Estimate:
    """The difference of two independent means."""
    if a.value is None or b.value is None:
        return Estimate(None, reason="no scores")
    if a.se is None or b.se is None:
        return Estimate(a.value - b.value, min(a.n, b.n), reason=a.reason or b.reason)
    variance = a.se**2 + b.se**2
    df = variance**2 / (a.se**4 / a.df + b.se**4 / b.df) if variance > TINY else a.df + b.df
    return Estimate(a.value - b.value, min(a.n, b.n), math.sqrt(variance), df)


def wilson(right: float, n: float) -> tuple[float, float]:
    """The 95% interval of a share, which stays honest at 0 and 1."""
    z = float(ndtri((1 + LEVEL) / 2))
    centre, half = right + z * z / 2, z * math.sqrt(right * (n - right) / n + z * z / 4)
    return max((centre - half) / (n + z * z), 0.0), min((centre + half) / (n + z * z), 1.0)


def holm(p_values: Sequence[float | None], tests: int | None = None) -> list[float | None]:
    """Holm's adjusted p-values. `tests` is the size of the family, where it is larger than the list."""
    order = sorted((p, n) for n, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, n) in enumerate(order):
        adjusted[n] = highest = min(1.0, max(highest, p * ((tests or len(order)) - rank)))
    return adjusted


def sample_needed(estimate: Estimate, margin: float, tests: int = 1) -> int | None:
    """The n at which a true distance of `margin` would show four times in five, at the spread seen so far."""
    if estimate.se is None or margin < 1e-9:
        return None
    quantiles = float(stdtrit(estimate.df, 1 - (1 - LEVEL) / 2 / tests) + ndtri(POWER))
    return max(math.ceil(estimate.n * (quantiles * estimate.se / margin) ** 2), estimate.n + 1)


def adjusted_means(values: Floats, systems: Ints, groups: Ints) -> Floats | None:
    """Each system's mean as if it had been scored on every group: least squares on system plus group.

    None where the systems are not all linked through shared groups.
    """
    from scipy.sparse import csr_array, diags_array

    keep = present(values)
    size = int(systems.max()) + 1
    scored, systems = np.unique(systems[keep], return_inverse=True)
    values, groups = values[keep], np.unique(groups[keep], return_inverse=True)[1]
    counts = csr_array((np.ones(len(values)), (systems, groups)))
    normal = np.diag(counts.sum(axis=1)) - (counts @ diags_array(1 / counts.sum(axis=0)) @ counts.T).toarray()
    effects, _, rank, _ = np.linalg.lstsq(
        normal, np.bincount(systems, values - means_by(values, groups)[groups]), 1e-10
    )
    if rank < len(scored) - 1 or np.abs(normal).max() < TINY:
        return None
    adjusted = np.full(size, np.nan)
    adjusted[scored] = effects + means_by(values - effects[systems], groups).mean()
    return adjusted
