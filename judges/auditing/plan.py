"""Which items the audits ask about, and in what ways."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judges.auditing.alterations import Variant, as_seen_by
from judges.auditing.kinds.base import Audit
from judges.auditing.kinds.stability import Stability
from judges.items.items import Items, texts_digest
from judges.items.sampling import spread_sample
from judges.scores.asking.calls import Showing, scoring_requests
from judges.spec.errors import InputError, count, log
from judges.spec.judge import Judge
from judges.spec.task import Task, file_safe
from judges.spec.verdict import Verdict
from judges.stats.arrays import MIN_GROUPS
from judges.study import layout
from judges.study.audit_log import AuditEntry, Marks
from judges.study.records import fingerprint
from judges.study.store import Store
from judges.study.stored_calls import StoredCalls


@dataclass(frozen=True)
class Plan:
    sample: list[str]  # the items that need a plain score
    variants: list[Variant]
    seed: int


def plan_audits(audits: Sequence[Audit], items: Items, ids: Sequence[str], size: int | None, seed: int) -> Plan:
    """Draw one sample of `ids`, and let each audit alter its share. `size` overrides each audit's own sample."""
    audits = with_a_rerun(audits, items.task)
    sample = spread_sample(items, ids, size or max(audit.sample for audit in audits), seed)
    _warn_if_small(audits, items, sample)
    variants = []
    for audit in audits:
        variants += audit.variants(items, sample[: size or audit.sample], seed)
    _check_names(variants)
    return Plan(sample, variants, seed)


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


def variant_calls(
    store: Store, items: Items, judges: Mapping[str, Judge], plan: Plan, fresh: bool
) -> list[tuple[Variant, StoredCalls[Verdict]]]:
    """Each judge's calls for each variant."""
    found = []
    for variant in plan.variants:
        digests = {item_id: texts_digest(items.task, variant.fields(item_id)) for item_id in variant.ids}
        showing = Showing(items, variant.shown, variant.fields, digests, variant.key, variant.repeat)
        for label, judge in judges.items():
            path = layout.audit_records(items.task.name, variant.name, store.stem(label))
            calls = StoredCalls(store, scoring_requests(showing, label, judge), path, fresh)
            found.append((as_seen_by(judge, variant, items.task), calls))
    return found


def log_entry(
    label: str,
    audits: Sequence[Audit],
    plan: Plan,
    expected: bool,
    plain: StoredCalls[Verdict] | None,
    altered: Sequence[tuple[Variant, StoredCalls[Verdict]]],
) -> AuditEntry:
    """What the study keeps of one judge's audit. An imported judge has no calls, and `altered` has every judge's."""
    own = [(variant, calls) for variant, calls in altered if calls.label == label]
    return AuditEntry(
        judge=label,
        audits=[audit.model_dump(mode="json", exclude_none=True) for audit in audits],
        seed=plan.seed,
        expected=expected,
        plain=_marks(plain, plan.sample) if plain else {},
        altered={variant.name: _marks(calls, variant.ids) for variant, calls in own},
        kinds={variant.name: dict(variant.kinds) for variant, _ in own if variant.kinds},
    )


def end_entry(entry: AuditEntry, altered: Sequence[tuple[Variant, StoredCalls[Verdict]]], stopped: bool) -> None:
    entry.state = "stopped" if stopped else "finished"
    for variant, calls in altered:
        if calls.label == entry.judge:
            entry.answered[variant.name] = len(calls.done.intersection(variant.ids))


def _marks(calls: StoredCalls[Verdict], ids: Sequence[str]) -> Marks:
    return {item_id: fingerprint(calls.requests.digest, calls.requests.texts[item_id]) for item_id in ids}
