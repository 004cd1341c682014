"""`judges audit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from judges.analysis.preferences.biases import PairAudit, biases
from judges.api.blocking import blocking
from judges.api.calling import Calling, plain_calls
from judges.api.inputs import Inputs, Names, TaskLike, listed, open_inputs, reading
from judges.api.outcomes import calls_status, dry_run_result
from judges.api.panels import Judges, PanelChoice, PanelLike
from judges.api.result import DONE, GATE_FAILED, Result
from judges.auditing.audit import load_audits
from judges.auditing.kinds.base import Audit
from judges.auditing.outcomes import GATED
from judges.auditing.plan import Plan, plan_audits, variant_calls
from judges.auditing.scorecard import stored_examples, stored_findings
from judges.comparing.preferences import load_preferences
from judges.reading.frames import PathLike, Rows
from judges.reporting.calls import account
from judges.reporting.files import table_bytes
from judges.reporting.pair_audits import pair_findings
from judges.reporting.scorecard import audit_summary, scorecard
from judges.scoring.scorer import request_digest
from judges.spec.errors import InputError, at_least, log
from judges.spec.judge import Judge
from judges.spec.options import command, option
from judges.spec.panel import TaskPanel, unused_label
from judges.study.folder import Study
from judges.study.ratings import Ratings, load_ratings


async def aaudit(
    task: TaskLike,
    items: Rows | None = None,
    *,
    study: PathLike | None = None,
    panel: PanelLike | None = None,
    judge: Judges = (),
    only: Names = (),
    sample: int | None = None,
    gate: bool = False,
    limit: int | None = None,
    seed: int = 0,
    fresh: bool = False,
    map: Mapping[str, str] | None = None,
    systems: Names = (),
    skip_invalid: bool = False,
    encoding: str = "utf-8",
    scores_only: bool = False,
    dry_run: bool = False,
    budget: float | None = None,
    ray: str | None = None,
) -> Result:
    """Audit each judge, scoring first what that needs, and return the frames `findings` and `calls`.

    An audited judge does not join the panel. Imported judges get the parts that need no call, and stored
    verdicts on pairs are tested too. With `gate`, `status` is 3 if a finding is `fail`, `inconclusive` or
    `uninformative`.
    """
    at_least("sample", sample, 1)
    at_least("limit", limit, 1)
    calling = Calling(fresh, dry_run, budget, ray)
    of_scores = [name for name in listed(only) if name not in list(PairAudit)]
    audits = load_audits(of_scores) if of_scores or not listed(only) else []
    in_pairs = [*listed(only), *(f"pair_{audit.name}" for audit in audits)]
    inputs = open_inputs(task, items, study, reading(map, systems, skip_invalid, encoding))
    entry = inputs.study.manifest.tasks.get(inputs.task.name)
    has_only_pairs = entry and entry.pairs and not entry.judges and items is None and not panel and not judge
    if has_only_pairs or not audits:
        return _audit_pairs_alone(inputs, in_pairs, gate)
    ids = inputs.with_text(inputs.items.first(limit))
    inputs.add_stored()
    chosen = PanelChoice(panel, judge, scores_only).resolve(inputs.study, inputs.task.name, imported_will_do=True)
    audited = _audited(inputs, chosen)
    plan = plan_audits(audits, inputs.items, ids, sample, seed) if audited.called else Plan([], [])
    inputs.require_texts(plan.sample)
    return await _audit(inputs, audited, audits, in_pairs, plan, calling, gate)


@dataclass(frozen=True)
class _Audited:
    panel: TaskPanel
    called: dict[str, Judge]
    imported: list[str]
    of_pairs: list[str]  # the judges whose stored verdicts on pairs are audited too

    @property
    def labels(self) -> list[str]:
        return [*self.called, *self.imported]


def _audited(inputs: Inputs, panel: TaskPanel) -> _Audited:
    """A judge with a member's name and other settings gets a name of its own, so that the member is not disturbed."""
    entry = inputs.study.manifest.tasks.get(inputs.task.name)
    members = entry.members() if entry else {}
    called: dict[str, Judge] = {}
    for label, judge in panel.judges.items():
        member = members.get(label)
        if member is None:
            called[label] = judge
        elif not member.imported and request_digest(inputs.task, member.judge) == request_digest(inputs.task, judge):
            called[label] = judge.model_copy(update={"role": member.judge.role})
        else:
            own_label = unused_label(label, [*members, *panel.judges, *called])
            log.warning("The panel's %s has other settings, so this judge is audited as %s.", label, own_label)
            called[own_label] = judge
    imported = []
    if panel.from_study:
        imported = [label for label, member in members.items() if member.imported and member.judge.role != "human"]
    of_pairs = entry.pairs.models if entry and entry.pairs else []
    if not panel.from_study:
        of_pairs = [label for label in of_pairs if label in panel.judges]
    if not called and not imported and not of_pairs:
        raise InputError(f"{inputs.study.root} has no model to audit. Name one with {option('judge')}.")
    return _Audited(panel, called, imported, of_pairs)


async def _audit(
    inputs: Inputs,
    audited: _Audited,
    audits: Sequence[Audit],
    pair_audits: list[str],
    plan: Plan,
    calling: Calling,
    gate: bool,
) -> Result:
    study, task = inputs.study, inputs.task
    names = [audit.name for audit in audits]
    plain = plain_calls(inputs, audited.called)
    altered = variant_calls(study, inputs.items, audited.called, plan)
    batch = [(calls, plan.sample) for calls in plain.values()]
    batch += [(calls, variant.ids) for variant, calls in altered]
    if calling.dry_run:
        members = study.entry(task.name).members() if task.name in study.manifest.tasks else {}
        kept = [calls for label, calls in plain.items() if label in members]
        return dry_run_result(study, audited.called, batch, calling.fresh, never_fresh=kept)

    async with calling.recording(study, audited.called) as recording:
        with study.updating_task(task) as update:
            update.set_items(inputs.items, inputs.stored)
            update.add_audited(plain.values(), audited.panel.system_families, calling.fresh)
            for variant, calls in altered:
                update.add_variant(variant.name, calls, calling.fresh)
            redone = pl.col("judge").is_in(audited.labels) & pl.col("audit").is_in(names)
            other_findings = stored_findings(study, task.name).filter(~redone)
            other_examples = stored_examples(study, task.name).filter(~redone)
            update.set_findings(table_bytes(other_findings), table_bytes(other_examples))
        await recording.ask(batch)

        ratings = load_ratings(study, task.name, inputs.items)
        all_have_probabilities = all(ratings.entry.judges[label].judge.probabilities for label in audited.labels)
        expected = audited.panel.aggregate == "expected" and all_have_probabilities
        findings, examples = scorecard(study, ratings, audited.labels, audits, plan, expected)
        with study.updating_task(task) as update:
            for label in audited.labels:
                update.note_audits(label, names)
            in_pairs = _findings_in_pairs(study, ratings)
            all_findings = pl.concat([other_findings, findings, in_pairs])
            update.set_findings(table_bytes(all_findings), table_bytes(other_examples.vstack(examples)))
    findings = findings.vstack(
        in_pairs.filter(pl.col("judge").is_in(audited.of_pairs), pl.col("audit").is_in(pair_audits))
    )

    made = account(audited.called, recording.tallies, calling.fresh)
    status = calls_status(recording.tallies)
    summary = audit_summary(findings, gate, finished=status == DONE)
    if expected:
        summary.append("Effects are in expected scores, as the aggregate is.")
    if gate and findings["outcome"].is_in(GATED).any():
        status = GATE_FAILED
    frames = {"findings": findings, "calls": made.frame}
    return Result(study.root, frames, [*summary, made.sentence], made.warnings, status)


def _audit_pairs_alone(inputs: Inputs, names: list[str], gate: bool) -> Result:
    """No call is made."""
    found = _findings_in_pairs(inputs.study, load_ratings(inputs.study, inputs.task.name))
    findings = found.filter(pl.col("audit").is_in(names))
    if findings.is_empty():
        raise InputError(
            f"{inputs.study.root} has no verdicts on pairs that these audits apply to. {command('compare', 'TASK')} "
            f"makes some, and {option('judge')} audits a judge's scores."
        )
    status = GATE_FAILED if gate and findings["outcome"].is_in(GATED).any() else DONE
    frames = {"findings": findings, "calls": account({}, {}).frame}
    return Result(inputs.study.root, frames, audit_summary(findings, gate, finished=True), status=status)


def _findings_in_pairs(study: Study, ratings: Ratings) -> pl.DataFrame:
    entry = ratings.entry
    if entry.pairs is None:
        return pair_findings([])
    return pair_findings(biases(load_preferences(study, entry.pairs, ratings.items), entry.system_families))


audit = blocking(aaudit)
