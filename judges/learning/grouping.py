"""Which examples must be held out together, since one would give another's label away."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from judges.backends.learned.likeness import likeness, sketches
from judges.spec.task import Task
from judges.stats.arrays import Ints, codes

_NEAR = 0.7  # the likeness of two items' judged texts, and that of their contexts
_MOST_NEAR_COPIES = 10  # a text with more is a stock phrase, which new items will have too


def linked_groups(task: Task, items: Sequence[Mapping[str, str]], groups: Ints, keys: Sequence[str]) -> Ints:
    """A number for each item. Groups that have an item in common, or near copies of one, get the same."""
    links = [*_to_the_first_alike(groups), *_to_the_first_alike(codes(keys)), *_near_copies(task, items)]
    ones, others = np.array(links, dtype=np.intp).reshape(-1, 2).T
    graph = sparse.coo_array((np.ones(len(links)), (ones, others)), shape=(len(items), len(items)))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def _to_the_first_alike(labels: Ints) -> Iterator[tuple[int, int]]:
    first: dict[int, int] = {}
    return ((place, first.setdefault(label, place)) for place, label in enumerate(labels.tolist()))


def _near_copies(task: Task, items: Sequence[Mapping[str, str]]) -> Iterator[tuple[int, int]]:
    judged = sketches([fields[task.judged] for fields in items])
    contexts = sketches([task.context_of(fields) for fields in items])
    for place in range(len(items)):
        near = np.flatnonzero(likeness(judged[place], judged) >= _NEAR)
        near = near[likeness(contexts[place], contexts[near]) >= _NEAR]
        if len(near) <= _MOST_NEAR_COPIES:
            yield from ((place, other) for other in near.tolist())
