"""Which items the audits ask about, and in what ways."""

import math
from collections.abc import Sequence
from pathlib import Path

from judges.auditing.alterations import Variant
from judges.auditing.kinds.base import Audit
from judges.auditing.kinds.stability import Stability
from judges.auditing.pairs import PAIR_AUDITS
from judges.auditing.settings import load_audits
from judges.common.errors import InputError, at_least, count, log
from judges.items.items import Items
from judges.spec.task import Task, file_safe
from judges.stats.arrays import MIN_GROUPS


class AuditPlan:
    """A command's arguments about its audits. `sample` overrides each audit's own."""

    def __init__(self, only: Sequence[str | Path], sample: int | None, limit: int | None, seed: int) -> None:
        at_least("sample", sample, 1)
        at_least("limit", limit, 1)
        self.sample, self.limit, self.seed = sample, limit, seed
        of_scores = [name for name in only if name not in PAIR_AUDITS]
        self.names_pairs = len(of_scores) < len(only)
        self.audits = load_audits(of_scores) if of_scores or not only else []
        wanted = [*only, *(f"pair_{audit.name}" for audit in self.audits)]  # `length` brings `pair_length` with it
        self.of_pairs = [name for name in PAIR_AUDITS if name in wanted]

    def draw(self, items: Items, ids: Sequence[str]) -> tuple[list[str], list[Variant]]:
        """One sample of `ids`, and the variants in which each audit alters its share of it."""
        audits = with_a_rerun(self.audits, items.task)
        sample = items.spread_sample(ids, self.sample or max(audit.sample for audit in audits), self.seed)
        _warn_if_small(audits, items, sample)
        variants = []
        for audit in audits:
            variants += audit.variants(items, sample[: self.sample or audit.sample], self.seed)
        _check_names(variants)
        return sample, variants


def with_a_rerun(audits: Sequence[Audit], task: Task) -> Sequence[Audit]:
    """Flips, and a shift either way, are set against those of a plain re-run. One is added where there is none."""
    sizes = [audit.sample for audit in audits if audit.needs_a_rerun(task)]
    if not sizes or any(isinstance(audit, Stability) for audit in audits):
        return audits
    return [*audits, Stability(sample=max(sizes))]


def _warn_if_small(audits: Sequence[Audit], items: Items, sample: Sequence[str]) -> None:
    low, high = items.task.scale
    tolerance = min(audit.points(items.task) for audit in audits)
    # What a fair judge needs to pass four times in five, if its scores move by a tenth of the range.
    enough = max(20, math.ceil((2.8 * (high - low) / 10 / tolerance) ** 2))
    groups = len({items[item_id].group or item_id for item_id in sample})
    if len(sample) < enough or groups < MIN_GROUPS:
        log.warning(
            f"Too few items to conclude much: {count(len(sample), 'item')} in {count(groups, 'group')}. "
            f"Expect inconclusive findings below about {enough} items in {MIN_GROUPS} or more groups."
        )


def _check_names(variants: Sequence[Variant]) -> None:
    """Each variant's name must make a file name of its own."""
    taken = set()
    for variant in variants:
        try:
            file_safe(variant.name)
        except ValueError:
            raise InputError(f"'{variant.name}' is too long for a file name. Shorten the audit's `name`.") from None
        if variant.name.lower() in taken:
            raise InputError(f"Two audits would keep their records as '{variant.name}'. Change `name` in one.")
        taken.add(variant.name.lower())
