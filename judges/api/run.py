"""`judges run`."""

from collections.abc import Mapping
from typing import Literal

from judges import api
from judges.api.blocking import blocking
from judges.api.calling import Calling, plain_calls, withheld_calls
from judges.api.inputs import Inputs, Names, TaskLike, listed, open_inputs, reading
from judges.api.panels import Judges, PanelChoice, PanelLike
from judges.api.result import Result
from judges.api.schedule import Schedule
from judges.items.frames import PathLike, Rows
from judges.items.rows.lines import Files
from judges.items.slicing import checked_columns
from judges.spec.errors import log, one_of
from judges.spec.panel import AGGREGATES, Aggregate, TaskPanel
from judges.study.recording import Recording


async def arun(
    task: TaskLike,
    items: Rows | None = None,
    *,
    study: PathLike | None = None,
    panel: PanelLike | None = None,
    judge: Judges = (),
    limit: int | None = None,
    seed: int = 0,
    fresh: bool = False,
    map: Mapping[str, str] | None = None,
    systems: Names = (),
    skip_invalid: bool = False,
    encoding: str = "utf-8",
    aggregate: Aggregate | None = None,
    arbiter: Literal["always", "disputes"] = "always",
    dispute_gap: float | None = None,
    until_settled: Literal["best"] | None = None,
    scores_only: bool = False,
    dry_run: bool = False,
    budget: float | None = None,
    ray: str | None = None,
    add: bool = False,
    empty: Literal["lowest"] | None = None,
    by: Names = (),
    lines: Mapping[str, Files] | None = None,
    constant: Mapping[str, str] | None = None,
) -> Result:
    """Score the items, write `results/`, and return the frames `ranking`, `pairs`, `items`, `agreement` and more.

    Only what is missing is asked for. Failed calls do not raise: `status` is 1, and the frame `calls` counts them.
    With `dry_run`, the one frame is `estimate`. Bad input raises `InputError` before any call or change.
    """
    one_of("aggregate", aggregate, AGGREGATES)
    schedule = Schedule(limit, seed, arbiter, dispute_gap, until_settled)
    calling = Calling(fresh, dry_run, budget, ray)
    how = reading(map, systems, skip_invalid, encoding, empty, constant, add, lines)
    inputs = open_inputs(task, items, study, how)
    inputs.slice_by = checked_columns(inputs.items, listed(by))
    chosen = PanelChoice(panel, judge, scores_only, aggregate).resolve(inputs.study, inputs.task.name)
    return await _run(inputs, chosen, schedule.for_panel(chosen), calling)


async def _run(inputs: Inputs, panel: TaskPanel, schedule: Schedule, calling: Calling) -> Result:
    ids = _within_limit(inputs, schedule)
    inputs.require_texts(ids)
    schedule.check(inputs.items, panel)
    panel.check_aggregate()
    if calling.dry_run:
        batch = [(stored, inputs.with_text(ids)) for stored in plain_calls(inputs, panel.judges).values()]
        entry = inputs.study.manifest.tasks.get(inputs.task.name)
        leaving = entry.leaving(panel) if entry else ()
        return api.outcomes.dry_run_result(
            inputs.study, panel.judges, batch, calling.fresh, schedule.in_rounds, leaving=leaving
        )
    certain = [] if schedule.in_rounds else withheld_calls(inputs, panel.judges, ids)
    async with calling.recording(inputs.study, panel.judges, certain) as recording:
        for warning in panel.warnings():
            log.warning("%s", warning)
        await _score(recording, inputs, panel, ids, schedule, calling.fresh)
        return api.outcomes.run_result(inputs, panel, recording.tallies, len(inputs.with_text(ids)), calling.fresh)


def _within_limit(inputs: Inputs, schedule: Schedule) -> list[str]:
    """An early stop draws its groups from the whole file, since the start of a sorted file is no fair sample."""
    if not schedule.until_settled:
        return inputs.items.first(schedule.limit)
    return inputs.items.first(schedule.limit, api.rounds.settling_order(inputs, schedule.seed))


async def _score(
    recording: Recording, inputs: Inputs, panel: TaskPanel, ids: list[str], schedule: Schedule, fresh: bool
) -> None:
    """Make these the study's items and panel, and score the items with these ids."""
    stored = plain_calls(inputs, panel.judges)
    with inputs.study.updating_task(inputs.task) as update:
        update.set_items(inputs.items, inputs.stored)
        update.set_panel(panel, stored.values(), fresh, schedule.gap)
        update.note_limit(len(inputs.items) - len(ids))
        if inputs.slice_by:
            update.set_slices(inputs.slice_by)
        for path, content in inputs.files.items():
            update.write(path, content)
    if inputs.source:
        inputs.study.note_source(inputs.task, inputs.source)
    if schedule.in_rounds:
        await api.rounds.Rounds(inputs, recording, stored, schedule).run(ids)
    else:
        await recording.ask([(calls, inputs.with_text(ids)) for calls in stored.values()])
        if not all(tally.stopped for tally in recording.tallies.values()):
            inputs.give_lowest(ids)


run = blocking(arun)
