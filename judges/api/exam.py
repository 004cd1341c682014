"""`judges exam`."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from judges.analysis.exams import exam_results
from judges.api.blocking import blocking
from judges.api.calling import account, choose_bench, dry_run_result, reconcile, start_engine
from judges.api.inputs import Names, PathLike, at_least, one_of, open_study, reading
from judges.api.result import Result
from judges.engine.call import Job
from judges.exams.predictions import read_predictions, store_predictions
from judges.exams.questions import read_questions, store_questions
from judges.exams.sitting import BENCHMARKS, ROBUSTNESS, Setup, Sitting
from judges.reporting.exams import exam_sentences
from judges.reporting.results import exam_files
from judges.spec.errors import InputError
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
    sitting = Sitting(benchmark, read_questions(questions, how), direct, instruct)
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
        folder.write_files(exam_files(benchmark, frames))
    calls = account(engine.tallies)
    summary, warnings = exam_sentences(frames)
    return Result(
        folder.root,
        frames | {"calls": calls.frame},
        [*summary, calls.sentence * bool(judges)],
        calls.warnings + warnings,
        calls.status,
    )


exam = blocking(aexam)
