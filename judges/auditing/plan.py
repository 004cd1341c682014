"""Audits as jobs for the engine, and their records read back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judges.auditing.alterations import Variant, spread_sample, variants
from judges.auditing.audit import Audit, load_audits
from judges.engine.call import Job
from judges.scoring.jobs import Scorer
from judges.spec.errors import count, log
from judges.spec.items import Items, texts_digest
from judges.spec.judge import Judge
from judges.study import layout
from judges.study.folder import Study


@dataclass(frozen=True)
class Plan:
    sample: list[str]  # the items that need a plain score
    variants: list[Variant]


def plan_audits(audits: Sequence[Audit], items: Items, ids: Sequence[str], size: int | None, seed: int) -> Plan:
    orders = [a for a in audits if a.alteration in ("reverse_blocks", "reverse_rubric")]
    if orders and not any(audit.alteration == "repeat" for audit in audits):  # these are shown beside a plain re-run
        audits = [*audits, load_audits(["stability"])[0].model_copy(update={"sample": max(a.sample for a in orders)})]
    order = spread_sample(items, ids, size or max(audit.sample for audit in audits), seed)
    low, high = items.task.scale
    # What a fair judge needs to pass, if its scores move by a tenth of the range.
    enough = max(20, *(math.ceil((2.8 * (high - low) / 10 / audit.points(items.task)) ** 2) for audit in audits))
    groups = len({items[item_id].group or item_id for item_id in order})
    if len(order) < enough or groups < 5:
        log.warning(
            "Too few items to conclude much: %s in %s. Expect inconclusive findings below about %d items in 5 or more"
            " groups.",
            *(count(len(order), "item"), count(groups, "group"), enough),
        )
    return Plan(order, [v for audit in audits for v in variants(audit, items, order[: size or audit.sample], seed)])


def variant_jobs(study: Study, items: Items, judges: Mapping[str, Judge], plan: Plan) -> dict[tuple[str, str], Job]:
    """A job for each judge and variant, by their names."""
    task, jobs = items.task, {}
    for variant in plan.variants:
        digests = {item_id: texts_digest(task, variant.fields(item_id)) for item_id in variant.ids}
        for label, judge in judges.items():
            file = study.file(layout.audit_records(task.name, variant.name, study.stem(label)))
            scorer = Scorer(task, judge, variant.shown, variant.key, variant.repeat)
            jobs[label, variant.name] = scorer.job(label, file, items, digests, variant.fields)
    return jobs
