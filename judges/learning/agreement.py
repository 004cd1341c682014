"""How well the held-out answers agree with the labels, whether by chance, and what more labels would add."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judges.learning.training import Training
from judges.output.table import Row
from judges.spec.task import OVERALL, Task
from judges.stats.aggregate import outcomes
from judges.stats.agreement import credit
from judges.stats.arrays import LEVEL, Estimate, Floats, Ints, Mask, present
from judges.stats.means import holm, mean
from judges.stats.tracking import Tracking, chance_of_held_out
from judges.study.ratings import overall_of

_PARTS = (2, 4)  # the fits to a half and to a quarter of the labels


@dataclass(frozen=True)
class Agreement:
    """Each array has a row for each example."""

    task: Task
    training: Training
    labels: Mapping[str, Floats]
    panel: Mapping[str, Floats]  # its answers, unless the teacher is on it
    tested: Mask  # the examples that are a fair test
    groups: Ints
    systems: Ints

    def _tracking(self, name: str) -> Tracking:
        is_choice = name != OVERALL and not self.task.dimensions[name].numeric
        return Tracking(np.where(self.tested, self.labels[name], np.nan), self.groups, is_choice)

    @cached_property
    def _of_each_head(self) -> Mapping[str, Floats]:
        return self.training.held_out(list(self.labels))

    @cached_property
    def learnt(self) -> list[str]:
        """The names whose heads the judge gets. There are none unless one is beyond chance among them all."""
        pooled = {name: self._tracking(name).pooled(self._of_each_head[name]) for name in self.labels}
        chances = {name: chance_of_held_out(found) for name, found in pooled.items()}
        if all(chance is None or chance >= 1 - LEVEL for chance in holm(list(chances.values()))):
            return []
        learnt = [name for name, chance in chances.items() if chance < 1 - LEVEL]
        if self.task.weights.keys() <= set(learnt):  # the overall score is then made of its parts
            return [name for name in learnt if name != OVERALL]
        return learnt

    @cached_property
    def _answers(self) -> Mapping[str, Floats]:
        """As the judge will give them, so its overall score is made of its dimensions."""
        given = self.training.held_out(self.learnt) if self.learnt else {}
        if not self.task.scales or not given.keys() >= self.task.weights.keys():
            return self._of_each_head
        unanswered = np.full(len(self.groups), np.nan)
        values = np.column_stack([given.get(name, unanswered) for name in self.task.dimensions])
        return {**self._of_each_head, OVERALL: overall_of(self.task, values)}

    @cached_property
    def _with_fewer_labels(self) -> dict[int, list[Mapping[str, Floats]]]:
        return {parts: [self.training.held_out_with_part(part, parts) for part in range(parts)] for parts in _PARTS}

    def _gain_from_doubling(self, name: str) -> float:
        """The shortfall from the best possible rho is taken to shrink with the square root of the number of labels."""
        tracking = self._tracking(name)
        by_parts = {1: [self._of_each_head], **self._with_fewer_labels}
        rhos = [np.mean([tracking.value(each[name]) or 0.0 for each in answers]) for answers in by_parts.values()]
        slope, _ = np.polyfit(np.sqrt(list(by_parts)), rhos, 1)
        return max(0.0, float(slope) * (0.5**0.5 - 1))

    def row(self, name: str) -> Row:
        """The figures of the table `learned`."""
        if name not in self.labels:
            return {"dimension": name, "labels": 0}
        tracking, answers = self._tracking(name), self._answers[name]
        pooled = tracking.pooled(answers)
        row: Row = {"dimension": name, "labels": int(present(self.labels[name]).sum())}
        row |= _with_interval(pooled, "rho", "") | _with_interval(
            tracking.within(answers, self.systems), "rho_within", "within_"
        )
        if pooled.value is not None and self.learnt:
            row["rho_doubled"] = min(pooled.value + self._gain_from_doubling(name), (1 + pooled.value) / 2)
        if name in self.task.unordered:
            labels = tracking.labels if tracking.is_choice else outcomes(tracking.labels)
            row["accuracy"] = mean(credit(answers, labels, two_sided=not tracking.is_choice)).value
        if name in self.panel and (before := tracking.pooled(self.panel[name])).value is not None:
            row |= {"before": before.value, "before_within": tracking.within(self.panel[name], self.systems).value}
            row |= _with_interval(tracking.gain(answers, self.panel[name]), "gain", "gain_", 2) | {"compared": before.n}
        return row


def _with_interval(found: Estimate, name: str, prefix: str, largest: float = 1) -> Row:
    low, high = found.interval(-largest, largest)
    return {name: found.value, f"{prefix}ci_low": low, f"{prefix}ci_high": high}
