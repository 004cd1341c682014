"""`judges audit`."""

from collections.abc import Mapping

import polars as pl

from judges.api.blocking import blocking
from judges.api.calling import (
    account,
    choose_bench,
    dry_run_result,
    note_servers,
    reconcile,
    scoring_jobs,
    seat_judges,
    start_engine,
)
from judges.api.inputs import Names, PathLike, Subject, at_least, listed, open_subject, reading
from judges.api.result import GATE_FAILED, Result
from judges.auditing.audit import load_audits
from judges.auditing.outcomes import GATED
from judges.auditing.plan import plan_audits, variant_jobs
from judges.auditing.scorecard import stored_findings
from judges.reporting.files import write_table
from judges.reporting.scorecard import audit_summary, scorecard
from judges.scoring.jobs import Scorer
from judges.spec.errors import InputError, log
from judges.spec.items import Items
from judges.spec.judge import Judge
from judges.spec.panel import unused_label
from judges.study import layout
from judges.study.ratings import load_ratings


async def aaudit(
    task: PathLike,
    items: PathLike | None = None,
    *,
    study: PathLike | None = None,
    panel: PathLike | None = None,
    judge: Names = (),
    only: Names = (),
    sample: int | None = None,
    gate: bool = False,
    limit: int | None = None,
    seed: int = 0,
    fresh: bool = False,
    map: Mapping[str, str] | None = None,
    systems: Names = (),
    skip_invalid: bool = False,
    scores_only: bool = False,
    dry_run: bool = False,
    budget: float | None = None,
    ray: str | None = None,
) -> Result:
    """Audit each judge, scoring first what that needs, and return the frames `findings` and `calls`.

    An audited judge does not join the panel. Imported judges get the parts that need no call. With `gate`,
    `status` is 3 if a finding is `fail`, `inconclusive` or `uninformative`.
    """
    at_least("--sample", sample, 1)
    at_least("--limit", limit, 1)
    audits = load_audits(listed(only))
    subject = open_subject(task, items, study, reading(map, systems, skip_invalid))
    folder, name, ids = subject.study, subject.task.name, subject.items.first(limit)
    if not subject.task.scales:
        raise InputError(f"Audits measure scale points, and '{name}' has only choices. Add a dimension with a scale.")
    if subject.stored and subject.stored is not subject.items:
        subject.items = Items.merged(subject.task, subject.stored, subject.items)
    bench = choose_bench(folder, name, panel, judge, scores_only, imported_will_do=True)
    judges = _as_guests(subject, bench.judges)
    members = folder.entry(name).members() if bench.from_study else {}
    labels = [*judges, *(label for label, seat in members.items() if seat.imported and seat.judge.role != "human")]
    if not labels:
        raise InputError(f"{folder.root} has no model to audit. Name one with --judge.")
    plan = plan_audits(audits, subject.items, ids, sample, seed) if judges else None
    subject.require_texts(plan.sample if plan else ())
    plain = scoring_jobs(subject, judges)
    altered = variant_jobs(folder, subject.items, judges, plan) if plan else {}
    batch = [(job, plan.sample) for job in plain.values() if plan]
    batch += [(job, list(job.wanted)) for job in altered.values()]
    if dry_run:
        return dry_run_result(folder.root, judges, batch, fresh)
    engine = start_engine(folder, judges, budget, ray)
    with folder.writing():
        entry = folder.set_items(subject.task, subject.items, subject.stored)
        entry.system_families |= bench.system_families
        seat_judges(subject, judges, plain, fresh, member=False)
        for (label, variant), job in altered.items():
            reconcile(folder, job, fresh)
            entry.judges[label].audits = sorted({*entry.judges[label].audits, variant})
        others = stored_findings(folder, name).filter(
            ~(pl.col("judge").is_in(labels) & pl.col("audit").is_in([a.name for a in audits]))
        )
        write_table(folder.root / layout.findings(name), others)
        folder.save()
        async with engine:
            await engine.run(batch)
        note_servers(entry.judges, engine.tallies)
        expected = bench.aggregate == "expected" and all(entry.judges[label].judge.probabilities for label in labels)
        findings = scorecard(folder, load_ratings(folder, name, subject.items), labels, audits, plan, expected)
        for label in labels:
            entry.judges[label].audits = sorted({*entry.judges[label].audits, *(audit.name for audit in audits)})
        write_table(folder.root / layout.findings(name), pl.concat([others, findings]))
        folder.save()
    calls = account(engine.tallies)
    blocked = findings.filter(pl.col("outcome").is_in(GATED))
    summary = [
        *audit_summary(findings, gate),
        "Effects are in expected scores, as the aggregate is." * expected,
        calls.sentence * bool(judges),
    ]
    status = GATE_FAILED if gate and len(blocked) else calls.status
    return Result(folder.root, {"findings": findings, "calls": calls.frame}, summary, calls.warnings, status)


def _as_guests(subject: Subject, judges: Mapping[str, Judge]) -> dict[str, Judge]:
    """Keep audited judges from disturbing members: one with a member's name and other settings gets its own name."""
    entry = subject.study.manifest.tasks.get(subject.task.name)
    members, guests = entry.members() if entry else {}, dict[str, Judge]()
    for label, judge in judges.items():
        seat = members.get(label)
        if seat and (seat.imported or Scorer(subject.task, seat.judge).request != Scorer(subject.task, judge).request):
            guest = unused_label(label, [*members, *judges, *guests])
            log.warning("The panel's %s has other settings, so this judge is audited as %s.", label, guest)
            guests[guest] = judge
        else:
            guests[label] = judge.model_copy(update={"role": seat.judge.role}) if seat else judge
    return guests


audit = blocking(aaudit)
