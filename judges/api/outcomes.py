"""The results of a run and of a dry run."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from judges.api.conclude import conclude
from judges.api.inputs import Inputs
from judges.api.result import DONE, UNFINISHED, Result
from judges.engine.estimate import forecast
from judges.engine.outcome import Tally
from judges.spec.judge import Judge
from judges.spec.panel import TaskPanel
from judges.study.accounts import account, estimate_frame, estimate_sentences, leaving_sentence, saving_sentence
from judges.study.folder import Study
from judges.study.recording import Batch
from judges.study.stored_calls import StoredCalls


def calls_status(tallies: Mapping[str, Tally]) -> int:
    return UNFINISHED if any(tally.failed or tally.not_asked for tally in tallies.values()) else DONE


def run_result(inputs: Inputs, panel: TaskPanel, tallies: Mapping[str, Tally], items: int, fresh: bool) -> Result:
    reused = {label: tally.reused for label, tally in tallies.items()}
    conclusion = conclude(inputs.study, inputs.task.name, inputs.items, reused)
    calls = account(panel.judges, tallies, fresh)
    status = calls_status(tallies)
    summary = [*conclusion.sentences, calls.sentence]
    if status == DONE:
        summary.append(saving_sentence(tallies, items))
    frames = conclusion.frames | {"calls": calls.frame}
    warnings = calls.warnings + conclusion.warnings
    return Result(inputs.study.root, frames, summary, warnings, status, headline=conclusion.headline)


def dry_run_result(
    study: Study,
    judges: Mapping[str, Judge],
    batch: Batch,
    fresh: bool,
    in_rounds: bool = False,
    never_fresh: Collection[StoredCalls[Any]] = (),
    leaving: Sequence[str] = (),
) -> Result:
    pending = [stored.pending(keys, fresh and stored not in never_fresh) for stored, keys in batch]
    forecasts = forecast(judges, pending)
    summary, warnings = estimate_sentences(forecasts, in_rounds)
    if leaving:
        summary.append(leaving_sentence(leaving))
    return Result(study.root, {"estimate": estimate_frame(forecasts)}, summary, warnings)
