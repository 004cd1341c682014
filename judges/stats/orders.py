"""How far two sets of scores agree on orders, by the measures of WMT's metrics task."""

from itertools import combinations

import numpy as np

from judges.stats.arrays import Floats, Ints, means_table, present
from judges.stats.correlation import system_means

MAX_SYSTEMS_BY_SEGMENT = 200


def _signs(values: Floats) -> Floats:
    """For each two values, which is larger. Rounding keeps equal means tied."""
    rounded = np.round(values, 10)
    return np.asarray(np.sign(rounded[:, None] - rounded)[np.triu_indices(len(values), 1)])


def pairwise_accuracy(a: Floats, b: Floats, systems: Ints, groups: Ints) -> tuple[float | None, int]:
    """The share of pairs of systems that both sides put in the same order, or both tie; and the number of pairs."""
    first, second = system_means(a, b, systems, groups)
    scored = present(first, second)
    same = _signs(first[scored]) == _signs(second[scored])
    return (float(same.mean()) if len(same) else None), len(same)


def tau(a: Floats, b: Floats) -> float | None:
    """Kendall's tau-b over all items."""
    from scipy.stats import kendalltau  # it takes a second to import, and only a study with people needs it

    both = present(a, b)
    a, b = np.round(a[both], 10), np.round(b[both], 10)
    return float(kendalltau(a, b).statistic) if len(a) > 2 and np.ptp(a) and np.ptp(b) else None


def tau_by_segment(a: Floats, b: Floats, systems: Ints, groups: Ints) -> tuple[float | None, int]:
    """The mean of tau-b among the systems' texts for one group, and the number of groups where it is defined."""
    both = present(a, b)
    own_systems, rows = np.unique(systems[both], return_inverse=True)
    if len(own_systems) > MAX_SYSTEMS_BY_SEGMENT:
        return None, 0
    tables = np.round([means_table(side[both], rows, groups[both], len(own_systems)) for side in (a, b)], 10)
    concordance = np.zeros(tables.shape[2])
    untied = np.zeros((2, tables.shape[2]))
    for one, other in combinations(range(len(own_systems)), 2):
        signs = np.nan_to_num(np.sign(tables[:, one] - tables[:, other]))
        concordance += signs[0] * signs[1]
        untied += np.abs(signs)
    defined = untied.all(axis=0)
    taus = concordance[defined] / np.sqrt(untied[:, defined].prod(axis=0))
    return (float(taus.mean()) if len(taus) else None), len(taus)
