"""From labels to heads: each name's targets, their fits, and what those say of the held-out examples."""

from collections.abc import Mapping, Sequence

import numpy as np

from judges.backends.learned.heads import Heads, Predictions, width_of
from judges.learning.ridge import CrossFit, Design
from judges.spec.task import Task
from judges.stats.arrays import Floats, Ints, present

_OFFSET_ROUNDS = 20


def _targets(task: Task, name: str, labels: Floats) -> Floats:
    """A score as it is. For a choice or a yes/no question, the share of the label that goes to each answer."""
    if name not in task.unordered:
        return labels[:, None]
    return np.asarray(np.maximum(1 - np.abs(labels[:, None] - np.arange(width_of(task, name))), 0))


def _offsets(outputs: Floats, targets: Floats) -> Floats:
    """What to add to each answer's output, so that it is the largest as often as the labels give that answer.

    Without them the commonest answer would be given too often, and a pass rate of 90% could read as 100%.
    """
    labelled = present(*targets.T)
    outputs, shares = outputs[labelled], targets[labelled].mean(axis=0)
    offsets = np.where(shares > 0, 0.0, -np.inf)
    given = np.flatnonzero(shares > 0)
    for _ in range(_OFFSET_ROUNDS if len(given) > 1 else 0):
        for answer in given:
            lead = outputs[:, answer] - np.delete(outputs + offsets, answer, axis=1).max(axis=1)
            offsets[answer] = -np.quantile(lead, 1 - shares[answer])
    return offsets


class Training:
    """Names that the same examples have labels for are fitted together, under one penalty."""

    def __init__(self, task: Task, design: Design, labels: Mapping[str, Floats], folds: Ints) -> None:
        self._task, self._design = task, design
        self._targets = {name: _targets(task, name, of_name) for name, of_name in labels.items()}
        together: dict[bytes, list[str]] = {}
        for name, of_name in labels.items():
            together.setdefault(present(of_name).tobytes(), []).append(name)
        self._fitted = [
            (names, CrossFit(design, np.hstack([self._targets[name] for name in names]), folds))
            for names in together.values()
        ]
        self._held_out = self._by_name([fitted.held_out() for _, fitted in self._fitted])

    def _by_name(self, arrays: Sequence[Floats]) -> dict[str, Floats]:
        """Split an array for each set of names along its last axis, which has their outputs."""
        split: dict[str, Floats] = {}
        for (names, _), array in zip(self._fitted, arrays, strict=True):
            ends = np.cumsum([width_of(self._task, name) for name in names])
            split |= dict(zip(names, np.split(array, ends[:-1], axis=-1), strict=True))
        return split

    def _offsets(self, names: Sequence[str], outputs: Mapping[str, Floats]) -> Floats:
        of_choices = {
            name: _offsets(outputs[name], self._targets[name]) for name in names if name in self._task.unordered
        }
        return np.concatenate([of_choices.get(name, [0.0]) for name in names])

    def _answers(self, names: Sequence[str], outputs: Mapping[str, Floats]) -> Mapping[str, Floats]:
        side_by_side = np.hstack([outputs[name] for name in names])
        return Predictions.of(self._task, names, side_by_side, self._offsets(names, outputs)).answers

    def held_out(self, names: Sequence[str]) -> Mapping[str, Floats]:
        """The answers of a judge that has learnt these names, each from the head that never saw its example."""
        return self._answers(names, self._held_out)

    def held_out_with_part(self, part: int, parts: int) -> Mapping[str, Floats]:
        outputs = self._by_name([fitted.held_out_with_part(part, parts) for _, fitted in self._fitted])
        return self._answers(list(self._targets), outputs)

    def heads(self, names: Sequence[str]) -> Heads:
        of_measures, of_words, intercepts = zip(*(fitted.weights() for _, fitted in self._fitted), strict=True)

        def of_names(arrays: Sequence[Floats]) -> Floats:
            by_name = self._by_name(arrays)
            return np.concatenate([by_name[name] for name in names], axis=-1)

        return Heads(
            of_names(of_measures).astype(np.float32),
            of_names(of_words).astype(np.float32),
            of_names(intercepts),
            self._offsets(names, self._held_out),
        )
