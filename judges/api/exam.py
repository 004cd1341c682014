"""`judges exam`."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from judges.api.blocking import blocking
from judges.api.calling import account, choose_bench, dry_run_result, reconcile, start_engine
from judges.api.inputs import Names, PathLike, at_least, one_of, open_study, reading
from judges.api.result import Result
from judges.engine.call import Job
from judges.exams.marking import ALL
from judges.exams.predictions import RECORDED, read_predictions, store_predictions
from judges.exams.questions import read_paper, store_questions
from judges.exams.sitting import BENCHMARKS, ROBUSTNESS, Setup, Sitting
from judges.reporting.results import exam_results, write_exam_results
from judges.spec.errors import InputError, some
from judges.study.manifest import ExamEntry, Member


async def aexam(
    benchmark: str,
    questions: PathLike,
    *,
    study: PathLike | None = None,
    panel: PathLike | None = None,
    judge: Names = (),
    predictions: PathLike | None = None,
    direct: bool = False,
    instruct: bool = False,
    robustness: bool = False,
    sample: int = 200,
    limit: int | None = None,
    seed: int = 0,
    fresh: bool = False,
    map: Mapping[str, str] | None = None,
    skip_invalid: bool = False,
    dry_run: bool = False,
    budget: float | None = None,
    ray: str | None = None,
) -> Result:
    """Give the judges `mmlu`, `mmlu-pro` or `mmlu-redux`, or mark recorded `predictions`. The main frame is `exam`.

    A reply with no readable answer counts as wrong, and is not asked again. The frames cover every judge that
    has sat this benchmark in the study.
    """
    one_of("BENCHMARK", benchmark, BENCHMARKS)
    at_least("--limit", limit, 1)
    at_least("--sample", sample, 1)
    if predictions and (robustness or dry_run or panel or judge):
        raise InputError(
            "--predictions calls no model, so it cannot go with --judge, --panel, --robustness or --dry-run."
        )
    how = reading(map, (), skip_invalid)
    sitting = Sitting(benchmark, read_paper(questions, how), direct, instruct)
    everything, asked = sitting.paper.questions, sitting.paper.questions[:limit]
    if benchmark == "mmlu-redux" and not any(question.error_type for question in everything):
        raise InputError(f"{questions} has no `error_type` column, so it is not MMLU-Redux. Use `judges exam mmlu`.")
    folder = open_study(study, new_items=True)
    recorded = read_predictions(Path(predictions), sitting, asked, how) if predictions else {}
    judges = {} if predictions else choose_bench(folder, None, panel, judge).judges
    repeated = random.Random(seed).sample(asked, min(sample, len(asked))) if robustness else []
    batch: list[tuple[Job, Sequence[str]]] = []
    for label, each in judges.items():
        batch.append((sitting.job(folder, label, each, Setup(), everything), [question.id for question in asked]))
        batch += [
            (sitting.job(folder, label, each, setup, repeated), [q.id for q in repeated])
            for setup in ROBUSTNESS
            if repeated
        ]
    if dry_run:
        return dry_run_result(folder.root, judges, batch, fresh)
    engine = start_engine(folder, judges, budget, ray)
    with folder.writing():
        seats = folder.manifest.exams.setdefault(benchmark, ExamEntry()).judges
        store_questions(folder, benchmark, everything)
        seats |= {label: store_predictions(folder, benchmark, label, answers) for label, answers in recorded.items()}
        for job, _ in batch:
            reconcile(folder, job, fresh)
        for label, each in judges.items():
            request, earlier = sitting.request(each), seats.get(label)
            setups = (
                [s.name for s in ROBUSTNESS]
                if robustness
                else earlier.audits
                if earlier and earlier.request == request and not fresh
                else []
            )
            seats[label] = Member(
                judge=each.public(), files=[], request=request, audits=setups, notes=list(sitting.departures(each))
            )
        folder.save()
        async with engine:
            await engine.run(batch)
        for label, tally in engine.tallies.items():
            seats[label].notes += tally.notes
        folder.save()
        frames = exam_results(folder, benchmark)
        write_exam_results(folder, benchmark, frames)
    calls = account(engine.tallies)
    summary, warnings = _sentences(frames)
    return Result(
        folder.root,
        frames | {"calls": calls.frame},
        [*summary, calls.sentence * bool(judges)],
        calls.warnings + warnings,
        calls.status,
    )


def _sentences(frames: Mapping[str, pl.DataFrame]) -> tuple[list[str], list[str]]:
    summary, warnings = [], []
    totals = frames["exam"].filter(subject=ALL, subset=ALL).to_dicts() if len(frames["exam"]) else []
    for departures in dict.fromkeys(row["departures"] for row in totals if row["departures"] not in ("", RECORDED)):
        summary.append(f"Departures from the standard protocol: {departures}.")
    for row in totals:
        if row["unanswered"] > row["n"] / 10 and row["departures"] not in ("", RECORDED):
            warnings.append(
                f"{row['judge']} gave no readable answer to {row['unanswered']} of {row['n']} questions. A chat or"
                " reasoning model may need --instruct, or more `max_tokens`."
            )
    if len({row["n"] for row in totals}) > 1:
        warnings.append("The judges did not all sit the same questions, so their accuracies do not compare.")
    if len(frames["errors"]):
        errors = frames["errors"].row(0, named=True)
        summary.append(
            f"People faulted {errors['flawed']:,} of {errors['n']:,} questions ({errors['error_rate']:.2%})."
        )
    if len(frames["exam"]) and "sound" in frames["exam"]["subset"]:
        ranks = frames["exam"].filter(subject=ALL).drop_nulls("rank").pivot("subset", index="judge", values="rank")
        moved = [f"{row['judge']} {row[ALL]} to {row['sound']}" for row in ranks.to_dicts() if row[ALL] != row["sound"]]
        summary += [f"On the sound questions, ranks change: {some(moved)}."] if moved else []
    if len(mistakes := frames["mistakes"]):
        same, chance = mistakes.select(pl.col("same_mistake", "by_chance").dot("n") / pl.col("n").sum()).row(0)
        summary.append(
            f"Where two members are both wrong, they make the same mistake {same:.0%} of the time; chance is"
            f" {chance:.0%}."
        )
    if len(frames["suspects"]):
        summary.append(f"On {len(frames['suspects']):,} questions, most judges agree on an answer other than the key.")
    return summary, warnings


exam = blocking(aexam)
