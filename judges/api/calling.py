"""What the commands that call models share: the panel, the engine, and the account of the calls."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from judges.api.inputs import PANEL_FILE, Names, PathLike, Subject, at_least
from judges.api.result import DONE, UNFINISHED, Result
from judges.engine.call import Batch, Job
from judges.engine.engine import Engine
from judges.engine.estimate import forecast
from judges.engine.lane import Tally
from judges.engine.limits import Budget
from judges.scoring.jobs import Scorer
from judges.spec.errors import InputError, count, log, some
from judges.spec.judge import Judge
from judges.spec.panel import Aggregate, Panel, label_judges, load_panel
from judges.spec.secrets import load_env
from judges.study.folder import Study
from judges.study.manifest import Member, TaskEntry

if TYPE_CHECKING:
    import polars as pl


@dataclass
class Bench:
    """The judges that a command asks."""

    judges: dict[str, Judge]
    aggregate: Aggregate = "median"
    system_families: dict[str, str] = field(default_factory=dict)
    from_study: bool = False


def _with_a_panel(study: Study, task: str | None, imported_will_do: bool) -> TaskEntry | None:
    """The task's own entry or, for a task that is new to the study, the latest that has judges to call."""
    tasks = study.manifest.tasks
    for entry in [tasks[task]] if task and task in tasks else reversed(tasks.values()):
        if any(
            not seat.imported or (imported_will_do and entry.task.name == task) for seat in entry.members().values()
        ):
            return entry
    return None


def choose_bench(
    study: Study,
    task: str | None,
    panel: PathLike | None,
    judge: Names,
    scores_only: bool = False,
    imported_will_do: bool = False,
) -> Bench:
    """--panel and --judge; else ./panel.yaml; else the study's panel; else the embedded one."""
    load_env()
    named = [Judge.parse(spec) for spec in ([judge] if isinstance(judge, str) else judge)]
    entry = None if panel or named or PANEL_FILE.is_file() else _with_a_panel(study, task, imported_will_do)
    if entry:
        judges = {label: seat.judge for label, seat in entry.members().items() if not seat.imported}
        bench, source = (
            Bench(judges, entry.aggregate, entry.system_families, entry.task.name == task),
            "the study's panel",
        )
    else:
        source = str(panel or ("" if named else PANEL_FILE if PANEL_FILE.is_file() else "embedded"))
        loaded = load_panel(source) if source else Panel()
        bench = Bench(label_judges([*loaded.judges(task), *named]), loaded.aggregate, loaded.system_families)
        if not bench.judges:
            raise InputError(f"No judge in {source} takes the task {task}. Change `tasks` there.")
    if not (panel or named) and bench.judges:
        log.info(
            "Judges, from %s: %s.",
            "the embedded preset" if source == "embedded" else source,
            some(list(bench.judges), 10),
        )
    if scores_only:
        bench.judges = {label: j.model_copy(update={"scores_only": True}) for label, j in bench.judges.items()}
    return bench


def start_engine(study: Study, judges: Mapping[str, Judge], budget: float | None, ray: str | None) -> Engine:
    at_least("--budget", budget, 0)
    return Engine(judges, None if budget is None else Budget(budget, study.spent()), ray)


def scoring_jobs(subject: Subject, judges: Mapping[str, Judge]) -> dict[str, Job]:
    """A job per judge that wants a record for every item, whichever of them a command then asks for."""
    study, task, items = subject.study, subject.task, subject.items
    digests = {item.id: item.digest for item in items.values()}
    return {
        label: (
            Scorer(task, judge).job(
                label,
                study.file(study.seat_path(task.name, label, judge)),
                items,
                digests,
                items.fields,
                study.twins(task.name, label, judge),
            )
        )
        for label, judge in judges.items()
    }


def seat_judges(
    subject: Subject, judges: Mapping[str, Judge], jobs: Mapping[str, Job], fresh: bool, member: bool
) -> None:
    """Bring each judge's records in line with its request, and give it a seat in the manifest."""
    study, task = subject.study, subject.task
    entry = study.entry(task.name)
    for label, judge in judges.items():
        path, request = study.seat_path(task.name, label, judge), Scorer(task, judge).request
        seat = entry.judges.pop(label, None) if member else entry.judges.get(label)
        if seat and (fresh or seat.request != request):
            study.retire_audits(task.name, label, seat, fresh)
            seat.served, seat.notes = [], []
        reconcile(study, jobs[label], fresh)
        for earlier in set(seat.files if seat else ()) - {path}:
            study.file(earlier).set_aside(lambda _: False)
        seat = entry.judges[label] = seat or Member(judge=judge.public(), files=[], member=member)
        if member or not seat.member:  # auditing a member leaves its entry as the panel gave it
            seat.judge, seat.member = judge.public(), member
        seat.files, seat.request = [path], request


def reconcile(study: Study, job: Job, fresh: bool) -> None:
    moved = job.reconcile(fresh)
    if fresh and moved:
        log.info(
            "--fresh: %s of %s moved to %s.", count(moved, "record"), job.judge, job.file.path.parent / "superseded"
        )
    else:
        study.tell_moved(job.judge, moved, job.file.path)


def note_servers(seats: Mapping[str, Member], tallies: Mapping[str, Tally]) -> None:
    for label, tally in tallies.items():
        seats[label].served = sorted({*seats[label].served, *tally.served})[:20]
        seats[label].notes = list(dict.fromkeys([*seats[label].notes, *tally.notes]))


@dataclass
class Account:
    frame: "pl.DataFrame"
    sentence: str
    warnings: list[str]
    status: int


def account(tallies: Mapping[str, Tally]) -> Account:
    import polars as pl

    rows = [
        {
            "judge": label,
            "reused": t.reused,
            "new": t.answered,
            "failed": t.failed,
            "not_asked": t.planned - t.answered - t.failed,
            "stopped": t.stopped.message if t.stopped else None,
        }
        for label, t in tallies.items()
    ]
    frame = pl.DataFrame(
        rows, {"judge": str, "reused": int, "new": int, "failed": int, "not_asked": int, "stopped": str}
    )
    reused, new, failed, left = (int(frame[name].sum()) for name in ("reused", "new", "failed", "not_asked"))
    sentence = f"Records: {new:,} new, {reused:,} reused."
    if failed or left:
        sentence += f" Unfinished: {failed:,} failed and {left:,} were not asked. The same command asks for just those."
    warnings = [
        f"{label}: {count(n, 'call')} failed ({cause}): {t.examples[cause]}"
        for label, t in tallies.items()
        for cause, n in t.failures.most_common()
    ]
    return Account(frame, sentence, warnings, UNFINISHED if failed or left else DONE)


def dry_run_result(
    root: Path, judges: Mapping[str, Judge], batch: Batch, fresh: bool, notes: Iterable[str] = ()
) -> Result:
    import polars as pl

    for job, _ in () if fresh else batch:
        job.look()
    rows = forecast(judges, batch)
    unknown: Sequence[str] = [row.judge for row in rows if row.dollars is None]
    known = f"about ${sum(row.dollars or 0 for row in rows):,.4f}"
    cost = known if not unknown else "an unknown cost" if len(unknown) == len(rows) else f"{known} plus an unknown cost"
    summary = [
        f"Dry run: {count(sum(row.calls for row in rows), 'call')}, at {cost}. Nothing was called or changed.",
        *notes,
    ]
    warnings = (
        [f"The price of {some(unknown)} is unknown. Give `price: [input, output]` in the panel file."]
        if unknown
        else []
    )
    if guessed := [row.judge for row in rows if row.calls and row.seconds is None]:
        warnings.append(
            f"With no records of {some(guessed)} to go by, the tokens are a guess: too low for a model that reasons, or"
            " that handles the language badly. Run a few items with --limit, then ask again."
        )
    schema = {
        "judge": str,
        **dict.fromkeys(("calls", "reused", "input_tokens", "output_tokens"), int),
        **dict.fromkeys(("dollars", "dollars_at_most", "seconds"), float),
        "basis": str,
    }
    return Result(root, {"estimate": pl.DataFrame(map(asdict, rows), schema)}, summary, warnings)
