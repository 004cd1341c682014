"""`judges run`."""

from collections.abc import Mapping
from typing import Literal

from judges.api.blocking import blocking
from judges.api.calling import (
    Bench,
    account,
    choose_bench,
    dry_run_result,
    note_servers,
    scoring_jobs,
    seat_judges,
    start_engine,
)
from judges.api.inputs import Names, PathLike, Subject, at_least, one_of, open_subject, reading
from judges.api.result import Result
from judges.api.rounds import Rounds
from judges.engine.engine import Engine
from judges.exams.questions import store_questions
from judges.spec.errors import InputError, log, some
from judges.spec.judge import VOTING
from judges.spec.panel import AGGREGATES, Aggregate, family_warnings, system_families


async def arun(
    task: PathLike,
    items: PathLike | None = None,
    *,
    study: PathLike | None = None,
    panel: PathLike | None = None,
    judge: Names = (),
    limit: int | None = None,
    seed: int = 0,
    fresh: bool = False,
    map: Mapping[str, str] | None = None,
    systems: Names = (),
    skip_invalid: bool = False,
    aggregate: Aggregate | None = None,
    arbiter: Literal["always", "disputes"] = "always",
    dispute_gap: float | None = None,
    until_settled: Literal["best"] | None = None,
    scores_only: bool = False,
    dry_run: bool = False,
    budget: float | None = None,
    ray: str | None = None,
) -> Result:
    """Score the items, write `results/`, and return the frames `ranking`, `pairs`, `items`, `agreement` and more.

    Only what is missing is asked for. Failed calls do not raise: `status` is 1, and the frame `calls` counts them.
    With `dry_run`, the one frame is `estimate`. Bad input raises `InputError` before any call or change.
    """
    one_of("--aggregate", aggregate, AGGREGATES)
    one_of("--arbiter", arbiter, ("always", "disputes"))
    one_of("--until-settled", until_settled, ("best",))
    at_least("--limit", limit, 1)
    at_least("--dispute-gap", dispute_gap, 0)
    if dispute_gap is not None and arbiter != "disputes":
        raise InputError("--dispute-gap goes with --arbiter disputes.")
    subject = open_subject(task, items, study, reading(map, systems, skip_invalid))
    folder, name = subject.study, subject.task.name
    bench = choose_bench(folder, name, panel, judge, scores_only)
    bench.aggregate = aggregate or bench.aggregate
    ids = subject.items.first(limit)
    subject.require_texts(ids)
    _check(subject, bench, arbiter, until_settled)
    jobs = scoring_jobs(subject, bench.judges)
    if dry_run:
        notes = ["That is the most: --arbiter disputes and --until-settled make fewer calls."] * bool(
            until_settled or arbiter == "disputes"
        )
        return dry_run_result(folder.root, bench.judges, [(job, ids) for job in jobs.values()], fresh, notes)
    engine = start_engine(folder, bench.judges, budget, ray)
    for warning in family_warnings(
        bench.judges, system_families(subject.items.systems(), bench.judges.values(), bench.system_families)
    ):
        log.warning("%s", warning)
    with folder.writing():
        entry = folder.set_items(subject.task, subject.items, subject.stored)
        if subject.questions:
            store_questions(folder, name, subject.questions)
        leaving = [
            label
            for label, seat in entry.members().items()
            if label not in bench.judges and (not seat.imported or (seat.judge.role in VOTING and not bench.from_study))
        ]
        for label in leaving:
            entry.judges[label].member = False
        if leaving:
            log.warning("No longer on the panel: %s. Their records stay in the study, and do not count.", some(leaving))
        seat_judges(subject, bench.judges, jobs, fresh, member=True)
        entry.aggregate, entry.arbiter, entry.system_families = bench.aggregate, arbiter, bench.system_families
        entry.dropped, entry.published = {}, False
        folder.save()
        rounds = Rounds(subject, engine, jobs, (dispute_gap or 0) if arbiter == "disputes" else None)
        try:
            async with engine:
                await (rounds.settle(ids, seed) if until_settled else rounds.score(ids))
        finally:
            note_servers(entry.judges, engine.tallies)
            folder.save()
        planned = len(ids) * len(jobs)
        del jobs, rounds  # the analysis needs their memory
        return _conclude(subject, engine, planned)


def _check(subject: Subject, bench: Bench, arbiter: str, until_settled: str | None) -> None:
    roles = [judge.role for judge in bench.judges.values()]
    if arbiter == "disputes" and not 0 < roles.count("arbiter") < roles.count("primary"):
        raise InputError("--arbiter disputes needs a judge with `role: arbiter`, and more primaries than arbiters.")
    if until_settled and (len(subject.items.systems()) < 2 or not subject.task.scales or not set(roles) & set(VOTING)):
        raise InputError("--until-settled needs a panel, two or more systems, and a dimension with a scale.")
    lacking = [label for label, judge in bench.judges.items() if judge.role in VOTING and not judge.probabilities]
    if bench.aggregate == "expected" and lacking:
        raise InputError(
            f"The aggregate `expected` needs `probabilities: true` on {some(lacking)}. Set it in the panel file, or use"
            " --aggregate mean."
        )


def _conclude(subject: Subject, engine: Engine, planned: int) -> Result:
    # Imported only now: numpy, polars and scipy would hold up the first request.
    from judges.api.conclude import conclude

    study = subject.study
    reused = {label: tally.reused for label, tally in engine.tallies.items()}
    analysis = conclude(study, subject.task.name, subject.items, reused)
    calls = account(engine.tallies)
    saved = planned - sum(tally.planned + tally.reused for tally in engine.tallies.values())
    saving = (
        f"Not needed: {saved:,} of {planned:,} calls ({saved / planned:.0%})." if saved and not calls.status else ""
    )
    summary = [*analysis.sentences, calls.sentence, saving]
    return Result(
        study.root, analysis.frames | {"calls": calls.frame}, summary, calls.warnings + analysis.warnings, calls.status
    )


run = blocking(arun)
