"""`judges audit`."""

from collections.abc import Mapping

import polars as pl

from judges.api.blocking import blocking
from judges.api.gating import GATE_STATUS, gate_a_dry_run
from judges.api.inputs import Names, TaskLike, listed, open_inputs, reading
from judges.api.panels import Judges, PanelChoice, PanelLike
from judges.api.result import Result
from judges.auditing.gates import audit_ruling
from judges.auditing.pairs import PAIR_AUDITS, pair_findings
from judges.auditing.plan import Plan, plan_audits
from judges.auditing.run import Audited, AuditRun
from judges.auditing.scorecard import findings_frame
from judges.auditing.settings import load_audits
from judges.auditing.standing import findings_of
from judges.items.frames import PathLike, Rows
from judges.output.results import Frames
from judges.pairs.preferences import load_preferences
from judges.reporting.conclusion import conclude
from judges.scores.asking.calls import request_digest
from judges.spec.errors import InputError, at_least, log, some
from judges.spec.judge import Judge
from judges.spec.options import argument, command, option
from judges.spec.panel import TaskPanel, unused_label
from judges.study.accounts import estimate, unfinished_calls, with_calls
from judges.study.driver import CallOptions, drive
from judges.study.inputs import Inputs
from judges.study.ratings import load_ratings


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
    `uninformative`, and 1 if a judge could be given no test or calls are unfinished.
    """
    at_least("sample", sample, 1)
    at_least("limit", limit, 1)
    options = CallOptions(fresh, dry_run, budget, ray)
    of_scores = [name for name in listed(only) if name not in PAIR_AUDITS]
    audits = load_audits(of_scores) if of_scores or not listed(only) else []
    in_pairs = [*listed(only), *(f"pair_{audit.name}" for audit in audits)]
    inputs = open_inputs(task, items, study, reading(map, systems, skip_invalid, encoding))
    entry = inputs.store.manifest.tasks.get(inputs.task.name)
    if len(of_scores) < len(listed(only)) and not (entry and entry.pairs):
        raise _no_pairs(inputs)
    for_calls = {"sample": sample, "limit": limit, "seed": seed, "fresh": fresh, "scores_only": scores_only}
    has_only_pairs = entry and entry.pairs and not entry.judges and items is None and not panel and not judge
    if has_only_pairs or not audits:
        _refuse_idle(for_calls, "audits of pairs read all the stored verdicts")
        if items is not None:
            raise InputError(f"Audits of pairs read the stored verdicts, so leave out {argument('items')}.")
        named = PanelChoice(panel, judge, for_pairs=True) if panel or judge else None
        return _audit_pairs_alone(inputs, in_pairs, named, gate, dry_run)
    ids = inputs.with_text(inputs.items.first(limit))
    inputs = inputs.with_stored()
    chosen = PanelChoice(panel, judge, scores_only).resolve(inputs.store, inputs.task.name, imported_will_do=True)
    audited = _audited(inputs, chosen)
    if not audited.called:
        _refuse_idle(for_calls, "audits of imported scores read them all")
    plan = plan_audits(audits, inputs.items, ids, sample, seed) if audited.called else Plan([], [], seed)
    inputs.require_texts(plan.sample)
    return await _audit(inputs, AuditRun(inputs, audited, options, audits, plan), audited, in_pairs, gate)


def _refuse_idle(options: Mapping[str, object], why: str) -> None:
    """Refuse the first of these options that was given."""
    for name, value in options.items():
        if value:
            raise InputError(f"{option(name, value)} would do nothing: {why}, and make no call. Leave it out.")


def _audited(inputs: Inputs, panel: TaskPanel) -> Audited:
    """A judge with a member's name and other settings gets a name of its own, so that the member is not disturbed."""
    entry = inputs.store.manifest.tasks.get(inputs.task.name)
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
        raise InputError(f"{inputs.store.root} has no model to audit. Name one with {option('judge')}.")
    return Audited(panel, called, imported, of_pairs)


async def _audit(inputs: Inputs, work: AuditRun, audited: Audited, pair_audits: list[str], gate: bool) -> Result:
    store, task = inputs.store, inputs.task
    rulings = []

    def results() -> Frames:
        of_study = conclude(store, task.name, inputs.items)["findings"]
        findings = findings_frame(findings_of(store, load_ratings(store, task.name, inputs.items), work.entries))
        of_pairs = of_study.filter(pl.col("audit").is_in([name for name in PAIR_AUDITS if name in pair_audits]))
        findings = findings.vstack(of_pairs.filter(pl.col("judge").is_in(audited.of_pairs)))
        ruled_on = _as_the_study_has_them(findings, of_study)
        ruling = audit_ruling(ruled_on, [*audited.labels, *findings["judge"]], *unfinished_calls(work.tallies))
        rulings.append(ruling)
        summary = ruling.sentences(gate)
        if work.expected:
            summary.append("Effects are in expected scores, as the aggregate is.")
        if not set(findings.rows()) <= set(of_study.rows()):
            summary.append(
                "The study's results keep any earlier finding that rests on more records, and the outcome goes by it."
            )
        return Frames({"findings": findings}, summary)

    result = Result.of(store.root, await drive(work, results))
    if gate and work.options.dry_run:
        gate_a_dry_run(result)
    elif gate:
        result.status = GATE_STATUS[rulings[0].gate]
    return result


def _as_the_study_has_them(findings: pl.DataFrame, of_study: pl.DataFrame) -> pl.DataFrame:
    """An earlier audit with more records may stand in the place of this one."""
    audit = ["judge", "audit"]
    standing = of_study.join(findings, audit, "semi", maintain_order="left")
    others = findings.join(of_study, audit, "anti", maintain_order="left")
    return pl.concat([standing, others])


def _audit_pairs_alone(
    inputs: Inputs, names: list[str], named: PanelChoice | None, gate: bool, dry_run: bool
) -> Result:
    """No call is made."""
    study, entry = inputs.store, inputs.store.entry(inputs.task.name)
    assert entry.pairs
    found = findings_frame(pair_findings(load_preferences(study, entry.pairs, inputs.items), entry.system_families))
    findings = found.filter(pl.col("audit").is_in(names))
    if findings.is_empty():
        raise _no_pairs(inputs)
    labels = findings["judge"].to_list()
    if named:
        labels = list(named.resolve(study, inputs.task.name).judges)
        if unknown := [label for label in labels if label not in entry.pairs.members()]:
            compare = command("compare", "TASK")
            raise InputError(f"{study.root} has no verdicts on pairs by {some(unknown)}. {compare} makes some.")
        findings = findings.filter(pl.col("judge").is_in(labels))
    if dry_run:
        result = Result.of(study.root, estimate({}, []))
        if gate:
            gate_a_dry_run(result)
        return result
    ruling = audit_ruling(findings, labels)
    result = Result.of(study.root, with_calls(Frames({"findings": findings}, ruling.sentences(gate)), {}, {}))
    if gate:
        result.status = GATE_STATUS[ruling.gate]
    return result


def _no_pairs(inputs: Inputs) -> InputError:
    return InputError(
        f"{inputs.store.root} has no verdicts on pairs that these audits apply to. {command('compare', 'TASK')} "
        f"makes some, and {option('judge')} audits a judge's scores."
    )


audit = blocking(aaudit)
