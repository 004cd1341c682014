"""Does the overall score fall when the text is damaged?"""

import random
from itertools import count
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from judges.auditing.alterations import Variant
from judges.auditing.evidence import BOTTOM, Evidence
from judges.auditing.finding import Measurement, Outcome, Rule, by_part
from judges.auditing.kinds.base import Audit
from judges.items.items import Items
from judges.output.table import Column
from judges.spec.config import Text
from judges.spec.task import OVERALL, Task
from judges.stats.arrays import present
from judges.stats.diagnosis import is_constant

Damage = Literal["shuffle", "cut", "swap"]
_IN_WORDS = {"shuffle": "shuffled words", "cut": "a cut ending", "swap": "another item's text"}


class Sensitivity(Audit):
    rule = Rule.FALL
    needs = "texts that the damage changes"
    condition = "With the text damaged"
    figures = (Column("by_damage", str, "For `sensitivity`, the effect of each damage."),)
    phrases = ("{by_damage}",)

    name: str = "sensitivity"
    alteration: str = "damage"
    advice: Text = "This judge does not tell good text from broken text. Replace it."
    damages: tuple[Damage, ...] = Field(default=("shuffle", "cut", "swap"), min_length=1)
    """The kinds of damage, which the items get by turns."""
    amount: float = Field(default=0.5, gt=0)
    """The share of a text that `cut` removes."""

    @field_validator("amount")
    @classmethod
    def _leaves_some_text(cls, amount: float) -> float:
        if amount >= 1:
            raise ValueError("`amount` is the share that `cut` removes, so it must be below 1")
        return amount

    def dimensions(self, task: Task) -> list[str]:
        """A single dimension may rightly ignore a damage: another item's text has good grammar."""
        return [OVERALL] if task.scales else []

    @property
    def flip_variants(self) -> list[str]:
        return []  # damage may rightly change a choice, or rightly leave it

    def variants(self, items: Items, sample: list[str], seed: int) -> list[Variant]:
        if not items.task.scales:
            return []
        damager = _Damager(items, self.amount, seed)
        kinds = damager.assign(self.damages, sample)

        def fields(item_id: str) -> dict[str, str]:
            return items.fields(item_id) | {items.task.judged: damager.damaged(item_id, kinds[item_id])}

        return [Variant(self.name, items.task, list(kinds), fields, kinds=kinds)]

    def measure(self, evidence: Evidence, dimension: str) -> list[Measurement]:
        found = self.change(evidence, dimension, self.name)
        if found.untestable:
            return [found]
        # One score for every whole text is no fault here, as long as the damaged ones get another.
        damaged = evidence.column(dimension, self.name)
        found.uninformative = is_constant(np.concatenate([evidence.column(dimension)[present(damaged)], damaged]))

        task = evidence.ratings.task
        found.telling = evidence.largest(damaged - task.scale[0])  # the damaged texts that it still likes best
        changes = {
            _IN_WORDS[kind]: evidence.towards(BOTTOM, self.name, dimension, kind=kind).value for kind in self.damages
        }
        found.figures["by_damage"] = by_part(changes)
        if missed := [kind for kind, change in changes.items() if change is not None and change > -self.points(task)]:
            found.advice[Outcome.PASS] = (
                f"It notices damage on the whole, but hardly {' or '.join(missed)}: check for that another way."
            )
        return [found]


class _Damager:
    """Damages an item's judged text, in the same way whenever the seed is the same."""

    def __init__(self, items: Items, amount: float, seed: int) -> None:
        self._items = items
        self._amount = amount
        self._seed = seed
        self._with_text = [item.id for item in items.values() if item.whole and not item.empty]

    def assign(self, damages: tuple[Damage, ...], sample: list[str]) -> dict[str, Damage]:
        """Each system's items take the damages in turn. One that leaves a text as it is gives way to the next."""
        turns = {system: count(number + 1) for number, system in enumerate(self._items.systems())}
        kinds: dict[str, Damage] = {}
        for item_id in sample:
            start = next(turns[self._items[item_id].system]) % len(damages)
            for kind in damages[start:] + damages[:start]:
                if self.damaged(item_id, kind).split() != self._text(item_id).split():
                    kinds[item_id] = kind
                    break
        return kinds

    def damaged(self, item_id: str, kind: Damage) -> str:
        text = self._text(item_id)
        rng = random.Random(f"{self._seed}:{item_id}")
        match kind:
            case "shuffle":
                return _shuffled(text, rng)
            case "cut":
                kept = int(len(text.rstrip()) * (1 - self._amount))
                return text[: max(1, kept)]
            case "swap":
                return self._from_another_group(item_id, rng) or text

    def _text(self, item_id: str) -> str:
        return self._items.fields(item_id)[self._items.task.judged]

    def _from_another_group(self, item_id: str, rng: random.Random) -> str | None:
        """A text written for another context. For an item with no context, another text is no damage."""
        group = self._items[item_id].group
        if not group:
            return None
        for other in rng.choices(self._with_text, k=50):
            if self._items[other].group != group:
                return self._text(other)
        return None


def _shuffled(text: str, rng: random.Random) -> str:
    """The words in random order, or the characters for a script that has no spaces."""
    words = text.split()
    if len(words) > 1:
        return " ".join(rng.sample(words, len(words)))
    characters = list(text.strip())
    return "".join(rng.sample(characters, len(characters)))
